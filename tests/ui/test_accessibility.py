"""Everything that the tour visits works by keyboard, with a screen reader, and on a small screen."""

from collections import Counter

import pytest
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAccessible, QKeySequence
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

from regdesk.ui.widgets.controls import characters_width
from regdesk.ui.widgets.report.answer_panels import AnswerButton
from tests.ui.tour import MARKUP, TOURS


def screen_reader_name(widget):
    if isinstance(widget, QComboBox | QTabBar):  # Else Qt may give what is chosen in it.
        return widget.accessibleName()
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def tab_stops(user):
    """The controls that Tab visits in one full cycle. The focus ends where it began."""
    stops = [QApplication.focusWidget()]
    while stops.count(stops[-1]) == 1:
        user.press_without_waiting("Tab")
        stops.append(QApplication.focusWidget())
    stops[0].setFocus()
    return stops[1:]


def takes_tab(widget):
    """Whether Tab should reach the widget. In a group of radio buttons, it reaches only the checked one."""
    by_arrows = isinstance(widget, QRadioButton) and not widget.isChecked()
    return widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy() and not by_arrows


def accessibility_problems(user):
    shown = [each for each in user.front_window.findChildren(QWidget) if each.isVisible()]
    usable = [each for each in shown if each.isEnabled()]
    if QApplication.focusWidget() not in usable:
        yield "no control has the focus"
        return
    stops = tab_stops(user)
    yield from (f"{each} has no name" for each in stops if not screen_reader_name(each))
    yield from (
        f"Tab misses {screen_reader_name(each) or each}" for each in usable if takes_tab(each) and each not in stops
    )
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
def top_level_windows(qapp):
    """The class names of the widgets shown as windows. One shown before it has a parent would flash up as one."""
    shown = []

    class ShowEventFilter(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Show and watched.isWidgetType():
                shown.extend([type(watched).__name__] * (watched.windowType() == Qt.WindowType.Window))
            return False

    qapp.installEventFilter(event_filter := ShowEventFilter())
    yield shown
    qapp.removeEventFilter(event_filter)


@pytest.mark.parametrize("tour", TOURS)
def test_every_page_dialog_and_step(top_level_windows, user, monkeypatch, tour):
    # What 1920x1080 leaves at 200%, less the title bar and the task bar. It grows with a larger font than Windows'.
    width, height = max(960, characters_width(user.window, 138)), max(470, user.window.fontMetrics().height() * 27)
    user.window.resize(width, height)
    problems = {}
    for name in tour(user, monkeypatch):
        fits = user.front_window.width() <= width and user.front_window.height() <= height
        problems[name] = [*accessibility_problems(user), *[f"it needs {user.front_window.size()}"] * (not fits)]
    assert len(problems) > 10
    assert set(top_level_windows) == {"MainWindow"}
    assert {name: each for name, each in problems.items() if each} == {}
