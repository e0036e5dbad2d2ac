"""Draws stock phrases, such as negations and headings, from the files in resources/written/phrases."""

import random
import re
import tomllib

from regdesk.training.data.written_reports import WRITTEN_FOLDER

PHRASES: dict[str, list[str]] = {
    kind: phrases
    for path in sorted((WRITTEN_FOLDER / "phrases").glob("*.toml"))
    for kind, phrases in tomllib.loads(path.read_text(encoding="utf-8")).items()
}
_PLACEHOLDER = re.compile(r"\{(\w*)\}")


def draw_phrase(rng: random.Random, kind: str, subject: str = "", **given: str) -> str:
    """A random phrase from the list named `kind`.

    In a phrase, `{}` becomes `subject`. `{name}` becomes the `given` text of that name, or else a random phrase from
    the list of that name.
    """

    def fill(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return given[name] if name in given else draw_phrase(rng, name, subject, **given) if name else subject

    return _PLACEHOLDER.sub(fill, rng.choice(PHRASES[kind])).strip(" ")
