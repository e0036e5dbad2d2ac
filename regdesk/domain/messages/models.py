"""Problems with a model."""

from regdesk.domain.messages.message import MessageCode


class ModelProblem(MessageCode):
    """Why a model cannot be loaded, activated or shared."""

    OTHER_TASKS = (
        "This model answers other questions than the workspace holds. Activate it first, or use a new workspace for it."
    )
    NOT_A_MODEL = "{path} is not a regdesk model: choose the folder that holds {manifest}."
    DAMAGED_MODEL = "The model in {place} is damaged or incomplete. Copy or install it again."
    NEWER_MODEL = "This model was made by a newer regdesk. Upgrade regdesk to use it."
    MODEL_DOES_NOT_RUN = (
        "This model does not run, or has more than {most_tasks} tasks or {most_classes:,} classes in one. Ask for "
        "it to be exported again."
    )
    MODEL_UNREADABLE = "Cannot read {path}: {cause}."
    DAMAGED_PACKAGE = (
        "{file} is damaged, or is not a regdesk model. Choose a {suffix} file, or the folder that holds {manifest}."
    )
    MODEL_TOO_LARGE = (
        "{file} is too large: a model has at most {files} files and {gigabytes:g} GB, with a manifest of "
        "{manifest_megabytes:g} MB."
    )
    FOREIGN_FILE = (
        "{file} holds a folder or a file that is no part of a regdesk model. Ask for it to be exported again."
    )
    EXTERNAL_DATA = "This model asks for weights from other files (ONNX external data), which regdesk refuses."
    MODEL_GONE = "That model is no longer in the workspace. Choose one from the list of models."
    WHICH_MODEL = "Name one of this workspace's models: {versions}."
    NO_EARLIER_MODEL = "There is no earlier model to roll back to. To change the model, activate another."
    STARTER_STAYS = "The starter is part of regdesk, and cannot be removed. To stop using it, activate another."
    MODEL_IS_ACTIVE = "That model is active. Activate another, or roll back, before you remove it."
    NO_PROVENANCE = (
        "That model has no provenance here. Only one taught in this workspace from patients' codes has. For one "
        "that was taught into a folder, see findings.xlsx and provenance.csv there."
    )
    SHARING_NEEDS_CONSENT = "This model lists words from your reports, which may include names or ids."
    PACKAGE_EXISTS = "{file} exists. Choose another name, or give that name in full to replace it."
