"""The advice that the window adds to an error, chosen by the error's code. It names pages, never options."""

from regdesk.domain.messages import (
    Advice,
    DecisionProblem,
    EvaluationProblem,
    ExportProblem,
    FileProblem,
    Message,
    MessageCode,
    ModelProblem,
    WorkspaceProblem,
)


class WindowProblem(MessageCode):
    """Errors that only the window has."""

    NO_SCREEN = "There is no screen for the window. The commands need none: see regdesk --help."
    NO_PATIENT_COLUMN = "{file} has no column of patient ids. Name it patient_id, and load the file again."
    TEACHING_IN_PROGRESS = "A model is being taught. Let it finish, or cancel it under Models."


_DECIDE_UNDER_REVIEW = "Reports are decided under Review."

ADVICE: Advice = {
    FileProblem.NO_TEXT_COLUMN: 'If one does, name it "Report text" in the file, and try again.',
    FileProblem.SHEET_NOT_READ: "Import the file again, and choose that sheet.",
    FileProblem.TUMORS_NOT_REPORTS: "Load it under Patients, or teach with it under Models.",
    FileProblem.OWN_QUEUE: "To take in its decisions, choose Workspace, Import decisions.",
    FileProblem.NO_CODE_COLUMNS: 'If some do, name them "Tumor group", or "Site" and "Histology", in the file.',
    FileProblem.WHICH_TUMOR_SHEET: "Save the one that you want as a file of its own, and load that.",
    ExportProblem.NO_PATIENT_IDS: "Export one row per report instead.",
    WorkspaceProblem.NO_SUCH_PATIENT: "Look it up under Patients.",
    DecisionProblem.CANNOT_UNDO: "Correct it under Reports.",
    ModelProblem.OTHER_TASKS: "A model is activated under Models.",
    EvaluationProblem.NOTHING_DECIDED: _DECIDE_UNDER_REVIEW,
    EvaluationProblem.NOTHING_DECIDED_SINCE: _DECIDE_UNDER_REVIEW,
}


def with_advice(message: Message) -> str:
    """The message's sentence, followed by the window's advice for its code, if there is any."""
    return message.text(ADVICE)
