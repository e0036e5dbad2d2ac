"""The button for one answer."""

from collections.abc import Callable

from PySide6.QtCore import Qt

from regdesk.ui.widgets.basics import STRETCH, Button, characters, label, literal, restyle, row


class AnswerButton(Button):
    """Its key is at the left, and how likely it is at the right."""

    def __init__(self, pressed: Callable[[], None], takes_focus: bool) -> None:
        super().__init__("", pressed, "choice")
        if not takes_focus:
            self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._key, self._share = label("", "key"), label("", "quiet")
        self._key.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._key.setFixedWidth(19)
        layout = row(self._key, STRETCH, self._share)
        layout.setContentsMargins(4, 4, 8, 4)
        self.setLayout(layout)

    def offer(self, key: str, text: str, share: str = "") -> None:
        self.setText(literal(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, characters(self, 28))))
        self.setAccessibleDescription(", ".join(filter(None, (key and f"Key {key}", share))))
        self._key.setText(key)
        self._key.setVisible(bool(key))
        self._share.setText(share)
        restyle(self, "keyed" if key else "choice")
