"""The files from which a stopped run resumes. Each is named by a digest of all that went into its contents.

A run that an earlier release stopped must find its files again, so what goes into a digest can never change.
"""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from regdesk.atomic_file import staged_file
from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.storage.sqlite.encrypted_blobs import EncryptedBlobs


def digest(*parts: object) -> str:
    """24 hexadecimal digits. A part is bytes, or else built from plain values, whose `ascii` form is hashed."""
    combined = hashlib.sha256()
    for part in parts:
        combined.update(hashlib.sha256(part if isinstance(part, bytes) else ascii(part).encode()).digest())
    return combined.hexdigest()[:24]


def digest_record(type_name: str, /, **fields: object) -> bytes:
    """Spells a record for `digest`, as a dataclass prints. Its names are given, so a rename changes no digest."""
    return f"{type_name}({', '.join(f'{name}={value!a}' for name, value in fields.items())})".encode()


def save_tensors(file: Path, tensors: Mapping[str, Tensor]) -> None:
    """Replaces `file` whole or not at all. It is not encrypted, so it is for weights only."""
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with staged_file(file) as staged:
        try:
            safetensors.torch.save_file(on_cpu, staged)
        except SafetensorError:
            raise UserError(TrainingProblem.CHECKPOINT_UNWRITABLE(folder=file.parent)) from None


def load_tensors(file: Path) -> dict[str, Tensor]:
    """What `save_tensors` wrote. Empty if the file is missing or damaged, and the work is then done again."""
    try:
        # Copies, since Windows cannot replace a file that is still mapped.
        return {name: tensor.clone() for name, tensor in safetensors.torch.load_file(file).items()}
    except (OSError, SafetensorError):
        return {}


class EmbeddingStore:
    """Matrices of embeddings in a checkpoint `folder`, by name. They tell much of a report, so they are encrypted.

    The key is stored nowhere. It is made from all of `texts`, so only someone who has them all can make it.
    """

    def __init__(self, folder: Path, texts: Iterable[str]) -> None:
        key = hashlib.sha256(b"embeddings")
        for text in texts:
            key.update(hashlib.sha256(text.encode(errors="surrogatepass")).digest())
        self._blobs = EncryptedBlobs(folder / f"{digest(key.digest())}.embeddings", key.digest())

    def load(self, name: str) -> Tensor | None:
        """None if they are missing or damaged, and the work is then done again."""
        content = self._blobs.get(name)
        return safetensors.torch.load(content)["embeddings"] if content else None

    def save(self, name: str, embeddings: Tensor) -> None:
        self._blobs.put(name, safetensors.torch.save({"embeddings": embeddings}))
