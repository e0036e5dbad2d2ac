"""Finds a Hugging Face model on this computer, and fetches it only if the user agreed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from huggingface_hub import constants, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError

from regdesk.domain.errors import UserError

# For every from_pretrained, with the folder that model_folder gives.
LOCAL_ONLY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_CONFIG = "config.json"
_SETTINGS = ["*.json", "*.txt", "*.model", "*.jinja"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # The first that it has. transformers runs no code in either.

constants.HF_HUB_DISABLE_TELEMETRY = True
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def model_folder(name_or_folder: str, download: bool) -> Path:
    """Without `download`, it makes no connection, and a name must have been downloaded before."""
    if (folder := Path(name_or_folder).expanduser()).is_dir():
        if not (folder / _CONFIG).is_file():
            raise UserError(
                f"{folder} is not a Hugging Face model's folder: it has no {_CONFIG}. Name the one that has."
            )
        return folder
    try:
        config = try_to_load_from_cache(name_or_folder, _CONFIG)
    except HFValidationError:
        raise UserError(
            f"There is no folder {name_or_folder}, nor is it a Hugging Face name. Check its spelling."
        ) from None
    if download:
        return _downloaded(name_or_folder)
    if not isinstance(config, str):
        raise UserError(
            f"{name_or_folder} is not on this computer. Give its folder, or agree to download it from Hugging Face "
            "(--download). No report is sent anywhere."
        )
    return Path(config).parent


@contextmanager
def loading(name_or_folder: str, kind: str) -> Iterator[None]:
    """Around from_pretrained, whose many kinds of failure all mean a folder that cannot be used as a `kind`."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        cause = _first_line(error).rstrip(".")
        raise UserError(f"{name_or_folder} cannot be loaded as {kind}: {cause}. Choose another.") from None


def _downloaded(name: str) -> Path:
    cause = "It has no weights that transformers can read. Choose another."
    try:
        for weights in _WEIGHTS:
            folder = Path(snapshot_download(name, allow_patterns=[*_SETTINGS, weights], ignore_patterns="*/*"))
            if any(folder.glob(weights)):
                return folder
    except GatedRepoError:
        cause = 'Accept its licence on its Hugging Face page, then sign in with "hf auth login".'
    except RepositoryNotFoundError:
        cause = "Hugging Face has no public model of that name. Check its spelling."
    except Exception as error:
        cause = f"Check the connection and the free disk space, or give its folder. {_first_line(error)}"
    raise UserError(f"{name} could not be downloaded. {cause}")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
