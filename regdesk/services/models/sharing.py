"""Saves a model as one file for another registry, once the user knows what it carries."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from regdesk.domain.errors import UserError
from regdesk.domain.messages import ModelProblem
from regdesk.inference.manifest import MANIFEST_FILE, Manifest
from regdesk.inference.package import MODEL_SUFFIX, write_package

_LEARNED = (
    "A taught model's weights were learned from your reports, and may reveal something of them. The file also names "
    "its classes and gives its results, but holds no report, decision or provenance."
)
_VOCABULARY = "This model also lists words from your reports, which may include names or ids."


def needs_consent(training: Mapping[str, Any]) -> bool:
    return bool(training.get("local_vocabulary"))


def sharing_notice(training: Mapping[str, Any]) -> str:
    return f"{_LEARNED} {_VOCABULARY}" if needs_consent(training) else _LEARNED


def share(files: Mapping[str, bytes], path: Path, agreed: bool) -> Path:
    """Gives the file written, whose name ends in MODEL_SUFFIX."""
    if needs_consent(Manifest.parse(files[MANIFEST_FILE]).training) and not agreed:
        raise UserError(ModelProblem.SHARING_NEEDS_CONSENT())
    named = path if path.suffix.lower() == MODEL_SUFFIX else path.parent / (path.name + MODEL_SUFFIX)
    if named != path and named.exists():  # The user did not name that file, so was not asked about it.
        raise UserError(ModelProblem.PACKAGE_EXISTS(file=named.name))
    write_package(files, named)
    return named
