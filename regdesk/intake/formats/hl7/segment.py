"""A message's separators, escapes and character set, and its segments' fields as text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import hl7

from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem
from regdesk.intake.formats.text import tidy

# MSH-18's names for the sets that are not UTF-8. Labs that say 8859/1 or ASCII send Windows-1252, which holds both.
_CHARACTER_SETS = {
    **{f"8859/{part}": f"iso8859_{part}" for part in (*range(2, 10), 15)},
    **{"GB 18030-2000": "gb18030", "BIG-5": "big5", "KS X 1001": "euc_kr", "ISO IR14": "shift_jis"},
}
_NOT_UTF_8 = re.compile("[\udc80-\udcff]")  # How the "surrogateescape" handler keeps such bytes.
_NO_HIGHLIGHTS = {"H": "", "N": ""}
_NULL = '""'


class Hl7MessageError(UserError):
    """One message cannot be read. The others in its file still can."""


class Syntax:
    """What a message's MSH segment declares. Raises Hl7MessageError if that is damaged."""

    def __init__(self, header: str) -> None:
        declared = re.match(r"MSH([^\w\s])([^\w\s]{4,5})\1", header)
        if not declared:
            raise Hl7MessageError(FileProblem.HL7_HEADER_DAMAGED())
        self.separator = declared[1]
        self.component, self.repeat, escape, self.subcomponent = tuple(declared[2][:4])
        character_set = "".join(header.split(self.separator)[17:18]).split(self.repeat)[0].strip().upper()
        character_set = re.sub(r"^ISO.?8859.", "8859/", character_set)
        self._encoding = _CHARACTER_SETS.get(character_set, "cp1252")
        self._codec = _codec(declared[0])
        self._mark, mark = escape, re.escape(escape)
        self._escape = re.compile(rf"{mark}([FSTREHN]|X(?:[0-9A-Fa-f]{{2}})+|\.[a-z]{{2}}) ?[+-]?\d*{mark}")

    def decoded(self, text: str) -> str:
        """Text that was read as UTF-8, with any bytes that were not read in the message's own character set."""
        if text.isascii() or not _NOT_UTF_8.search(text):
            return text
        return self.from_bytes(text.encode(errors="surrogateescape"), is_utf_8=False)

    def from_bytes(self, content: bytes, is_utf_8: bool = True) -> str:
        if is_utf_8:
            return self.decoded(content.decode(errors="surrogateescape"))
        return content.decode(self._encoding, "replace")

    def unescape(self, value: str) -> str:
        """Decodes escape sequences.

        The library is given only well-formed ones, since it drops the text after a stray mark, and logs the field.
        """
        if self._mark not in value:
            return value
        unescaped = self._escape.sub(self._decode, value)
        # One character's bytes may be spread over several sequences.
        return re.sub(
            "[\udc80-\udcff]+", lambda run: self.from_bytes(run[0].encode(errors="surrogateescape")), unescaped
        )

    def _decode(self, sequence: re.Match[str]) -> str:
        mark, code = sequence[0][0], sequence[1]
        if code.startswith("."):
            return "\n" if code in (".br", ".sp", ".ce") else " "
        if code.startswith("X"):
            return bytes.fromhex(code[1:]).decode("ascii", "surrogateescape")
        return str(self._codec.unescape(f"{mark}{code}{mark}", _NO_HIGHLIGHTS))


class Segment:
    """One segment. Fields count from 1, as in the standard, and components from 0."""

    __slots__ = ("fields", "name", "syntax")

    def __init__(self, line: str, syntax: Syntax) -> None:
        self.syntax, self.fields = syntax, syntax.decoded(line).split(syntax.separator)
        if not re.fullmatch("[A-Z][A-Z0-9]{2}", self.fields[0]):  # A line of text between two segments.
            self.fields = ["", syntax.separator.join(self.fields)]
        elif self.fields[0] == "MSH":  # Its separator counts as a field.
            self.fields[1:2] = ["", ""]
        self.name = self.fields[0]

    def raw(self, position: int) -> str:
        """A field as it was sent."""
        return item(self.fields, position)

    def repetitions(self, position: int) -> list[list[str]]:
        """The components of each of a field's repetitions, as plain text."""
        syntax = self.syntax
        return [
            ["" if part == _NULL else syntax.unescape(part).strip() for part in repetition.split(syntax.component)]
            for repetition in self.raw(position).split(syntax.repeat)
        ]

    def part(self, position: int, component: int = 0) -> str:
        """One component of a field's first repetition."""
        if not (written := self.raw(position)):
            return ""
        part = item(written.split(self.syntax.repeat)[0].split(self.syntax.component), component)
        return "" if part == _NULL else tidy(self.syntax.unescape(part))

    def narrative(self, position: int) -> str:
        """A field of text, with a line for each repetition."""
        value = self.raw(position)
        return "" if value == _NULL else "\n".join(map(self.syntax.unescape, value.split(self.syntax.repeat)))


def item(values: Sequence[str], position: int) -> str:
    return values[position] if position < len(values) else ""


@lru_cache(maxsize=8)
def _codec(header: str) -> Any:
    return hl7.parse(header)
