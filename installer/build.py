"""Builds the app from the regdesk that is installed in this Python, and packs it for this system."""

import argparse
import hashlib
import json
import runpy
import shutil
import subprocess
import sys
import tarfile
from importlib.metadata import distribution
from pathlib import Path

import libraries
import notices

HERE = Path(__file__).resolve().parent
ICON = HERE.parent / "resources/icons/regdesk.svg"
_FILE_LIST = "regdesk-files.txt"


def freeze(edition: str, work: Path) -> None:
    if edition != "base":
        cuda = runpy.run_path(str(distribution("torch").locate_file("torch/version.py")))["cuda"]
        if bool(cuda) != (edition == "gpu"):
            sys.exit(f"The {edition} edition needs a build of PyTorch {'without' if cuda else 'with'} CUDA.")
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    if sys.platform == "win32":
        _draw_icon(work / "regdesk.ico")
    folders = ("--workpath", str(work), "--distpath", str(work / "app"))
    pyinstaller = [sys.executable, "-P", "-m", "PyInstaller", "--log-level", "WARN", *folders]
    subprocess.run([*pyinstaller, str(HERE / "regdesk.spec"), "--", edition], check=True)
    app, copied = work / "app/regdesk", set() if edition == "base" else libraries.for_teaching()
    libraries.copy_whole(map(distribution, copied), app / "regdesk-files")
    sources = json.loads((work / "regdesk/sources.json").read_bytes())
    notices.write(notices.parts_of(sources["modules"], sources["binaries"], copied), app)


def pack(edition: str, work: Path, output: Path, signer: str | None) -> None:
    """Needs no more of the app's own system than makensis, which runs on Linux too."""
    app = work / "app/regdesk"
    release = json.loads((app / "regdesk-bom.cdx.json").read_bytes())["metadata"]["component"]["version"]
    system = "windows" if (app / "regdesk.exe").exists() else "linux"
    name = f"regdesk-{release}-{edition}-{system}-x64"
    output.mkdir(parents=True, exist_ok=True)
    made = [Path(shutil.copy(app / "regdesk-bom.cdx.json", output / f"{name}.cdx.json"))]
    if system == "linux":
        made.append(_archive(app, output / f"{name}.tar.xz"))
        _sign(signer, made[-1])
    else:
        for program in app.glob("*.exe"):
            _sign(signer, program)
        _list_files(app)
        made.append(Path(shutil.make_archive(str(output / name), "zip", app.parent, app.name)))
        if edition != "gpu":  # An NSIS installer cannot pass 2 GB.
            made.append(output / f"{name}-setup.exe")
            settings = {"VERSION": release, "EDITION": edition, "WORK": work, "OUTPUT": made[-1], "SIGNER": signer}
            defines = [f"-D{key}={value}" for key, value in settings.items() if value]
            subprocess.run(["makensis", "-V2", "-WX", *defines, str(HERE / "regdesk.nsi")], check=True)
            _sign(signer, made[-1])
    (output / f"{name}.sha256").write_text("".join(map(_checksum, made)), encoding="ascii", newline="\n")
    for file in made:
        print(f"{file.stat().st_size / 1e6:8.1f} MB  {file.name}")


def _draw_icon(path: Path) -> None:
    from PIL import Image
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(256, 256))
    Image.fromqimage(reader.read()).save(path)


def _list_files(app: Path) -> None:
    """What an upgrade or the uninstaller removes, each folder after its files."""
    names = sorted((each.relative_to(app) for each in app.rglob("*") if each.name != _FILE_LIST), reverse=True)
    lines = "".join("\\".join(name.parts) + "\r\n" for name in names)
    (app / _FILE_LIST).write_bytes(lines.encode("utf-16"))


def _archive(app: Path, path: Path) -> Path:
    def anyones(member: tarfile.TarInfo) -> tarfile.TarInfo:
        mode = 0o755 if member.mode & 0o100 else 0o644
        return member.replace(mode=mode, uid=0, gid=0, uname="", gname="", deep=False)

    for extra in (ICON, HERE / "add-to-menu.sh", HERE / "regdesk.desktop"):
        shutil.copy(extra, app)
    with tarfile.open(path, "w:xz", preset=1) as archive:
        archive.add(app, app.name, filter=anyones)
    return path


def _sign(signer: str | None, file: Path) -> None:
    if signer:
        subprocess.run([signer, file], check=True)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edition", choices=("base", "full", "gpu"))
    parser.add_argument("--output", type=Path, default=Path("dist"), help="for the finished files")
    parser.add_argument("--work", type=Path, default=Path("build"), help="its folder frozen-EDITION is replaced")
    parser.add_argument("--sign", type=lambda name: str(Path(name).resolve()), metavar="PROGRAM", help="run on a file")
    parser.add_argument("--only", choices=("freeze", "pack"), help="so that another machine can sign and pack")
    asked = parser.parse_args()
    work = asked.work.resolve() / f"frozen-{asked.edition}"
    if asked.only != "pack":
        freeze(asked.edition, work)
    if asked.only != "freeze":
        pack(asked.edition, work, asked.output.resolve(), asked.sign)


if __name__ == "__main__":
    main()
