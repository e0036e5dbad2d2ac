"""The light and dark themes' colors."""

import pytest
from PySide6.QtGui import QColor

from regdesk.ui.theme import DARK, LIGHT


def contrast_ratio(*pair):
    """The contrast of two colors, as WCAG 2 defines it."""

    def luminance(color):
        linear = (
            channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4
            for channel in QColor(color).getRgbF()[:3]
        )
        return sum(weight * channel for weight, channel in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    darker, lighter = sorted(map(luminance, pair))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("theme", [LIGHT, DARK], ids=lambda colors: colors.name)
def test_colors_meet_wcag_aa(theme):
    backgrounds = (theme.window, theme.surface, theme.sidebar, theme.hover, theme.notice)
    pairs = [
        (foreground, background)
        for foreground in (theme.text, theme.quiet, theme.accent, theme.attention)
        for background in backgrounds
    ]
    pairs += [(theme.text, background) for background in (theme.selected, theme.evidence, theme.other_evidence)]
    pairs += [(theme.on_accent, theme.accent), (theme.on_accent, theme.danger)]
    assert [pair for pair in pairs if contrast_ratio(*pair) < 4.5] == []
    assert (
        min(
            contrast_ratio(theme.edge, theme.window),
            contrast_ratio(theme.edge, theme.surface),
            contrast_ratio(theme.accent, theme.selected),
        )
        >= 3
    )
