"""Colors and icons, light and dark. The styles that use them are in resources/window.qss."""

from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QDir, QRect, QRectF
from PySide6.QtGui import QColor, QPainter, QPalette
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from regdesk.paths import RESOURCES


@dataclass(frozen=True)
class ThemeColors:
    """One theme's colors, as "#RRGGBB". The style sheet refers to each field as `$field`."""

    name: str
    window: str
    surface: str
    sidebar: str
    line: str  # For borders and grid lines.
    edge: str  # For an outline that must be visible, such as a check box's.
    text: str
    quiet: str  # For secondary text.
    accent: str
    danger: str
    on_accent: str
    hover: str
    selected: str
    notice: str  # The background of a notice.
    attention: str  # For text that warns, such as a reason for review.
    evidence: str  # The highlight of the first task's evidence.
    other_evidence: str


LIGHT = ThemeColors(
    name="light", window="#F6F7F9", surface="#FFFFFF", sidebar="#EBEEF3", line="#D3D9E0", edge="#7F8B99",
    text="#1B2530", quiet="#55616F", accent="#1F5F8B", danger="#B02A30", on_accent="#FFFFFF", hover="#EEF4FA",
    selected="#D7E8F5", notice="#FFF4D6", attention="#8A5200", evidence="#FDEBA6", other_evidence="#CDE7FB",
)  # fmt: skip
DARK = ThemeColors(
    name="dark", window="#1E2227", surface="#272C33", sidebar="#171A1E", line="#3D454F", edge="#7A8794",
    text="#E6EAEE", quiet="#AAB4BF", accent="#6CB2E6", danger="#F0909A", on_accent="#10202C", hover="#303841",
    selected="#2B4760", notice="#3D3520", attention="#F0BE62", evidence="#62511A", other_evidence="#1F4C6B",
)  # fmt: skip


def current_colors() -> ThemeColors:
    return DARK if QApplication.palette().window().color() == QColor(DARK.window) else LIGHT


def apply_theme(app: QApplication, colors: ThemeColors) -> None:
    """Sets the application's palette and style sheet."""
    role = QPalette.ColorRole
    palette = QPalette(QColor(colors.surface), QColor(colors.window))
    for color, roles in (
        (colors.surface, (role.Base, role.Button, role.ToolTipBase)),
        (colors.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
        (colors.accent, (role.Highlight, role.Accent, role.Link)),
        (colors.on_accent, (role.HighlightedText,)),
        (colors.quiet, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(color))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colors.edge))
    app.setPalette(palette)
    QDir.setSearchPaths("icons", [str(RESOURCES / "icons")])
    app.setStyleSheet(Template((RESOURCES / "window.qss").read_text(encoding="utf-8")).substitute(asdict(colors)))


def draw_icon(painter: QPainter, name: str, rect: QRect, color: str) -> None:
    """Paints resources/icons/`name`.svg into `rect`, in `color`."""
    QSvgRenderer(_colored_svg(name, color)).render(painter, QRectF(rect))


@cache
def _colored_svg(name: str, color: str) -> bytes:
    return (RESOURCES / "icons" / f"{name}.svg").read_bytes().replace(b"currentColor", color.encode())
