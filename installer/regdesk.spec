"""For PyInstaller, which build.py runs with the edition as an argument."""

import json
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, copy_metadata

HERE, WORK = Path(CONF["specpath"]), Path(CONF["workpath"])
sys.path.append(str(HERE))

import libraries  # noqa: E402

teaches = sys.argv[1] != "base"
analysed = libraries.required(["regdesk"]) - (libraries.for_teaching() if teaches else set())
found = Analysis(
    [str(HERE / "launch.py")],
    hookspath=[str(HERE / "hooks")],
    hiddenimports=[*libraries.own_modules(teaches), *(libraries.standard_modules() if teaches else [])],
    datas=[
        *collect_data_files("regdesk_resources", excludes=[] if teaches else ["written"]),
        *collect_data_files("regdesk_docs"),
        *collect_data_files("regdesk.storage.migrations", include_py_files=True),  # Alembic reads them as files.
        *copy_metadata("regdesk"),  # Help shows the licences in it.
    ],
    excludes=[
        *libraries.modules_outside(analysed),
        *libraries.UNUSED_STANDARD,
        *("PySide6.QtNetwork", "PySide6.QtDBus", "PySide6.QtUiTools", "pyqtgraph.opengl"),
        *([] if teaches else ["regdesk.training"]),
    ],
)
# This hook would load Qt into every process: slow for commands, and unsafe beside torch. PySide6 sets itself up.
scripts = [script for script in found.scripts if script[0] != "pyi_rth_pyside6"]
datas = [entry for entry in found.datas if not entry[0].endswith((".qm", "direct_url.json"))]
modules = PYZ(found.pure)
common = {"exclude_binaries": True, "contents_directory": "regdesk-files", "upx": False}

if sys.platform == "win32":
    import windows

    binaries = windows.with_one_runtime(found.binaries)
    common["icon"] = str(WORK.parent / "regdesk.ico")
    programs = [
        EXE(modules, scripts, name=name, console=console, version=windows.version_information(name), **common)
        for name, console in (("regdesk", True), ("regdesk-window", False))
    ]
else:
    # These must match the system's own graphics drivers and font settings.
    systems_own = ("libstdc++", "libgcc_s", "libfontconfig", "libfreetype")
    binaries = [entry for entry in found.binaries if not entry[0].startswith(systems_own)]
    programs = [EXE(modules, scripts, name="regdesk", **common)]

COLLECT(*programs, binaries, datas, name="regdesk")
sources = {
    "modules": [source for _, source, _ in found.pure if source],
    "binaries": [source for _, source, kind in binaries if kind != "SYMLINK"],
}
(WORK / "sources.json").write_text(json.dumps(sources), encoding="utf-8")
