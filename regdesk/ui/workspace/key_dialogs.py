"""Asks for a workspace's passphrase, and shows its recovery key."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QTextDocument
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from regdesk.storage.keys import SHORTEST_PASSPHRASE, Credentials
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import button, label, line_edit
from regdesk.ui.widgets.layouts import LayoutItem, form_layout, frame, hbox

_MIN_LENGTH_TEXT = f"at least {SHORTEST_PASSPHRASE} characters"
_UNLOCK = (
    "Type its passphrase, or its printed recovery key. "
    f"With both, the passphrase becomes the new one ({_MIN_LENGTH_TEXT})."
)
_NO_KEYRING = (
    "regdesk encrypts your reports, and this PC has no safe place for the key. "
    "You will type this passphrase each time you start regdesk."
)
_KEY_ADVICE = (
    "Your reports and decisions are encrypted. If this PC or your account is lost, this key is the only way to open "
    "the workspace and its backups. Print it and lock it away: whoever has it and a backup can read every report."
)


def ask_to_unlock(parent: QWidget, error_text: str, on_credentials: Callable[[Credentials], None]) -> None:
    """Asks for the passphrase or the recovery key. `error_text` says why the last attempt failed, if there was one."""

    def on_accept() -> None:
        on_credentials(Credentials(passphrase.text(), key.text().strip()))

    def is_valid() -> bool:
        return len(passphrase.text()) >= SHORTEST_PASSPHRASE if passphrase.text() else bool(key.text())

    passphrase, key = line_edit("Passphrase", secret=True), line_edit("Recovery key")
    content: list[LayoutItem] = [
        label(error_text or _UNLOCK, "attention" if error_text else "", wrap=True),
        form_layout(passphrase, key),
    ]
    dialog = dialogs.Dialog(parent, "This workspace is locked", content, "Unlock", on_accept, icon="key")
    dialogs.enable_when(dialog, is_valid, passphrase, key)


def ask_for_new_passphrase(parent: QWidget, on_credentials: Callable[[Credentials], None]) -> None:
    """Asks twice for a new workspace's passphrase, on a computer with no keyring."""

    def is_valid() -> bool:
        too_short, differ = len(passphrase.text()) < SHORTEST_PASSPHRASE, passphrase.text() != repeated.text()
        hint.setText(f"Use {_MIN_LENGTH_TEXT}." if too_short else "Type the same again." if differ else "They match.")
        return not (too_short or differ)

    passphrase, repeated = (line_edit(name, secret=True) for name in ("Passphrase", "Passphrase again"))
    hint = label(f"Use {_MIN_LENGTH_TEXT}.", "quiet")
    content: list[LayoutItem] = [label(_NO_KEYRING, wrap=True), form_layout(passphrase, repeated), hint]
    dialog = dialogs.Dialog(
        parent,
        "Choose a passphrase",
        content,
        "Go on",
        lambda: on_credentials(Credentials(passphrase.text())),
        icon="key",
    )
    dialogs.enable_when(dialog, is_valid, passphrase, repeated)


def show_recovery_key(parent: QWidget, key: str, folder: Path) -> None:
    """Shows the key of the workspace in `folder`, with a button to print it."""

    def print_key() -> None:
        from PySide6.QtPrintSupport import QPrintDialog, QPrinter

        printer, page = QPrinter(), QTextDocument()
        page.setPlainText(
            f"regdesk recovery key\n\n{key}\n\nWorkspace: {folder}\nPrinted: {date.today()}\n\n{_KEY_ADVICE}"
        )
        if QPrintDialog(printer, dialog).exec():
            page.print_(printer)

    key_label, font = label(key), QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSize(13)
    key_label.setFont(font)
    key_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    key_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    reminder = label("You can see it again under Workspace, Recovery key.", "quiet")
    content = [label(_KEY_ADVICE, wrap=True), frame(hbox(key_label), "card", 12), reminder]
    dialog = dialogs.Dialog(parent, "Your recovery key", content, "Done", icon="key")
    dialog.buttons.addButton(button("&Print…", print_key), QDialogButtonBox.ButtonRole.ActionRole)
