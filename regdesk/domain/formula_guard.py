"""Keeps text from becoming a formula when a spreadsheet opens a CSV file."""

import re

# Apostrophes already in front are guarded too, so that the round trip is exact.
_FORMULA_START = re.compile(r"'*[=+\-@\t\r]")


def guard(text: str) -> str:
    return f"'{text}" if _FORMULA_START.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA_START.match(text) else text
