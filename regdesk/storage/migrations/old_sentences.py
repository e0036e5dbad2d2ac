"""The sentences that formats 1 to 3 stored, and the code that each became in format 4.

This is a part of revision 4, and never changes. The wording repeats the message catalogs' on purpose: theirs may
change, and what is in old workspaces cannot. Where a code has two sentences, the first is that of regdesk 0.3.0, and
the second that of 0.1.0 and 0.2.0.
"""

import re
from functools import cache
from string import Formatter
from typing import Any

_PARAMETER_PATTERNS = {"": ".+", "number": r"\d[\d,]*", "list": ".+", "message": ".+"}


class Sentences:
    """Recognizes the sentences that one kind of column can hold.

    Each keyword is a code, with the template of its sentence, or several. In a template, `{name}` is any text,
    `{name:number}` a whole number, `{name:list}` texts between commas, and `{name:message}` another of the sentences.
    """

    def __init__(self, **templates: str | tuple[str, ...]) -> None:
        self.templates = [
            (code, template)
            for code, given in templates.items()
            for template in ((given,) if isinstance(given, str) else given)
        ]
        self._messages: dict[str, dict[str, Any]] = {}

    def message(self, sentence: str) -> dict[str, Any]:
        """The code under "code", followed by the parameters in order of name. An unknown sentence is kept whole."""
        if sentence not in self._messages:
            self._messages[sentence] = self._parse(sentence)
        return self._messages[sentence]

    def _parse(self, sentence: str) -> dict[str, Any]:
        for code, template in self.templates:
            pattern, kinds = _compile(template)
            if match := pattern.fullmatch(sentence):
                return {"code": code, **{name: self._parameter(match[name], kinds[name]) for name in sorted(kinds)}}
        return {"code": "recorded_reason", "text": sentence}

    def _parameter(self, written: str, kind: str) -> Any:
        if kind == "number":
            return int(written.replace(",", ""))
        if kind == "list":
            return written.split(", ")
        return self.message(written) if kind == "message" else written


@cache
def _compile(template: str) -> tuple[re.Pattern[str], dict[str, str]]:
    """The pattern of a template's sentences, and the kind of each parameter by name."""
    pattern, kinds = "", {}
    for literal, name, kind, _ in Formatter().parse(template):
        pattern += re.escape(literal)
        if name:
            kinds[name] = kind or ""
            pattern += f"(?P<{name}>{_PARAMETER_PATTERNS[kinds[name]]})"
    return re.compile(pattern, re.DOTALL), kinds


_CUT_SHORT = "The file is cut short (truncated) at this message, so the end of the report may be missing."

# Reasons for review, holds, and the problems and notes of reports.
REPORT_MESSAGES = Sentences(
    unsure="Not sure enough to code alone",
    could_be='Could be "{first}" or "{second}"',
    probably_nothing="Probably nothing found, but not sure enough to rule it out",
    conflicting_answers="The answers for this report contradict each other",
    rare_class="The model has seen too few reports like this to code them alone",
    no_text="The report has no text",
    hedged="The pathologist leaves open whether this is cancer",
    borderline="High-grade dysplasia or a borderline tumor: registries' rules differ",
    two_cancers="The report seems to diagnose two different cancers",
    uncertain_spread="The pathologist leaves open whether this is a metastasis",
    no_diagnosis="The text seems to hold no diagnosis",
    not_pathology="This does not look like a pathology report",
    other_language="The report does not seem to be in English",
    garbled="The text is too garbled to read",
    cancelled_by_lab="The lab cancelled this report.",
    preliminary="The lab marks this report as preliminary.",
    text_in_attachment="The report came as an attachment, not as text. Read it in the original.",
    message_cut_short=_CUT_SHORT,
    pdf_without_text="The PDF has no text layer: it is a scan or a picture. Read it in the original.",
    pdf_pages_without_text=(
        "The PDF has no text layer on {scanned:number} of its {pages:number} pages. Read the original."
    ),
    may_continue_below="The row below it lacks ids, and may be a part of this report.",
    may_start_above="Its row lacks ids, and may be a part of the report above it.",
    line_numbers_restart="Its line or part numbers start again, so the text may hold two reports or two versions.",
    line_missing="A row next to its lines could not be read, so part of the text may be missing.",
    broken_row_below="The row below it is broken, and may hold more of its text.",
    spoiled_id="A spreadsheet has spoiled its accession or patient id. Export it again with ids as text.",
    cell_full="Its text fills a spreadsheet cell to the limit, so the end may have been cut off.",
    audit_sample="Audit sample: code it as you read it",
    amended_answer_differs="Amended, and the earlier version read as {earlier}",
    amended_after_decision="Amended after it was decided as {decided}",
    amended_before_review="Amended, and nobody has reviewed the earlier version",
    amended_during_audit="Amended while it was in an audit sample",
    earlier_model_differs="An earlier model coded it as {earlier}",
    attachment_not_read="The message has an attachment, which was not read.",
    unreadable_date="The date could not be read, and was left empty.",
)

