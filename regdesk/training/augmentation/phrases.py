"""Draws stock phrases, such as negations and headings, from resources/written/phrases.toml."""

import random
import re
import tomllib

from regdesk.training.data.written_reports import WRITTEN_FOLDER

_PHRASES: dict[str, list[str]] = tomllib.loads((WRITTEN_FOLDER / "phrases.toml").read_text(encoding="utf-8"))
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def draw_phrase(rng: random.Random, kind: str, subject: str = "") -> str:
    """A random phrase from the list named `kind`.

    In a phrase, `{}` becomes `subject`, and `{other_kind}` becomes a random phrase from that list.
    """
    template = rng.choice(_PHRASES[kind])
    return _PLACEHOLDER.sub(lambda match: draw_phrase(rng, match[1]), template).replace("{}", subject)
