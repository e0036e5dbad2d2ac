"""A workspace's secret. The recovery key is that secret, printed; the keyring or a passphrase keeps it at hand."""

import base64
import hashlib
import json
import os
import re
import secrets
import unicodedata
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path
from typing import Self

from regdesk.domain.errors import UserError
from regdesk.domain.messages import WorkspaceProblem

KEY_FILE = "keys.json"
SHORTEST_PASSPHRASE = 8
_SECRET_BYTES = 20
_SERVICE = "regdesk"


class WorkspaceLockedError(UserError):
    """A passphrase or the recovery key would open it."""


class NoKeyringError(UserError):
    """A passphrase is needed, since there is nowhere else to keep the key."""


@dataclass(frozen=True, repr=False)
class Credentials:
    passphrase: str = ""
    recovery_key: str = ""

    @classmethod
    def from_environment(cls) -> Self:
        return cls(os.environ.get("REGDESK_PASSPHRASE", ""), os.environ.get("REGDESK_RECOVERY_KEY", ""))


@dataclass(frozen=True, repr=False)
class Secret:
    raw: bytes

    @classmethod
    def new(cls) -> Self:
        return cls(secrets.token_bytes(_SECRET_BYTES))

    @classmethod
    def from_recovery_key(cls, typed: str) -> Self:
        """Forgives case, spacing, and digits typed for the letters that they look like."""
        letters = re.sub(r"[\W_]", "", typed).upper().translate(str.maketrans("018", "OIB"))
        if not re.fullmatch("[A-Z2-7]{32}", letters):
            raise WorkspaceLockedError(WorkspaceProblem.MALFORMED_RECOVERY_KEY())
        return cls(base64.b32decode(letters))

    @property
    def recovery_key(self) -> str:
        return "-".join(re.findall("....", base64.b32encode(self.raw).decode()))

    @property
    def database_key(self) -> bytes:
        return hashlib.sha256(b"database" + self.raw).digest()

    def keyed_hash(self, *parts: str) -> bytes:
        """Only someone who has this secret can tell whether it is of given `parts`."""
        key = hashlib.sha256(b"marks" + self.raw).digest()
        return hashlib.blake2b(json.dumps(parts).encode(), key=key, digest_size=16).digest()

    @property
    def name(self) -> str:
        """Tells the right secret from a wrong one, and names it in the keyring."""
        return hashlib.sha256(b"name" + self.raw).hexdigest()[:32]


@dataclass(frozen=True)
class KeyFile:
    """Lies beside the database, in the clear."""

    name: str
    salt: str = ""
    masked: str = ""  # The secret, masked by the passphrase. The salt is new each time, so no mask is used twice.

    @classmethod
    def keeping(cls, secret: Secret, passphrase: str) -> Self:
        """Keeps the secret under the passphrase if there is one, else in this user's keyring."""
        if passphrase:
            if len(passphrase) < SHORTEST_PASSPHRASE:
                raise NoKeyringError(WorkspaceProblem.PASSPHRASE_TOO_SHORT(shortest=SHORTEST_PASSPHRASE))
            salt = secrets.token_bytes(16)
            return cls(secret.name, salt.hex(), _mask(secret.raw, passphrase, salt).hex())
        if not _keep_in_keyring(secret):
            raise NoKeyringError(WorkspaceProblem.NO_KEYRING())
        return cls(secret.name)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """A lost or damaged file opens nothing by itself, but does not stand in the recovery key's way."""
        try:
            return cls.parse((folder / KEY_FILE).read_bytes())
        except (OSError, ValueError):
            return cls("")

    @classmethod
    def parse(cls, content: bytes) -> Self:
        with suppress(TypeError):
            found = cls(**json.loads(content))
            if re.fullmatch("[0-9a-f]{32}(,,|,[0-9a-f]{32},[0-9a-f]{40})", ",".join(astuple(found))):
                return found
        raise ValueError("not a key file")

    def write(self, folder: Path) -> None:
        staged = folder / f"{KEY_FILE}.part"
        with staged.open("w", encoding="utf-8") as file:
            json.dump(asdict(self), file)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(folder / KEY_FILE)

    def unlock(self, credentials: Credentials) -> Secret:
        if credentials.recovery_key:
            secret = Secret.from_recovery_key(credentials.recovery_key)
            if self.name not in ("", secret.name):
                raise WorkspaceLockedError(WorkspaceProblem.WRONG_RECOVERY_KEY())
            if 0 < len(credentials.passphrase) < SHORTEST_PASSPHRASE:
                raise WorkspaceLockedError(WorkspaceProblem.PASSPHRASE_TOO_SHORT(shortest=SHORTEST_PASSPHRASE))
            return secret
        if credentials.passphrase and self.masked:
            secret = Secret(_mask(bytes.fromhex(self.masked), credentials.passphrase, bytes.fromhex(self.salt)))
            if secret.name == self.name:
                return secret
        if kept := _from_keyring(self.name):
            return Secret.from_recovery_key(kept)
        if credentials.passphrase and self.masked:
            raise WorkspaceLockedError(WorkspaceProblem.WRONG_PASSPHRASE())
        raise WorkspaceLockedError(WorkspaceProblem.LOCKED(has_passphrase=bool(self.masked)))

    def after_unlocking(self, secret: Secret, credentials: Credentials) -> Self:
        """Spares this user the recovery key next time, where there is a keyring or a new passphrase."""
        if credentials.recovery_key and credentials.passphrase:
            return self.keeping(secret, credentials.passphrase)
        if credentials.recovery_key:
            _keep_in_keyring(secret)
        return replace(self, name=secret.name)


def _keep_in_keyring(secret: Secret) -> bool:
    """Reads it back, since a keyring that is switched off takes a secret and drops it."""
    import keyring

    with suppress(Exception):  # Backends raise their systems' own errors, as Windows does for a task with no logon.
        keyring.set_password(_SERVICE, secret.name, secret.recovery_key)
    return _from_keyring(secret.name) == secret.recovery_key


def _from_keyring(name: str) -> str | None:
    import keyring

    with suppress(Exception):
        return keyring.get_password(_SERVICE, name)
    return None


def _mask(secret: bytes, passphrase: str, salt: bytes) -> bytes:
    typed = unicodedata.normalize("NFC", passphrase).encode()
    mask = hashlib.scrypt(typed, salt=salt, n=2**17, r=8, p=1, maxmem=2**28, dklen=len(secret))
    return bytes(left ^ right for left, right in zip(secret, mask, strict=True))
