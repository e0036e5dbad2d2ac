"""Everything that the tour visits works by keyboard, with a screen reader, and on a small screen."""

from collections import Counter

import pytest
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAccessible, QColor, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLabel,
    QPushButton,
    QRadioButton,
    QTabBar,
    QWidget,
)

from regdesk.ui.theme import DARK, LIGHT
from regdesk.ui.widgets.controls import characters_width
from regdesk.ui.widgets.report.answer_panels import AnswerButton
from tests.ui.tour import MARKUP, TOURS


def spoken(widget):
    if isinstance(widget, QComboBox | QTabBar):  # Else Qt may give what is chosen in it.
        return widget.accessibleName()
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def tab_stops(user):
    """Once round, so the focus ends where it began. A trap would leave out the rest."""
    stops = [QApplication.focusWidget()]
    while stops.count(stops[-1]) == 1:
        user.hurry("Tab")
        stops.append(QApplication.focusWidget())
    stops[0].setFocus()
    return stops[1:]


def takes_tab(widget):
    """Of a group of radio buttons, Tab reaches one, and the arrow keys reach the rest."""
    by_arrows = isinstance(widget, QRadioButton) and not widget.isChecked()
    return widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy() and not by_arrows


def faults(user):
    shown = [each for each in user.front.findChildren(QWidget) if each.isVisible()]
    usable = [each for each in shown if each.isEnabled()]
    if QApplication.focusWidget() not in usable:
        yield "no control has the focus"
        return
    stops = tab_stops(user)
    yield from (f"{each} has no name" for each in stops if not spoken(each))
    yield from (f"Tab misses {spoken(each) or each}" for each in usable if takes_tab(each) and each not in stops)
    for each in usable:  # An answer has a letter, or is a suggestion that is among the choices too.
        if isinstance(each, QPushButton) and not isinstance(each, AnswerButton) and each not in stops:
            has_key = each.text().endswith(")") or not each.shortcut().isEmpty()
            yield from [f"{each.text()} needs a mouse"] * (not has_key)
    texts = [each.text() for each in usable if isinstance(each, QAbstractButton)]
    texts += [menu.text() for menu in user.window.menuBar().actions() if not user.dialog]
    keys = Counter(QKeySequence.mnemonic(text).toString() for text in texts)
    yield from (f"{key} has two meanings" for key, count in keys.items() if key and count > 1)
    for each in shown:
        as_markup = isinstance(each, QLabel) and each.textFormat() is not Qt.TextFormat.PlainText
        if MARKUP in each.toolTip() or (as_markup and MARKUP in each.text()):
            yield "a user's text is read as markup"


@pytest.fixture
def strays(qapp):
    """A widget that is shown before it has a parent flashes up as a window, and takes the keyboard."""
    shown = []

    class Watch(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Show and watched.isWidgetType():
                shown.extend([type(watched).__name__] * (watched.windowType() == Qt.WindowType.Window))
            return False

    qapp.installEventFilter(watch := Watch())
    yield shown
    qapp.removeEventFilter(watch)


@pytest.mark.parametrize("tour", TOURS)
def test_every_page_dialog_and_step(strays, user, monkeypatch, tour):
    # What 1920x1080 leaves at 200%, less the title bar and the task bar. It grows with a larger font than Windows'.
    width, height = max(960, characters_width(user.window, 138)), max(470, user.window.fontMetrics().height() * 27)
    user.window.resize(width, height)
    found = {}
    for name in tour(user, monkeypatch):
        fits = user.front.width() <= width and user.front.height() <= height
        found[name] = [*faults(user), *[f"it needs {user.front.size()}"] * (not fits)]
    assert len(found) > 10
    assert set(strays) == {"MainWindow"}
    assert {name: each for name, each in found.items() if each} == {}


def contrast(*pair):
    """As WCAG 2 defines it."""

    def luminance(color):
        linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in QColor(color).getRgbF()[:3])
        return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    darker, lighter = sorted(map(luminance, pair))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("c", [LIGHT, DARK], ids=lambda current_colors: current_colors.name)
def test_colors_meet_wcag_aa(c):
    grounds = (c.window, c.surface, c.sidebar, c.hover, c.notice)
    texts = [(ink, ground) for ink in (c.text, c.quiet, c.accent, c.attention) for ground in grounds]
    texts += [(c.text, ground) for ground in (c.selected, c.evidence, c.other_evidence)]
    texts += [(c.on_accent, c.accent), (c.on_accent, c.danger)]
    assert [pair for pair in texts if contrast(*pair) < 4.5] == []
    assert min(contrast(c.edge, c.window), contrast(c.edge, c.surface), contrast(c.accent, c.selected)) >= 3
