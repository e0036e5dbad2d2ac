"""Tells the totals and printing details under a table from its reports."""

import re

from regdesk.domain.report import Report
from regdesk.intake.prose import findings_in

FOOTER_START = re.compile(
    r"\W*(\d+ )?((grand |sub-?)?totals?|end of|rows?|records?|page|printed|generated|exported|count|sum)\b", re.I
)
_FOOTER_WORD = r"grand|sub|totals?|count|sum|rows?|records?|reports?|cases?|specimens?|results?|number|no|n|of|page"
_WHOLE_FOOTER = re.compile(
    rf"\W*(({_FOOTER_WORD}|end|file|list|found|listed|selected|returned|affected|\d+)\b\W*)+"
    r"|\W*(printed|generated|exported)\b\D{0,8}\d.{0,60}",
    re.I,
)
_NUMBER = re.compile(r"[\d\W]*")


def is_footer(report: Report) -> bool:
    """Whether a row says that it is a total or the like where its accession or its text would be, and no more."""
    text = report.text
    if len(text) > 80 or findings_in(text):
        return False
    # A remark or a group's heading in the first column.
    is_remark = len(re.findall(r"(?<!\S)[^\W\d_]{2,}", report.report_id)) > 2 or report.report_id.startswith(
        ("Run ", "---")
    )
    if is_remark and not findings_in(report.report_id) and not any(map(str.isalnum, report.patient_id)):
        return bool(_NUMBER.fullmatch(text) or _WHOLE_FOOTER.fullmatch(text))
    is_text_footer = bool(_WHOLE_FOOTER.fullmatch(text)) and bool(FOOTER_START.match(text))
    if FOOTER_START.match(report.report_id) or (not report.report_id and FOOTER_START.match(report.patient_id)):
        return is_text_footer or bool(_NUMBER.fullmatch(text))
    return is_text_footer and not (report.report_id or report.patient_id)
