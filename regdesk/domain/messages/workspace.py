"""Problems with a workspace, and with the decisions that go into it."""

from regdesk.domain.messages.message import MessageCode


class WorkspaceProblem(MessageCode):
    """Why a workspace or a backup cannot be opened, written or restored."""

    DAMAGED_WORKSPACE = "The workspace is damaged. Restore its latest backup."
    DISK_FULL = "The disk is full. Free some space and try again: all that was saved before is safe."
    DISK_FAILED = "The disk refused to read or write. Check that it has free space: all that was saved is safe."
    CANNOT_OPEN = "The workspace cannot be opened. Check its folder's access rights and free space."
    READ_ONLY = "The workspace cannot be written to. Ask for write access to its folder."
    COPY_FAILED_CHECK = (
        "The copy failed its check, so no backup was made. The workspace is damaged. Restore its latest backup."
    )
    BACKUP_MISWRITTEN = "{file} did not read back as it was written. Try another disk."
    DAMAGED_BACKUP = "{file} is damaged, or is not a regdesk backup. Try another backup."
    BACKUP_UNREADABLE = "Cannot read {path}: {cause}. Check the name, and your access to it."
    PASSPHRASE_TOO_SHORT = "Choose a passphrase of at least {shortest} characters."
    MALFORMED_RECOVERY_KEY = "A recovery key is 32 letters and digits, in eight groups of four. Check it and try again."
    NO_KEYRING = "This PC has no keyring for the workspace's key."
    WRONG_RECOVERY_KEY = "That is not this workspace's recovery key. Check it and try again."
    WRONG_PASSPHRASE = "That is not this workspace's passphrase. Try again, or use the recovery key."
    LOCKED = "The workspace is locked for this user."
    NETWORK_DRIVE = (
        "{folder} is on a network drive, where a workspace could be damaged. Keep the workspace on this PC, and put "
        "its backups on the network."
    )
    FOLDER_UNWRITABLE = "Cannot write to {folder}: {cause}. Check its access rights and free space."
    IN_USE = "Another regdesk is using this workspace. Close it or let it finish."
    FOLDER_NOT_EMPTY = "{folder} is already in use. Choose a new or empty folder for the workspace."
    NO_WORKSPACE = "There is no workspace in {folder}. Import reports to start one, or restore a backup."
    RECOVERY_KEY_DOES_NOT_OPEN = "That recovery key does not open this workspace. Check it and try again."
    BACKUP_EXISTS = "{file} exists already, and a backup never replaces a file. Choose another name."
    NEWER_WORKSPACE = "This workspace was saved by a newer regdesk. Upgrade regdesk to open it."
    NO_SUCH_PATIENT = "The workspace has no such patient."


class DecisionProblem(MessageCode):
    """Why a decision was not applied, from the window or from a spreadsheet."""

    JUST_AMENDED = "This report was amended a moment ago. Read the new version, then decide."
    JUST_RECODED = "Another model recoded this report a moment ago. Look again, then decide."
    UNKNOWN_ANSWER = "That is not one of the answers that this workspace knows. Choose one of those on offer."
    CANNOT_UNDO = "The report has changed since, so that cannot be undone."
    REPORT_ERASED = (
        "That report is no longer in the workspace: it was erased, or its import was undone. Go on to the next."
    )
    NOT_A_QUEUE = "{file} has no {column} column. Choose a review queue that regdesk exported."
    QUEUE_COLUMN_LOST = "{file} has lost its {column} column. Put it back, or export again."
    TASK_RETIRED = "It answers a task that the active model lacks. Roll back, or empty that column."
    ALREADY_DECIDED = "The sheet says {typed}, but {user} decided {decided} on {at:%Y-%m-%d}."
    UNKNOWN_ROW_KEY = "Its {key_column} names no report here: it was erased, is from another workspace, or was edited."
    ROW_KEY_MISMATCH = "Its {column} and {key_column} do not belong together. Were only some columns sorted?"
    AMENDED_AFTER_EXPORT = "The report was amended after the export. Review the new version."
    UNKNOWN_CODE = "Its {task} is none of: {codes}."


class PatientProblem(MessageCode):
    """Why patients cannot be merged or split, or why that cannot be undone."""

    SAME_PATIENT = "That is one patient already. Choose two."
    NOT_ONE_PATIENTS_REPORTS = "Those reports are not all of one patient. Choose some of one patient's reports."
    NOTHING_LEFT = "That would leave the patient with no report. Choose only the reports of the other person."
    NOTHING_TO_UNDO = "No merge or split is left to undo."
    CANNOT_UNDO_YET = (
        "That is no merge or split that stands, or a later one involves the same patient. Undo the later one first."
    )


class ImportProblem(MessageCode):
    """Why an import cannot be undone or mended."""

    NO_SUCH_IMPORT = "The workspace has no import with that number."
    NOT_UNDOABLE = "That import is still running, or was undone already."
    WORK_SINCE_LISTED = (
        "Someone has decided on one of its reports since the list was made, so nothing was undone. Try again."
    )
    NO_ASSUMED_DATES = (
        "No date in that import rests on an answer about the order of day and month. If an earlier regdesk made the "
        "import, import its files again with the right order."
    )
