"""Functions that build Qt layouts and containers in one expression."""

from collections.abc import Iterable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from regdesk.ui.widgets.controls import characters_width, label

STRETCH = None  # As an item of `hbox` or `vbox`, an empty space that expands.
LayoutItem = QWidget | QLayout | None
_Box = TypeVar("_Box", bound=QBoxLayout)


def hbox(*items: LayoutItem, spacing: int = 8, stretch: LayoutItem = None) -> QHBoxLayout:
    """Lays out `items` from left to right. The one given as `stretch` takes all the spare width."""
    return _fill_box(QHBoxLayout(), items, spacing, stretch)


def vbox(*items: LayoutItem, spacing: int = 8, stretch: LayoutItem = None) -> QVBoxLayout:
    """Lays out `items` from top to bottom. The one given as `stretch` takes all the spare height."""
    return _fill_box(QVBoxLayout(), items, spacing, stretch)


def form_layout(*controls: QWidget) -> QFormLayout:
    """A form with a row for each control, labelled with the control's accessible name."""
    layout = QFormLayout(verticalSpacing=6, horizontalSpacing=12)
    for control in controls:
        control.setMaximumWidth(characters_width(control, 50))
        layout.addRow(control.accessibleName(), control)
    return layout


def captioned_grid(*controls: QWidget) -> QGridLayout:
    """A grid of controls, four to a row or else in two rows, each under a caption that is its accessible name."""
    grid, columns = QGridLayout(), max(4, (len(controls) + 1) // 2)
    grid.setSpacing(8)
    for index, control in enumerate(controls):
        caption = label(control.accessibleName(), "quiet")
        caption.setBuddy(control)
        grid.addLayout(vbox(caption, control, spacing=2), *divmod(index, columns))
        grid.setColumnStretch(index % columns, 1)
    return grid


def stretch_equally(box: _Box) -> _Box:
    """Gives every item of `box` a stretch factor of 10, and returns `box`."""
    for index in range(box.count()):
        box.setStretch(index, 10)
    return box


def frame(layout: QLayout, kind: str = "", margin: int = 0) -> QFrame:
    """Wraps a layout in a widget. `kind` picks a style in resources/window.qss, such as "card"."""
    widget = QFrame()
    widget.setProperty("kind", kind)
    layout.setContentsMargins(margin, margin, margin, margin)
    widget.setLayout(layout)
    return widget


def scroll_area(layout: QLayout) -> QScrollArea:
    """Wraps a layout that may not fit on a small screen. It scrolls to the control that takes the focus."""
    widget = QScrollArea(widgetResizable=True)
    widget.setFrameShape(QFrame.Shape.NoFrame)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setWidget(frame(layout))
    return widget


def splitter(*panes: tuple[QWidget, int], vertical: bool = False) -> QSplitter:
    """A splitter of (widget, stretch factor) pairs, none of which can be collapsed."""
    widget = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal, handleWidth=10)
    widget.setChildrenCollapsible(False)
    for position, (pane, factor) in enumerate(panes):
        widget.addWidget(pane)
        widget.setStretchFactor(position, factor)
    widget.setSizes([factor * 100 for _, factor in panes])
    return widget


def _fill_box(box: _Box, items: Iterable[LayoutItem], spacing: int, stretch: LayoutItem) -> _Box:
    box.setSpacing(spacing)
    box.setContentsMargins(0, 0, 0, 0)
    for item in items:
        if item is STRETCH:
            box.addStretch()
        elif isinstance(item, QLayout):
            box.addLayout(item, int(item is stretch))
        else:
            box.addWidget(item, int(item is stretch))
    return box
