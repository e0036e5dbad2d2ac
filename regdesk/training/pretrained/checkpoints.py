"""Tensors that a stopped run picks up again. Each file is named by a digest of all that went into it."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from regdesk.atomic_file import staged_file
from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem


def digest(*parts: object) -> str:
    found = hashlib.sha256()
    for part in parts:
        found.update(hashlib.sha256(part if isinstance(part, bytes | memoryview) else ascii(part).encode()).digest())
    return found.hexdigest()[:24]


def save(file: Path, tensors: Mapping[str, Tensor]) -> None:
    with staged_file(file) as staged:
        try:
            save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, staged)
        except SafetensorError:
            raise UserError(TrainingProblem.CHECKPOINT_UNWRITABLE(folder=file.parent)) from None


def load(file: Path) -> dict[str, Tensor]:
    """Empty if it is missing or damaged, and the work is then done again."""
    try:
        # Copies, since Windows cannot replace a file that is still mapped.
        return {name: tensor.clone() for name, tensor in load_file(file).items()}
    except (OSError, SafetensorError):
        return {}
