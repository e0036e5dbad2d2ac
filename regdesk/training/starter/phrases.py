"""Draws stock phrases, with their blanks filled in."""

import random
import re
import tomllib

from regdesk.paths import RESOURCES

WRITTEN = RESOURCES / "written"
_PHRASES: dict[str, list[str]] = tomllib.loads((WRITTEN / "phrases.toml").read_text(encoding="utf-8"))
_BLANK = re.compile(r"\{(\w+)\}")


def phrase(rng: random.Random, kind: str, about: str = "") -> str:
    return _BLANK.sub(lambda blank: phrase(rng, blank[1]), rng.choice(_PHRASES[kind])).replace("{}", about)
