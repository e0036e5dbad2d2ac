"""Why a report waits for review, and the notes that may go with it.

Workspaces store these codes and their parameters' names, so neither may change. The wording may.
"""

from regdesk.domain.messages.message import MessageCode


class Reason(MessageCode):
    """Why an answer waits for a person. To add one, add a member here, and give it where the doubt arises."""

    UNSURE = "Not sure enough to code alone"
    COULD_BE = 'Could be "{first}" or "{second}"'
    PROBABLY_NOTHING = "Probably nothing found, but not sure enough to rule it out"
    CONFLICTING_ANSWERS = "The answers for this report contradict each other"
    RARE_CLASS = "The model has seen too few reports like this to code them alone"
    NO_TEXT = "The report has no text"
    HEDGED = "The pathologist leaves open whether this is cancer"
    BORDERLINE = "High-grade dysplasia or a borderline tumor: registries' rules differ"
    TWO_CANCERS = "The report seems to diagnose two different cancers"
    UNCERTAIN_SPREAD = "The pathologist leaves open whether this is a metastasis"
    NO_DIAGNOSIS = "The text seems to hold no diagnosis"
    NOT_PATHOLOGY = "This does not look like a pathology report"
    OTHER_LANGUAGE = "The report does not seem to be in English"
    GARBLED = "The text is too garbled to read"
    SCREENED_OUT = "{concern}"
    CANCELLED_BY_LAB = "The lab cancelled this report."
    PRELIMINARY = "The lab marks this report as preliminary."
    STATUS_NOT_FINAL = "The lab's status for this report is not one that means final or corrected."
    PART_WITHDRAWN = "The lab withdrew a part of this report, and sent nothing in its place."
    STATUS_WITHOUT_TEXT = "The lab sent a new status for a text that regdesk has not been given."
    CELLS_SHIFTED = "Its row seems to have slipped by a column, so its ids may be wrong."
    STRUCK_OUT = "A cell of its row is struck out."
    SEVERAL_REPORTS = "The document may hold more than one report."
    TEXT_CUT_OFF = "Its text stops at {length:,} characters, so the end may have been cut off."
    FINDING_IN_OTHER_COLUMN = 'The column "{column}" names a tumor that the report itself does not.'
    FINDING_IN_OTHER_FIELD = "The message names a tumor outside the report's text, in {field}."
    PART_NOT_READ = "It has a picture, a mark or an embedded part that could not be read. Look at the original."
    ATTACHMENT_UNREAD = "The message has an attachment that could not be read. Look at the original."
    MESSAGE_IN_PIECES = "The lab sent the report in several messages, and this file lacks one of them."
    TEXT_IN_ATTACHMENT = "The report came as an attachment, not as text. Read it in the original."
    MESSAGE_CUT_SHORT = "The file is cut short (truncated) at this message, so the end of the report may be missing."
    PDF_WITHOUT_TEXT = "The PDF has no text layer: it is a scan or a picture. Read it in the original."
    PDF_PAGES_WITHOUT_TEXT = "The PDF has no text layer on {scanned} of its {pages} pages. Read the original."
    MAY_CONTINUE_BELOW = "The row below it lacks ids, and may be a part of this report."
    MAY_START_ABOVE = "Its row lacks ids, and may be a part of the report above it."
    LINE_NUMBERS_RESTART = "Its line or part numbers start again, so the text may hold two reports or two versions."
    LINE_MISSING = "A row next to its lines could not be read, so part of the text may be missing."
    BROKEN_ROW_BELOW = "The row below it is broken, and may hold more of its text."
    SPOILED_ID = "A spreadsheet has spoiled its accession or patient id. Export it again with ids as text."
    CELL_FULL = "Its text fills a spreadsheet cell to the limit, so the end may have been cut off."
    AUDIT_SAMPLE = "Audit sample: code it as you read it"
    AMENDED_ANSWER_DIFFERS = "Amended, and the earlier version read as {earlier}"
    AMENDED_AFTER_DECISION = "Amended after it was decided as {decided}"
    AMENDED_BEFORE_REVIEW = "Amended, and nobody has reviewed the earlier version"
    AMENDED_DURING_AUDIT = "Amended while it was in an audit sample"
    EARLIER_WORDING_AGAIN = "The lab sent an earlier wording again, with no time to show which one stands."
    ADDENDUM_MAY_REVISE = "Its addendum may take back part of the report."
    MOVED_TO_OTHER_PATIENT = "A correction moved this report here from another patient."
    CORRECTION_SEEMS_OLDER = "A correction or a cancellation came with an earlier time than this version has."
    CHANGES_UNKNOWN_REPORT = "It corrects or adds to a report that regdesk cannot tell. Check others of this accession."
    SAME_REPORT_FOR_OTHER_PATIENT = "The lab sent the same accession, date and text for another patient too."
    EARLIER_MODEL_DIFFERS = "An earlier model coded it as {earlier}"
    SEVERAL_FINDINGS = "The reports give different answers: possibly a second primary"
    REPORT_IN_REVIEW = "A report of this patient needs review"
    LANGUAGE_MODEL_UNDECIDED = "The language model could not tell"
    LANGUAGE_MODEL_UNCLEAR = "The language model gave no clear answer"
    # A reason that a release before format 4 stored, in words that no code stands for.
    RECORDED_REASON = "{text}"


