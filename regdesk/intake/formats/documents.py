"""A document, such as a text or PDF file, which holds one report or several."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from regdesk.domain.dates import DateOrder, possible_orders, read_date, settled_order
from regdesk.domain.identity.details import read_birth_date, read_sex
from regdesk.domain.messages import FileProblem, Message, Reason
from regdesk.domain.report import WHOLE_FILE, Reject, Report
from regdesk.intake import limits
from regdesk.intake.column_names import ACCESSION_VALUE
from regdesk.intake.failures import UnreadableFileError
from regdesk.intake.formats.document_parts import split_reports
from regdesk.intake.formats.heading import DATE_IN_TEXT
from regdesk.intake.formats.heading_details import heading_details, issued_time
from regdesk.intake.formats.markup import is_markup, without_markup
from regdesk.intake.formats.text import read_whole, tidy
from regdesk.intake.source import Source

_NO_TEXT_LAYER = Reason.PDF_WITHOUT_TEXT()


@dataclass(frozen=True)
class Document:
    """What a reader makes of a file."""

    pages: Sequence[str]
    problems: dict[int, Message] = field(default_factory=dict)  # Why a person must look, by the index of a page.
    scans: Sequence[int] = ()  # The pages that are pictures, in whole or in part.

    @property
    def text(self) -> str:
        return "\n".join(self.pages)

    def problem_on(self, pages: set[int]) -> Message | None:
        """Why a person must look at a report on these pages, if at all."""
        if scanned := len(pages.intersection(self.scans)):
            has_text = any(self.pages[each].strip() for each in pages)
            return Reason.PDF_PAGES_WITHOUT_TEXT(scanned=scanned, pages=len(pages)) if has_text else _NO_TEXT_LAYER
        return next((self.problems[each] for each in sorted(pages) if each in self.problems), None)


class DocumentSource(Source):
    """Gives each report with the ids and date of its own heading. Failing an accession, its id is the file's name."""

    def __init__(
        self, path: Path, format_name: str, read_document: Callable[[Path], Document], date_order: DateOrder | None
    ) -> None:
        """`date_order` is for a document whose own dates leave it open."""
        super().__init__(path, format_name)
        self._read_document, self._usual_order = read_document, date_order

    def _read(self) -> Iterator[Report | Reject]:
        document = self._read_document(self.path)
        # A form feed ends each page.
        by_page = [f"{page}\f".splitlines(keepends=True) for page in document.pages]
        lines = [line for page in by_page for line in page]
        page_of_line = [number for number, page in enumerate(by_page) for _ in page]
        parts = split_reports(lines)
        if len(parts) == 1 and sum(map(len, document.pages)) > limits.REPORT_CHARACTERS:
            raise UnreadableFileError(self.path, FileProblem.REPORT_TOO_LONG(limit=limits.REPORT_CHARACTERS))
        name = tidy(self.path.stem.encode(errors="replace").decode())
        shown_order = settled_order(each[0] for each in DATE_IN_TEXT.finditer(document.text))
        order = shown_order or self._usual_order
        for number, part in enumerate(parts, 1):
            self.fraction_read = number / len(parts)
            heading, is_alone = part.heading, len(parts) == 1
            collected, note = read_date(heading.date, order)
            own_lines = [lines[at] for at in part.lines]
            patient_name, born, sex = heading_details(own_lines)
            assumed = [each if possible_orders(each) and not shown_order else "" for each in (heading.date, born)]
            yield Report(
                tidy("".join(own_lines)),
                report_id=heading.accession or name,
                patient_id=heading.patient,
                collected=collected,
                file=self.path.name,
                place=WHOLE_FILE if is_alone else f"report {number}",
                file_digest=self.digest,
                problem=part.problem or document.problem_on({page_of_line[at] for at in part.lines}),
                note=note,
                named_by_file=not (heading.accession or (is_alone and ACCESSION_VALUE.fullmatch(name))),
                name=patient_name,
                born=read_birth_date(born, order),
                sex=read_sex(sex),
                issued=issued_time(own_lines, shown_order),
                written_dates=(assumed[0], assumed[1]),
                former_identity=self._former_identity(name) if number == 1 else b"",
            )

    def _former_identity(self, name: str) -> bytes:
        is_named = not ACCESSION_VALUE.fullmatch(name)
        return Report("", name, place=WHOLE_FILE, file_digest=self.digest, named_by_file=is_named).identity


def read_text_document(path: Path, encoding: str) -> Document:
    """Reads plain text, RTF or HTML."""
    written = read_whole(path, encoding)
    if not is_markup(written):
        return Document([written])
    text, problem = without_markup(written)
    return Document([text], {0: problem} if problem else {})
