"""A message is a code with parameters. It becomes a sentence only where it is shown."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from string import Formatter
from typing import Any

from regdesk.domain.wording import counted

# What one front adds to a message: how to mend the problem with its own options, buttons or arguments.
# A function receives the message's parameters.
Advice = Mapping["MessageCode", str | Callable[[Mapping[str, Any]], str]]


class MessageCode(Enum):
    """The base of every catalog of messages. A member's name is the code, and its value is the wording.

    The wording is a `str.format` template that suits every front, so it names no option, page or argument.
    `{rows:counted:row}` gives "1 row" or "2 rows". A tuple is listed with commas, or with spaces if it holds messages.
    Calling a member makes a message: `Reason.COULD_BE(first="Breast", second="Lung")`.
    """

    def __call__(self, **params: Any) -> "Message":
        return Message(self, tuple(sorted(params.items())))

    @property
    def key(self) -> str:
        """The code as it is stored, and as programs see it, such as "could_be"."""
        return self.name.lower()


@dataclass(frozen=True, slots=True)
class Message:
    """A reason, a note or an error. Two are equal if their codes and parameters are."""

    code: MessageCode
    _params: tuple[tuple[str, Any], ...] = ()  # Sorted by name. Not a dict, so that a message can be hashed.

    @property
    def params(self) -> dict[str, Any]:
        return dict(self._params)

    def text(self, advice: Advice | None = None) -> str:
        """The sentence, followed by a front's `advice` for this code and for any message among the parameters."""
        params = self.params
        sentence = _Template(advice).vformat(self.code.value, (), params)
        added = (advice or {}).get(self.code, "")
        return f"{sentence} {added if isinstance(added, str) else added(params)}".rstrip()

    def __str__(self) -> str:
        return text_of(self)


class _Template(Formatter):
    def __init__(self, advice: Advice | None) -> None:
        self._advice = advice

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Message):
            return value.text(self._advice)
        if isinstance(value, tuple):
            separator = " " if all(isinstance(each, Message) for each in value) else ", "
            return separator.join(self.format_field(each, format_spec) for each in value)
        if format_spec.startswith("counted:"):
            return counted(value, format_spec.removeprefix("counted:"))
        return format(value, format_spec)


@lru_cache(maxsize=1024)  # An export words the same few reasons for every row.
def text_of(message: Message | None) -> str:
    """The sentence with no front's advice, or "" for no message."""
    return message.text() if message else ""


def joined_text(messages: Iterable[Message | None], separator: str = "; ") -> str:
    """The sentences of the messages that are there, each once."""
    return separator.join(map(text_of, dict.fromkeys(filter(None, messages))))


def code_of(message: Message | None) -> MessageCode | None:
    return message.code if message else None