class Note(MessageCode):
    """Worth telling about a report, but no reason for review."""

    ATTACHMENT_NOT_READ = "The message has an attachment, which was not read."  # Only in reports stored by 0.3.0.
    UNREADABLE_DATE = "The date could not be read, and was left empty."
    AMBIGUOUS_DATE = "Nothing shows whether its date has the day or the month first, so it was left empty."
    FUTURE_DATE = "The date has not come yet, and was left empty."
    DATE_SWAPPED_BACK = "A spreadsheet seems to have swapped the day and the month, and they were swapped back."
    AMENDED = "Amended (version {version})"
    SHARED_ACCESSION = "This accession is also under another patient"
    SHARED_PATIENT_ID = "Another patient has this id too"
    BIRTH_YEARS_ONLY = "Nothing shows whether the birth dates have the day or the month first, so only years were kept."
    COLUMNS_ALSO_READ = "Prose in these columns was added to the reports' text: {headers}."
    COLUMNS_SET_ASIDE = "These columns hold prose, and were set aside and not read: {headers}."
    # For the account of what was read: where another note was first met, and how often.
    MET_ONCE = "{place}: {note}"
    MET_SEVERAL_TIMES = "{place} and {more:,} more: {note}"


# The reasons that tell of words which were sent, and are not in the report's text.
UNREAD_TEXT = frozenset(
    {
        *(Reason.FINDING_IN_OTHER_COLUMN, Reason.FINDING_IN_OTHER_FIELD, Reason.PART_NOT_READ, Reason.TEXT_CUT_OFF),
        *(Reason.ATTACHMENT_UNREAD, Reason.TEXT_IN_ATTACHMENT, Reason.MESSAGE_IN_PIECES, Reason.CELL_FULL),
        *(Reason.PDF_WITHOUT_TEXT, Reason.PDF_PAGES_WITHOUT_TEXT),
    }
)
# For a list of reasons to filter by, where no parameters are at hand.
_KINDS = {
    Reason.COULD_BE: "Could be either of two answers",
    Reason.SCREENED_OUT: "Another concern of the model's",
    Reason.PDF_PAGES_WITHOUT_TEXT: "The PDF has no text layer on some pages",
    Reason.TEXT_CUT_OFF: "Its text may have been cut off",
    Reason.FINDING_IN_OTHER_COLUMN: "Another column names a tumor",
    Reason.FINDING_IN_OTHER_FIELD: "Another field of the message names a tumor",
    Reason.AMENDED_ANSWER_DIFFERS: "Amended, and the earlier version read otherwise",
    Reason.AMENDED_AFTER_DECISION: "Amended after it was decided",
    Reason.EARLIER_MODEL_DIFFERS: "An earlier model coded it otherwise",
    Reason.RECORDED_REASON: "Another reason",
}


def kind_of_reason(reason: Reason) -> str:
    """Words that fit every message with this code, whatever its parameters."""
    return _KINDS.get(reason) or str(reason())
