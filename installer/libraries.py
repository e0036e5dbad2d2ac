"""Which of the installed libraries an edition holds.

Teaching's libraries are copied whole, as pip installed them. torch and transformers read their own source files and
import by computed names, so what PyInstaller would pick from them breaks with each release.
"""

import compileall
import py_compile
import shutil
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution, distribution, packages_distributions
from importlib.util import find_spec
from pathlib import Path, PurePath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

# Some of these link to GPL libraries.
UNUSED_STANDARD = {
    *("_curses", "_curses_panel", "_dbm", "_gdbm", "_tkinter", "antigravity", "curses", "dbm", "distutils"),
    *("ensurepip", "idlelib", "lib2to3", "nis", "readline", "this", "tkinter", "turtle", "turtledemo", "venv"),
}
_FOR_DEVELOPERS = (
    "torch/include/",
    "torch/share/",
    "torch/test/",
    "torch/bin/test",
    "torch/bin/protoc",
    "onnx/backend/",
)
_NOT_RUN = (".a", ".cuh", ".h", ".hpp", ".lib", ".pth", ".pyc")


def required(requirements: Iterable[str]) -> set[str]:
    """The named distributions, and all that they need."""
    seen: set[tuple[str, str]] = set()
    waiting = list(map(Requirement, requirements))
    while waiting:
        wanted = waiting.pop()
        new = {(canonicalize_name(wanted.name), extra) for extra in ("", *wanted.extras)} - seen
        seen |= new
        for name, extra in new:
            waiting += _needs(name, extra)
    return {name for name, _ in seen}


def for_teaching() -> set[str]:
    extra = set(_needs("regdesk", "train")) - set(_needs("regdesk", ""))
    return required([*map(str, extra), "onnxruntime"])  # Its quantizer is imported by computed names too.


def modules_outside(names: set[str]) -> list[str]:
    """Keeps an app from picking up whatever else is installed where it is built."""
    owners = packages_distributions()
    return [module for module in owners if not names & set(map(canonicalize_name, owners[module]))]


def own_modules(teaches: bool) -> list[str]:
    """Child processes and the self-test name theirs in strings, which PyInstaller does not follow."""
    files = [file.with_suffix("") for file in distribution("regdesk").files or () if file.suffix == ".py"]
    names = [".".join(file.parts).removesuffix(".__init__") for file in files if file.name != "__main__"]
    return [name for name in names if teaches or not name.startswith("regdesk.training")]


def standard_modules() -> list[str]:
    """PyInstaller does not see which of them the copied libraries import."""
    root = Path(sysconfig.get_path("stdlib"))
    names = [name for name in sorted(sys.stdlib_module_names - UNUSED_STANDARD) if find_spec(name)]
    inner = (file.relative_to(root).with_suffix("").parts for name in names for file in (root / name).rglob("*.py"))
    return names + [".".join(parts) for parts in inner if not {"__init__", "__main__", "test"} & set(parts)]


def copy_whole(libraries: Iterable[Distribution], folder: Path) -> None:
    for library in libraries:
        for file in filter(_is_run, library.files or ()):
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).unlink(missing_ok=True)  # It may be a link.
            shutil.copy(str(file.locate()), folder / file)
    # A frozen app caches no bytecode, and unpacking changes the times by which Python would check it.
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(folder, quiet=2, workers=0, invalidation_mode=unchecked, stripdir=str(folder))


def _needs(name: str, extra: str) -> list[Requirement]:
    listed = map(Requirement, distribution(name).requires or ())
    return [each for each in listed if not each.marker or each.marker.evaluate({"extra": extra})]


def _is_run(file: PurePath) -> bool:
    if file.parts[0].endswith(".dist-info"):  # The licences there have paths too long for Windows, and go elsewhere.
        return file.parts[1] in ("METADATA", "entry_points.txt", "top_level.txt")
    is_spare = file.suffix in _NOT_RUN or file.as_posix().startswith(_FOR_DEVELOPERS)
    return not (is_spare or {"..", "tests"} & set(file.parts))
