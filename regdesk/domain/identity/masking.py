"""Blanks a patient's identifiers where a report's text repeats them, as a document's heading does."""

import re

from regdesk.domain.identity.person import Person

_SHORTEST_ID = 5  # A shorter number could as well be a count or a size.
_LABELLED = re.compile(
    r"(?im)\b(?:(?:d\.?o\.?b\.?|date of birth|birth ?date|born) *:? *(\d[\w/.-]*(?: \w{3,9},? \d{2,4})?|\w+ \d+, \d{4})"
    r"|(?:sex|gender) *: *(?:\d+\w* */ *)?(f|m|female|male)\b)"
)


def without_identifiers(text: str, person: Person) -> str:
    """The text with spaces in their place, so that positions in it stay the same.

    One word of the name is left where it stands with no label or title, since Small or Hodgkin may be the diagnosis.
    """
    for each in person.ids:
        if len(each.value) >= _SHORTEST_ID and each.value in text:
            text = re.sub(rf"(?<![\w.])({re.escape(each.value)})(?!\w)", _blank, text)
    if person.born or person.sex:
        if "dob" in (lower := text.lower()) or any(
            map(lower.__contains__, ("d.o.b", "birth", "born", "sex", "gender"))
        ):
            text = _LABELLED.sub(_blank, text)
        if person.born and (year := person.born[:4]) in text:
            text = re.sub(rf"\b({year}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\w{{1,3}}[-/.]{year})\b", _blank, text)
    words = re.findall(r"[^ ,.()-]+", person.name)
    if words and max(words, key=len).lower() in text.lower():
        word = f"(?:{'|'.join(map(re.escape, words))})"
        labelled = rf"\b(?:\w*names? *:|patient *:|(?:mr|mrs|ms|miss|mx)\b\.?)[ \t]*({word}(?:[ ,.-]+{word})*)"
        text = re.sub(rf"(?i)(?:{labelled}|\b({word}(?:[ ,.\t-]+{word})+))\b", _blank, text)
    return text


def _blank(found: re.Match[str]) -> str:
    """Blanks the last group that matched."""
    start, end = (each - found.start() for each in found.span(found.lastindex or 0))
    return found[0][:start] + " " * (end - start) + found[0][end:]
