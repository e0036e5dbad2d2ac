"""What only the Windows app needs. It runs on Windows."""

import re
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from PyInstaller.utils.win32 import versioninfo

Entry = tuple[str, str, str]  # Where a file goes, where it comes from, and its kind.
_PART_OF_WINDOWS = re.compile(r"api-ms-win-.*|ucrtbase\.dll|opengl32sw\.dll", re.IGNORECASE)
_RUNTIME = (
    *("msvcp140.dll", "msvcp140_1.dll", "msvcp140_2.dll", "msvcp140_atomic_wait.dll"),
    *("vcomp140.dll", "vcruntime140.dll", "vcruntime140_1.dll", "vcruntime140_threads.dll"),
)


def version_information(program: str) -> Any:
    release = version("regdesk")
    numbers = (*map(int, release.split(".")), 0)
    texts = {
        "ProductName": "regdesk",
        "ProductVersion": release,
        "FileDescription": "regdesk",
        "FileVersion": release,
        "OriginalFilename": f"{program}.exe",
        "LegalCopyright": "Apache License 2.0",
    }
    english = versioninfo.StringTable("040904B0", [versioninfo.StringStruct(*pair) for pair in texts.items()])
    translation = versioninfo.VarStruct("Translation", [0x0409, 0x04B0])
    parts = [versioninfo.StringFileInfo([english]), versioninfo.VarFileInfo([translation])]
    return versioninfo.VSVersionInfo(versioninfo.FixedFileInfo(filevers=numbers, prodvers=numbers), parts)


def with_one_runtime(binaries: list[Entry]) -> list[Entry]:
    """A process keeps the first Visual C++ runtime that it loads, and Qt's is too old for ONNX Runtime and torch."""
    folders = (Path(sys.base_prefix), Path("C:/Windows/System32"))
    folder = next(each for each in folders if (each / _RUNTIME[0]).is_file())
    others = [entry for entry in binaries if Path(entry[0]).name.lower() not in _RUNTIME]
    runtime = [(name, str(folder / name), "BINARY") for name in _RUNTIME]
    return runtime + [entry for entry in others if not _PART_OF_WINDOWS.fullmatch(Path(entry[0]).name)]