REJECT_REASONS = Sentences(
    # These three named an option of the command line.
    sheet_not_read="It may hold reports, and was not read. Choose it as the sheet (--sheet).",
    tumors_not_reports="This file holds coded tumors, not report text. Give it as the labels (--labels).",
    no_text_column="No column holds report text. If one does, name it with --text-column. {columns:message}",
    column_names="The columns are: {headers:list}.",
    columns_unnamed=tuple(
        f"The table has {{columns:number}} {noun}, and no name in its top row is one that regdesk knows. "
        "Give a column by its number, such as 1."
        for noun in ("column", "columns")
    ),
    # HL7 messages.
    message_cut_short=_CUT_SHORT,
    hl7_header_damaged=(
        "The message's MSH segment is damaged. Ask the lab to send it again.",
        "The message's MSH segment is damaged.",
    ),
    hl7_not_a_result="The message is not a result (ORU), so it holds no report.",
    hl7_no_order="The message has no OBR segment, so it holds no report.",
    hl7_batch_miscounted="The batch should hold {declared} messages (BTS) but holds {found:number}. Ask for it again.",
    hl7_no_header=("A message has no MSH segment. Ask the lab to send it again.", "A message has no MSH segment."),
    hl7_batch_not_closed=(
        "The batch has no closing count (BTS), so the file may be cut short (truncated). Ask for it again."
    ),
    # Rows.
    footer_row="The row is a total or a footer.",
    row_above_header="The row stands above the column names.",
    header_repeated="The row repeats the column names.",
    unclosed_quote=(
        "A quotation mark opens a cell and never closes. Mend the row or, if the file is cut short, get it again.",
        "A quotation mark opens a cell and never closes it. The row is damaged, or the file is cut short.",
    ),
    wrong_cell_count=tuple(
        f"The row has {{cells:number}} {noun}, not {{columns:number}}. "
        f"A separator or line break may stand in a cell that has no quotation marks.{advice}"
        for advice in (" Mend the row.", "")
        for noun in ("cell", "cells")
    ),
    # Tables.
    results_without_text=(
        "These are results that were saved without the report text. Choose the lab's file instead.",
        "These are results that were saved without the report text, so there is nothing to read.",
    ),
    empty_table=(
        "The table is empty. Check the export, or choose another.",
        "The table is empty, so there are no reports to read.",
    ),
    table_without_rows=(
        "The table has column names but no rows. Check the export, or choose another.",
        "The table has column names but no rows, so there are no reports to read.",
    ),
    empty_sheet=(
        "The sheet {sheet} is empty. Check the export, or choose another.",
        "The sheet {sheet} is empty, so there are no reports to read.",
    ),
    sheet_without_rows=(
        "The sheet {sheet} has column names but no rows. Check the export, or choose another.",
        "The sheet {sheet} has column names but no rows, so there are no reports to read.",
    ),
    no_sheets="No sheet with cells was found. Save the file again as a plain Excel workbook.",
    # Whole files.
    damaged_file="The file is damaged or cut short (truncated). Copy or export it again.",
    password_protected="The file is password-protected. Open it and save a copy without the password.",
    file_gone=(
        "There is no such file or folder. Check its name, and choose it again.",
        "There is no such file or folder.",
    ),
    file_in_use="The file cannot be opened. Close it in other programs, or ask for access.",
    file_unreadable=(
        "The file cannot be read ({cause}). Copy it to this PC, and try again.",
        "The file cannot be read ({cause}).",
    ),
    file_changed="The file was saved again after regdesk opened it. Choose it again.",
    not_a_file=("This is not a file. Choose a file or a folder.", "This is not a file."),
    empty_file=("The file is empty. Copy or export it again.", "The file is empty."),
    office_document="This is a Word or other office document. Save it as PDF or plain text.",
    picture="This is a picture, and regdesk reads only text. Ask the lab for the report as text.",
    markup="This is a web page or XML. If it shows a table in Excel, save that as .xlsx.",
    not_text="This is not text that regdesk can read. Save it as .xlsx or as CSV UTF-8.",
    binary_workbook="This is a binary workbook (.xlsb). Save it as .xlsx.",
    compressed_file="This is a compressed file. Unpack it, and give the files or their folder.",
    unknown_format="This is neither a table nor HL7 messages. If it is one report, save it as .txt.",
    xml_doctype="The XML has a DOCTYPE, which regdesk refuses. Export it without one.",
    # Limits. The second sentence of a pair stood alone, and the first inside `past_limit`.
    past_limit="{limit:message} That is past regdesk's limit, and may mean damage. Export it again, in parts.",
    record_too_large=(
        "One row or patient unpacks to more than {limit:number} bytes.",
        "One row or patient unpacks to more than the limit of {limit:number} bytes.",
    ),
    xml_too_deep=(
        "The XML is nested deeper than {limit:number} levels.",
        "The XML is nested deeper than the limit of {limit:number}.",
    ),
    expands_too_much=(
        "The file unpacks to more than {limit:number} times its size.",
        "The file unpacks to more than the limit of {limit:number} times its size.",
    ),
    line_too_long=(
        "A line is longer than {limit:number} characters.",
        "A line is longer than the limit of {limit:number} characters.",
    ),
    unpacks_too_large="The file unpacks to more than {limit:number} bytes.",
    # Limits that were never inside `past_limit`.
    too_many_columns=(
        "The table has over {limit:number} columns. Delete those not needed.",
        "The table has more than the limit of {limit:number} columns.",
    ),
    report_too_long=(
        "The report is longer than the limit of {limit:number} characters. "
        "If it holds several reports, ask the lab to send them apart.",
        "The report is longer than the limit of {limit:number} characters.",
    ),
    too_many_pages=(
        "The PDF has more than the limit of {limit:number} pages. "
        "If it holds several reports, ask the lab to send them apart.",
        "The PDF has more than the limit of {limit:number} pages.",
    ),
)

PROVENANCE_NOTES = Sentences(
    no_code="They have reports, but no code",
    rare_code="Too few patients have this code",
    read_as="They read as {codes}",
    others_read_as="Other reports read as {codes}",
    no_reports="No report has this patient's id",
    no_usable_reports="Their reports are empty or cancelled",
)
