"""The manual's pages, as Help shows them. Each is named by its path in the source tree, so that its links hold."""

import re
from dataclasses import dataclass
from html import escape
from importlib.metadata import distribution
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from regdesk.paths import RESOURCES

NOTICES, LICENSE = "/THIRD_PARTY_NOTICES.md", "/LICENSE"
_ORDER = (
    "start daily-work quality teaching models evaluation fine-tuning results files workspace it model-card benchmarks"
)
_DOCS = Path(str(files("regdesk_docs")))
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass(frozen=True)
class Heading:
    level: int
    text: str
    anchor: str


@dataclass(frozen=True)
class Chapter:
    html: str
    headings: list[Heading]


def contents() -> list[str]:
    """Registrars' pages first, and the maintainers' last."""
    rank = {name: position for position, name in enumerate(_ORDER.split())}
    pages = sorted(_DOCS.glob("*.md"), key=lambda file: (rank.get(file.stem, len(rank)), file.stem))
    return [*(f"/docs/{file.name}" for file in pages), NOTICES]


def locate(path: str) -> Path | None:
    """Nothing for a file that is not installed, or that lies outside the manual."""
    if path in (NOTICES, LICENSE):
        installed = distribution("regdesk").files or ()
        file = next((Path(str(each.locate())) for each in installed if f"/{each.name}" == path), None)
    else:
        top, _, rest = path.removeprefix("/").partition("/")
        folder = {"docs": _DOCS, "resources": RESOURCES}.get(top)
        file = folder / rest if folder and (folder / rest).resolve().is_relative_to(folder.resolve()) else None
    return file if file and file.is_file() else None


def chapter(path: str) -> Chapter | None:
    if not (file := locate(path)):
        return None
    text = file.read_text(encoding="utf-8")
    if file.suffix != ".md":
        return Chapter(f"<pre>{escape(text)}</pre>", [])
    tokens, headings = _MARKDOWN.parse(text), list[Heading]()
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            words = "".join(part.content for part in following.children or ())
            anchor = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")  # As GitHub makes it.
            repeats = sum(earlier.text == words for earlier in headings)
            headings.append(Heading(int(token.tag[1]), words, f"{anchor}-{repeats}" if repeats else anchor))
            token.attrs["id"] = headings[-1].anchor
        elif token.type in ("code_block", "fence"):
            token.content = token.content.rstrip()  # Qt would show the last line break as an empty line.
    return Chapter(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}), headings)
