"""Sorts pathology reports by tumor group and spots metastasis, offline.

`regdesk.classify` is the way in from Python. docs/python.md has examples.
"""

from importlib import import_module

__version__ = "0.3.0"

# regdesk.api loads pandas, so it is imported when one of these is first used. Type checkers read __init__.pyi.
__all__ = [
    "LayoutError",
    "MergedRowsWarning",
    "ModelError",
    "RejectedRowsWarning",
    "UnreadableFileError",
    "UserError",
    "classify",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("regdesk.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
