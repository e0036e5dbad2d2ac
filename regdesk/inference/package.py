"""A model as one file to share: a ZIP of its manifest and the files that it lists, and nothing else."""

import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from regdesk.atomic_file import staged_file
from regdesk.domain.errors import ModelError
from regdesk.domain.messages import ModelProblem
from regdesk.inference.manifest import MANIFEST_FILE, Manifest

MODEL_SUFFIX = ".regdesk-model"
MAX_BYTES, MAX_FILES, MAX_MANIFEST_BYTES = 2_000_000_000, 500, 20_000_000
_PLAIN_NAME = re.compile(r'[^\\/:*?"<>|\x00-\x1f]{1,200}\.(onnx|json)')


def read_model(path: Path) -> dict[str, bytes]:
    """The contents of a model's files by name, from its folder or its `.regdesk-model` file. Raises ModelError."""
    try:
        return _read_package(path) if path.is_file() else _read_folder(path)
    except OSError as error:
        raise ModelError(ModelProblem.MODEL_UNREADABLE(path=path, cause=error.strerror)) from None


def write_package(files: Mapping[str, bytes], path: Path) -> None:
    """Writes what `read_model` gave as a `.regdesk-model` file. The same model always gives the same bytes."""
    with staged_file(path) as staged, ZipFile(staged, "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(ZipInfo(name), content)  # Weights hardly compress.


def _read_folder(folder: Path) -> dict[str, bytes]:
    names = [MANIFEST_FILE, *set(Manifest.load(folder).files)]
    _check_contents(folder, [(name, (folder / name).stat().st_size) for name in names])
    return {name: (folder / name).read_bytes() for name in names}


def _read_package(path: Path) -> dict[str, bytes]:
    try:
        with ZipFile(path) as archive:
            members = archive.infolist()
            _check_contents(path, [(each.filename, each.file_size) for each in members])
            # Decompression by other methods cannot be stopped at the size that a member declares.
            if any(each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or each.header_offset < 0 for each in members):
                raise BadZipFile
            files = {each.filename: archive.open(each).read(each.file_size) for each in members}
    except (BadZipFile, zlib.error, EOFError, ValueError, RuntimeError):
        raise ModelError(
            ModelProblem.DAMAGED_PACKAGE(file=path.name, suffix=MODEL_SUFFIX, manifest=MANIFEST_FILE)
        ) from None
    if set(files) != {MANIFEST_FILE, *Manifest.load(files, path.name).files}:
        raise _foreign_file_error(path)
    return files


def _check_contents(path: Path, sizes: list[tuple[str, int]]) -> None:
    """Refuses, before any is read, files that are too large or too many, or whose names are odd or repeated."""
    too_large = sum(size for _, size in sizes) > MAX_BYTES or dict(sizes).get(MANIFEST_FILE, 0) > MAX_MANIFEST_BYTES
    if too_large or len(sizes) > MAX_FILES:
        raise ModelError(
            ModelProblem.MODEL_TOO_LARGE(
                file=path.name,
                files=MAX_FILES,
                gigabytes=MAX_BYTES / 1e9,
                manifest_megabytes=MAX_MANIFEST_BYTES / 1e6,
            )
        )
    if len({name.casefold() for name, _ in sizes if _PLAIN_NAME.fullmatch(name)}) < len(sizes):
        raise _foreign_file_error(path)


def _foreign_file_error(path: Path) -> ModelError:
    return ModelError(ModelProblem.FOREIGN_FILE(file=path.name))
