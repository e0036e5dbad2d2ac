"""Problems with writing a file."""

from regdesk.domain.messages.message import MessageCode


class ExportProblem(MessageCode):
    """Why results cannot be written."""

    NO_PATIENT_IDS = "No report has a patient id."
    NO_SUCH_FOLDER = "Cannot write {file}: the folder {folder} does not exist. Make it first."
    FILE_LOCKED = (
        "Cannot write {file}. Close it if it is open, check the folder's access rights, or choose another folder."
    )
    WRITE_FAILED = "Cannot write {file}: {cause}. Free some space, or choose another folder."
    WRONG_SUFFIX = "Cannot write {file}: end its name in .xlsx or .csv."
    NAME_IS_A_FOLDER = "Cannot write {file}: a folder has that name. Choose another."
    WOULD_REPLACE_INPUT = "Cannot write {file}: this run reads or writes that file already. Choose another name."
    WITHDRAWN_LIST_EXISTS = "{file} exists, and a list of withdrawn reports is never replaced. Choose another name."
