"""Finds a Hugging Face model on this computer, and fetches it only if the user agreed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from huggingface_hub import constants, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError

from regdesk.domain.errors import UserError
from regdesk.domain.messages import Message, MessageCode, TrainingProblem

# For every from_pretrained, with the folder that model_folder gives.
LOCAL_ONLY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_CONFIG = "config.json"
_SETTINGS_PATTERNS = ["*.json", "*.txt", "*.model", "*.jinja"]
# Only the first kind that a model has is downloaded. transformers runs no code in either.
_WEIGHTS_PATTERNS = ("model*.safetensors", "pytorch_model*.bin")

constants.HF_HUB_DISABLE_TELEMETRY = True
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class UnsupportedModelError(Exception):
    """A model loads, but regdesk would run it wrongly. `loading_errors` makes a UserError of it."""

    def __init__(self, cause: Message) -> None:
        super().__init__(cause)
        self.cause = cause


def model_folder(name_or_folder: str, download: bool) -> Path:
    """The local folder of a model, given as a folder or by its Hugging Face name. Raises UserError if there is none.

    Without `download`, it makes no connection, and a name must have been downloaded before.
    """
    if (folder := Path(name_or_folder).expanduser()).is_dir():
        if not (folder / _CONFIG).is_file():
            raise UserError(TrainingProblem.NOT_A_HUB_FOLDER(folder=folder, config=_CONFIG))
        return folder
    try:
        config = try_to_load_from_cache(name_or_folder, _CONFIG)
    except HFValidationError:
        raise UserError(TrainingProblem.NOT_A_HUB_NAME(name=name_or_folder)) from None
    if download:
        return _download(name_or_folder)
    if not isinstance(config, str):
        raise UserError(TrainingProblem.DOWNLOAD_NEEDED(name=name_or_folder))
    return Path(config).parent


@contextmanager
def loading_errors(problem: MessageCode, name_or_folder: str) -> Iterator[None]:
    """Turns any failure to load a model into a UserError of `problem`, whose parameters are `name` and `cause`.

    from_pretrained fails in many ways, and all of them mean that the folder cannot be used.
    """
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        cause = error.cause if isinstance(error, UnsupportedModelError) else _first_line(error).rstrip(".")
        raise UserError(problem(name=name_or_folder, cause=cause)) from None


def _download(name: str) -> Path:
    cause = TrainingProblem.HUB_NO_WEIGHTS()
    try:
        for weights in _WEIGHTS_PATTERNS:
            folder = Path(snapshot_download(name, allow_patterns=[*_SETTINGS_PATTERNS, weights], ignore_patterns="*/*"))
            if any(folder.glob(weights)):
                return folder
    except GatedRepoError:
        cause = TrainingProblem.HUB_GATED()
    except RepositoryNotFoundError:
        cause = TrainingProblem.HUB_NOT_FOUND()
    except Exception as error:
        cause = TrainingProblem.HUB_UNREACHABLE(cause=_first_line(error))
    raise UserError(TrainingProblem.DOWNLOAD_FAILED(name=name, cause=cause))


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
