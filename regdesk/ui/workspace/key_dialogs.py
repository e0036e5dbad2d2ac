"""Asks for a workspace's passphrase, and shows its recovery key."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QTextDocument
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from regdesk.storage.keys import SHORTEST_PASSPHRASE, Credentials
from regdesk.ui import dialogs
from regdesk.ui.widgets.basics import Part, button, form, frame, label, row

_LENGTH = f"at least {SHORTEST_PASSPHRASE} characters"
_UNLOCK = (
    f"Type its passphrase, or its printed recovery key. With both, the passphrase becomes the new one ({_LENGTH})."
)
_NO_KEYRING = (
    "regdesk encrypts your reports, and this PC has no safe place for the key. "
    "You will type this passphrase each time you start regdesk."
)
_KEY_ADVICE = (
    "Your reports and decisions are encrypted. If this PC or your account is lost, this key is the only way to open "
    "the workspace and its backups. Print it and lock it away: whoever has it and a backup can read every report."
)


def ask_to_unlock(parent: QWidget, complaint: str, given: Callable[[Credentials], None]) -> None:
    def accepted() -> None:
        given(Credentials(passphrase.text(), key.text().strip()))

    def ready() -> bool:
        return len(passphrase.text()) >= SHORTEST_PASSPHRASE if passphrase.text() else bool(key.text())

    passphrase, key = dialogs.text_box("Passphrase", secret=True), dialogs.text_box("Recovery key")
    parts: list[Part] = [label(complaint or _UNLOCK, "attention" * bool(complaint), wrap=True), form(passphrase, key)]
    dialog = dialogs.Dialog(parent, "This workspace is locked", parts, "Unlock", accepted, icon="key")
    dialogs.enable_when(dialog, ready, passphrase, key)


def ask_for_new_passphrase(parent: QWidget, given: Callable[[Credentials], None]) -> None:
    def ready() -> bool:
        too_short, differ = len(first.text()) < SHORTEST_PASSPHRASE, first.text() != again.text()
        hint.setText(f"Use {_LENGTH}." if too_short else "Type the same again." if differ else "They match.")
        return not (too_short or differ)

    first, again = (dialogs.text_box(name, secret=True) for name in ("Passphrase", "Passphrase again"))
    hint = label(f"Use {_LENGTH}.", "quiet")
    parts: list[Part] = [label(_NO_KEYRING, wrap=True), form(first, again), hint]
    dialog = dialogs.Dialog(
        parent, "Choose a passphrase", parts, "Go on", lambda: given(Credentials(first.text())), icon="key"
    )
    dialogs.enable_when(dialog, ready, first, again)


def show_recovery_key(parent: QWidget, key: str, folder: Path) -> None:
    def print_it() -> None:
        from PySide6.QtPrintSupport import QPrintDialog, QPrinter

        printer, page = QPrinter(), QTextDocument()
        page.setPlainText(
            f"regdesk recovery key\n\n{key}\n\nWorkspace: {folder}\nPrinted: {date.today()}\n\n{_KEY_ADVICE}"
        )
        if QPrintDialog(printer, dialog).exec():
            page.print_(printer)

    shown, font = label(key), QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSize(13)
    shown.setFont(font)
    shown.setAlignment(Qt.AlignmentFlag.AlignCenter)
    shown.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    later = label("You can see it again under Workspace, Recovery key.", "quiet")
    parts = [label(_KEY_ADVICE, wrap=True), frame(row(shown), "card", 12), later]
    dialog = dialogs.Dialog(parent, "Your recovery key", parts, "Done", icon="key")
    dialog.buttons.addButton(button("&Print…", print_it), QDialogButtonBox.ButtonRole.ActionRole)
