"""Finds the manual's files, and renders them as HTML.

A chapter is named by its path in the source tree, such as "/docs/start.md", so that its relative links work.
"""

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
_CHAPTER_ORDER = (
    "start daily-work patients quality teaching models evaluation fine-tuning results python files workspace it "
    "model-card benchmarks"
)
_DOCS = Path(str(files("regdesk_docs")))
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass(frozen=True)
class ManualHeading:
    level: int
    text: str
    anchor: str


@dataclass(frozen=True)
class ManualChapter:
    html: str
    headings: list[ManualHeading]


def chapter_paths() -> list[str]:
    """The chapters in reading order: those for registrars first, and those for maintainers last."""
    rank = {name: position for position, name in enumerate(_CHAPTER_ORDER.split())}
    pages = sorted(_DOCS.glob("*.md"), key=lambda file: (rank.get(file.stem, len(rank)), file.stem))
    return [*(f"/docs/{file.name}" for file in pages), NOTICES]


def find_file(path: str) -> Path | None:
    """The installed file for a manual path, or None if it is missing or lies outside the manual."""
    if path in (NOTICES, LICENSE):
        installed = distribution("regdesk").files or ()
        file = next((Path(str(each.locate())) for each in installed if f"/{each.name}" == path), None)
    else:
        top, _, rest = path.removeprefix("/").partition("/")
        folder = {"docs": _DOCS, "resources": RESOURCES}.get(top)
        file = folder / rest if folder and (folder / rest).resolve().is_relative_to(folder.resolve()) else None
    return file if file and file.is_file() else None


def load_chapter(path: str) -> ManualChapter | None:
    """The chapter as HTML with its headings, or None if there is no such file."""
    if not (file := find_file(path)):
        return None
    text = file.read_text(encoding="utf-8")
    if file.suffix != ".md":
        return ManualChapter(f"<pre>{escape(text)}</pre>", [])
    tokens, headings = _MARKDOWN.parse(text), list[ManualHeading]()
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            title = "".join(part.content for part in following.children or ())
            anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")  # GitHub's anchor for it.
            repeats = sum(earlier.text == title for earlier in headings)
            headings.append(ManualHeading(int(token.tag[1]), title, f"{anchor}-{repeats}" if repeats else anchor))
            token.attrs["id"] = headings[-1].anchor
        elif token.type in ("code_block", "fence"):
            token.content = token.content.rstrip()  # Qt would show the last line break as an empty line.
    return ManualChapter(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}), headings)
