"""What the command line adds to a message, and the errors that only it can meet."""

from collections.abc import Mapping
from typing import Any

from regdesk.domain.messages import (
    Advice,
    ExportProblem,
    FileProblem,
    MessageCode,
    ModelProblem,
    TrainingProblem,
    WorkspaceProblem,
)
from regdesk.domain.wording import counted
from regdesk.intake.options import LabelSetting, Role, Setting

OPTIONS: Mapping[Role | Setting | LabelSetting, str] = {
    Role.REPORT_ID: "--id-column",
    Role.PATIENT_ID: "--patient-column",
    Role.COLLECTED: "--date-column",
    Role.LAB: "--lab-column",
    Role.TEXT: "--text-column",
    Role.LINE: "--line-column",
    Role.STATUS: "--status-column",
    Role.NAME: "--name-column",
    Role.BIRTH_DATE: "--birth-column",
    Role.SEX: "--sex-column",
    Setting.SHEET: "--sheet",
    Setting.DATE_ORDER: "--date-order",
    LabelSetting.SITE: "--site-column",
    LabelSetting.HISTOLOGY: "--histology-column",
    LabelSetting.BEHAVIOR: "--behavior-column",
    LabelSetting.GROUP: "--group-column",
}
READMIT = "To bring them back, do the same again with --readmit-erased."


class UsageProblem(MessageCode):
    """Options that do not go together, and other errors that only the command line has."""

    FILE_IN_FOLDER = "File {number}, in {folder}: {problem} {how_to_find}"
    LAUNCHER_NEEDS_ENCODER = "Only a Hugging Face encoder trains in several processes. Run this one without a launcher."
    COMPARE_WITH_CROSS_VALIDATION = (
        "Cross-validation measures one method. Leave out --compare, and name it with --method."
    )
    OPTIONS_WITH_JOB = "A job file holds all its settings. Edit it, or give only -o, --download and --rejects."
    OUTPUT_WITH_WORKSPACE_JOB = "This job's workspace keeps the model, so leave out -o."
    NOTHING_TO_TRAIN_ON = "Give --reports FILE and -o DIR, or else --job FILE."
    TUNING_WITHOUT_ENCODER = "The fine-tuning options need a Hugging Face name or folder. Give one as --encoder."
    KEEP_LARGE_ALONE = "--keep-large goes with --to-compact. Without either, the model holds the fine-tuned encoder."
    BAD_THRESHOLD = "--threshold takes guaranteed, knee, or a confidence from 0.5 to 1, such as 0.97."
    EXPORT_KINDS_CLASH = (
        "Give one of --by-patient, --queue, --late-metastasis, --patients-to-check and --log; the last three take no "
        "filter."
    )
    EXPORT_EXISTS = "{file} exists, and --queue and --changed never replace a file. Choose another name."
    NOT_CONFIRMED = "Nothing was changed. To go ahead, add --yes."
    ONE_THING_TO_ERASE = "Give one of --patient, --patient-number and --report-entry."
    ID_OF_SEVERAL = (
        'The patients with the numbers {numbers} all have that id. "regdesk patients find" shows who they are. '
        "Choose one with --patient-number."
    )
    UNKNOWN_TASK_FILTER = "Filter by one of this workspace's tasks: {tasks}."
    UNKNOWN_CODE_FILTER = "{task} is one of: {codes}."


def _add_an_option(params: Mapping[str, Any]) -> str:
    about = params["about"]
    answers = (f'"{name}"' if " " in name else name for name in params["candidates"])
    options = " or ".join(f"{OPTIONS[about]} {answer}" for answer in answers)
    return f"Add {options}{', or several' * (about is Setting.SHEET)}."


def _add_join_on(params: Mapping[str, Any]) -> str:
    pairs = zip(params["candidates"], params["matched_reports"], strict=True)
    options = " or ".join(f'--join-on "{name}" ({counted(matched, "report")})' for name, matched in pairs)
    return f"Add {options}."


def _set_a_secret(params: Mapping[str, Any]) -> str:
    passphrase = "REGDESK_PASSPHRASE to its passphrase, or " if params["has_passphrase"] else ""
    return f"Set {passphrase}REGDESK_RECOVERY_KEY to its recovery key."


ADVICE: Advice = {
    FileProblem.OPEN_QUESTION: _add_an_option,
    FileProblem.WHICH_CODE_COLUMN: _add_an_option,
    FileProblem.NO_SUCH_COLUMN: lambda params: f"Check {OPTIONS[params['about']]}.",
    FileProblem.NO_TEXT_COLUMN: "If one does, name it with --text-column.",
    FileProblem.SHEET_NOT_READ: "Choose it as the sheet (--sheet).",
    FileProblem.TUMORS_NOT_REPORTS: "Give it as the labels (--labels).",
    FileProblem.OWN_QUEUE: "To take in its decisions, use: regdesk import-decisions",
    FileProblem.NO_CODE_COLUMNS: "If some do, name them with --group-column, or --site-column and --histology-column.",
    FileProblem.WHICH_TUMOR_SHEET: "Add --labels-sheet NAME.",
    FileProblem.NO_JOIN_ID: "Name it with --join-on.",
    FileProblem.NO_SUCH_JOIN_ID: "Check --join-on.",
    FileProblem.WHICH_JOIN_ID: _add_join_on,
    FileProblem.NOT_A_GROUP_TABLE: "Start from: regdesk groups -o groups.xlsx",
    ExportProblem.NO_PATIENT_IDS: "Name its column with --patient-column, or leave out --by-patient.",
    WorkspaceProblem.LOCKED: _set_a_secret,
    WorkspaceProblem.NO_KEYRING: "Set REGDESK_PASSPHRASE.",
    ModelProblem.OTHER_TASKS: "See: regdesk models --help",
    ModelProblem.SHARING_NEEDS_CONSENT: "If it may leave the registry all the same, add --share-vocabulary.",
    TrainingProblem.DOWNLOAD_NEEDED: "To agree, add --download.",
    TrainingProblem.NO_TYPE_COLUMN: "Check --type-column.",
}
