"""Messages as the workspace stores them: the code and the parameters in JSON, and never the sentence."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from regdesk.domain.messages import FileProblem, Message, MessageCode, Note, ProvenanceNote, Reason

STORED_CATALOGS: tuple[type[MessageCode], ...] = (Reason, Note, FileProblem, ProvenanceNote)
CODES = {code.key: code for catalog in STORED_CATALOGS for code in catalog}


@lru_cache(maxsize=1024)
def encode(message: Message | None) -> str:
    """Equal messages give equal text, such as {"code":"unsure"}. No message gives ""."""
    return json.dumps(message, default=as_dict, separators=(",", ":")) if message else ""


@lru_cache(maxsize=1024)
def decode(stored: str) -> Message | None:
    return from_dict(json.loads(stored)) if stored else None


def encode_all(messages: Iterable[Message]) -> str:
    """One message to a line."""
    return "\n".join(map(encode, messages))


def decode_all(stored: str) -> list[Message]:
    return [message for line in stored.split("\n") if (message := decode(line))]


def as_dict(message: Message) -> dict[str, Any]:
    """The code under "code", followed by the parameters in order of name."""
    return {"code": message.code.key, **message.params}


def from_dict(stored: dict[str, Any]) -> Message:
    return CODES[stored["code"]](**{name: _parameter(value) for name, value in stored.items() if name != "code"})


def _parameter(stored: Any) -> Any:
    if isinstance(stored, list):
        return tuple(map(_parameter, stored))
    return from_dict(stored) if isinstance(stored, dict) else stored
