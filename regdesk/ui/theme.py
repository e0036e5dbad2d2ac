"""Colors and styles, light and dark."""

from dataclasses import dataclass

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication


@dataclass(frozen=True)
class Colors:
    window: str
    surface: str
    sidebar: str
    line: str
    text: str
    quiet: str
    accent: str
    on_accent: str
    selected: str
    notice: str
    attention: str
    evidence: tuple[str, str]  # For the first task, and for the others.


LIGHT = Colors(
    "#F6F7F9", "#FFFFFF", "#E9EDF2", "#D3D9E0", "#1B2530", "#586573", "#1F5F8B", "#FFFFFF", "#D7E8F5", "#FFF4D6",
    "#8A5200", ("#FDEBA6", "#CDE7FB"),
)  # fmt: skip
DARK = Colors(
    "#1E2227", "#272C33", "#171A1E", "#3D454F", "#E6EAEE", "#A0ABB7", "#6CB2E6", "#10202C", "#2B4760", "#463C1E",
    "#F0BE62", ("#62511A", "#1F4C6B"),
)  # fmt: skip

_STYLE = """
QLabel[kind="title"] {{ font-size: 15pt; font-weight: 600; }}
QLabel[kind="heading"] {{ font-weight: 600; }}
QLabel[kind="figure"] {{ font-size: 19pt; font-weight: 600; }}
QLabel[kind="quiet"] {{ color: {c.quiet}; }}
QLabel[kind="attention"] {{ color: {c.attention}; }}
QLabel[kind="step"], QLabel[kind="this step"] {{ padding: 4px 0; border: none; border-bottom: 2px solid {c.line}; }}
QLabel[kind="step"] {{ color: {c.quiet}; }}
QLabel[kind="this step"] {{ border-bottom-color: {c.accent}; font-weight: 600; }}
QFrame[kind="card"] {{ background: {c.surface}; border: 1px solid {c.line}; border-radius: 6px; }}
QFrame[kind="notice"] {{ background: {c.notice}; border-radius: 4px; }}
QFrame[kind="drop"] {{ background: {c.surface}; border: 2px dashed {c.line}; border-radius: 10px; }}
QFrame[kind="evidence0"] {{ background: {c.evidence[0]}; border: 1px solid {c.quiet}; border-radius: 2px; }}
QFrame[kind="evidence1"] {{ background: {c.evidence[1]}; border: 1px solid {c.quiet}; border-radius: 2px; }}
QPushButton {{ background: {c.surface}; border: 1px solid {c.line}; border-radius: 4px; padding: 5px 12px; }}
QPushButton:hover, QPushButton:checked {{ background: {c.selected}; }}
QPushButton:focus {{ border-color: {c.accent}; outline: none; }}
QPushButton:disabled {{ color: {c.quiet}; background: {c.window}; }}
QPushButton[kind="primary"]:enabled {{ background: {c.accent}; color: {c.on_accent}; border-color: {c.accent}; }}
QPushButton[kind="primary"]:focus {{ border: 2px solid {c.text}; padding: 4px 11px; }}
QPushButton[kind="choice"] {{ text-align: left; padding: 4px 7px; }}
QPushButton::menu-indicator {{ subcontrol-position: right center; right: 2px; }}
QPushButton[kind="plain"] {{ background: transparent; border-color: transparent; padding: 3px 2px; }}
QPushButton[kind="plain"]:focus {{ border-color: {c.accent}; }}
QLineEdit {{ background: {c.surface}; border: 1px solid {c.line}; border-radius: 4px; padding: 3px 5px; }}
QLineEdit:focus {{ border-color: {c.accent}; }}
QCheckBox::indicator, QRadioButton::indicator {{
    width: 12px; height: 12px; background: {c.surface}; border: 1px solid {c.quiet};
}}
QCheckBox::indicator:checked, QRadioButton::indicator:checked {{ background: {c.accent}; border-color: {c.text}; }}
QRadioButton::indicator {{ border-radius: 7px; }}
QSlider::groove {{ height: 4px; background: {c.line}; border-radius: 2px; }}
QSlider::handle {{
    width: 12px; margin: -6px 0; background: {c.accent}; border: 2px solid {c.accent}; border-radius: 8px;
}}
QSlider::handle:focus {{ border-color: {c.text}; }}
QTableView, QPlainTextEdit, QTextEdit {{ background: {c.surface}; border: 1px solid {c.line}; outline: none; }}
QTableView:focus, QPlainTextEdit:focus, QTextEdit:focus {{ border-color: {c.accent}; }}
QTableView {{ selection-background-color: {c.selected}; selection-color: {c.text}; }}
QHeaderView {{ background: {c.surface}; }}
QHeaderView::section {{
    background: {c.surface}; color: {c.quiet}; border: none; border-bottom: 1px solid {c.line}; padding: 5px 3px;
}}
QListWidget[kind="sidebar"] {{ background: {c.sidebar}; border: none; padding: 10px 8px; outline: none; }}
QListWidget[kind="sidebar"]::item {{ padding: 8px 6px; border-radius: 5px; border: 1px solid transparent; }}
QListWidget[kind="sidebar"]::item:selected {{ background: {c.accent}; color: {c.on_accent}; }}
QListWidget[kind="sidebar"]::item:focus {{ border-color: {c.text}; }}
QTabWidget::pane {{ border: none; }}
QTabBar::tab {{ padding: 5px 10px; border: none; border-bottom: 2px solid transparent; color: {c.quiet}; }}
QTabBar::tab:selected {{ border-bottom-color: {c.accent}; color: {c.text}; }}
QSplitter::handle {{ background: {c.window}; }}
QStatusBar {{ border-top: 1px solid {c.line}; }}
QStatusBar::item {{ border: none; }}
"""


def colors() -> Colors:
    return DARK if QApplication.palette().window().color() == QColor(DARK.window) else LIGHT


def apply_theme(app: QApplication, c: Colors) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(c.surface), QColor(c.window))
    for color, roles in (
        (c.surface, (role.Base, role.Button, role.ToolTipBase)),
        (c.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
        (c.accent, (role.Highlight, role.Accent, role.Link)),
        (c.on_accent, (role.HighlightedText,)),
        (c.quiet, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(color))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(c.quiet))
    app.setPalette(palette)
    app.setStyleSheet(_STYLE.format(c=c))
