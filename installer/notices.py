"""Lists what an app holds, as licence texts for people and as a CycloneDX bill of materials."""

import json
import os
import platform
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution, distributions
from pathlib import Path

from cyclonedx.contrib.license.factories import LicenseFactory
from cyclonedx.model.bom import Bom
from cyclonedx.model.component import Component, ComponentType
from cyclonedx.output.json import JsonV1Dot6
from packageurl import PackageURL
from packaging.utils import canonicalize_name

HERE = Path(__file__).parent
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_UNNAMED = "See its licence text"
_VISUAL_C = re.compile(r"(msvcp|vcruntime|vcomp)140.*\.dll", re.IGNORECASE)
_APACHE, _SQLCIPHER = HERE.parent / "LICENSE", HERE / "licences/SQLCipher.txt"
_QT = (HERE / "licences/LGPL-3.0.txt", HERE / "licences/GPL-3.0.txt")
_LEFT_OUT_OF_WHEELS = {"pyside6-essentials": _QT, "shiboken6": _QT, "sqlcipher3": (_SQLCIPHER, _APACHE)}


@dataclass(frozen=True, order=True)
class Part:
    name: str
    version: str
    origin: str  # As a package URL's type.
    terms: str
    texts: tuple[Path, ...]


def parts_of(modules: Iterable[str], binaries: Iterable[str], copied: Iterable[str]) -> list[Part]:
    """Fails on a binary of unknown origin, since its licence would be unknown too."""
    wheels = {_key(file.locate()): each.name for each in distributions() for file in each.files or ()}
    binaries = list(binaries)
    names = {wheels[key] for key in map(_key, [*modules, *binaries]) if key in wheels}
    native = {_native(Path(file)) for file in binaries if _key(file) not in wheels}
    python = {_python(), _wheel("pyinstaller")}
    return sorted({*map(_wheel, {*names, *copied}), *native, *python} - {_wheel("regdesk")})


def write(parts: list[Part], app: Path) -> None:
    regdesk = _wheel("regdesk")
    (app / "regdesk-licences.txt").write_text("\n\n".join(_sections([regdesk, *parts])), encoding="utf-8")
    bill, whole = Bom(components=map(_component, parts)), _component(regdesk)
    whole.type, whole.purl = ComponentType.APPLICATION, None
    bill.metadata.component = whole
    bill.register_dependency(whole, bill.components)
    (app / "regdesk-bom.cdx.json").write_text(JsonV1Dot6(bill).output_as_string(indent=1), encoding="utf-8")


def _sections(parts: list[Part]) -> Iterator[str]:
    first_in: dict[str, str] = {}
    for part in parts:
        yield f"{'=' * 78}\n{part.name} {part.version}: {part.terms}\n{'=' * 78}"
        for file in part.texts:
            text = file.read_text(encoding="utf-8", errors="replace")
            yield f"{file.name}: as under {first_in[text]}, above." if text in first_in else text
            first_in.setdefault(text, part.name)


def _component(part: Part) -> Component:
    purl = PackageURL(part.origin, "debian" if part.origin == "deb" else None, part.name, part.version)
    licence = LicenseFactory().make_from_string(part.terms)
    return Component(name=part.name, version=part.version, purl=purl, licenses=[licence], bom_ref=str(purl))


@cache
def _wheel(name: str) -> Part:
    found, name = distribution(name), canonicalize_name(name)
    about = found.metadata.json
    classified = [each.rpartition(" :: ")[2] for each in about.get("classifier", ()) if each.startswith("License")]
    named = (about.get("license_expression"), about.get("license"), ", ".join(classified))
    terms = next((str(each) for each in named if each and "\n" not in each), _UNNAMED)
    own = [Path(str(file.locate())) for file in found.files or () if _is_licence(file.as_posix())]
    texts = (*own, *_LEFT_OUT_OF_WHEELS.get(name, [_APACHE] if "Apache" in terms and not own else []))
    if not texts:
        sys.exit(f"{name} comes with no licence text. Add one to installer/licences, and name it in notices.py.")
    return Part(name, found.version, "pypi", "LGPL-3.0-only" if texts[-2:] == _QT else terms, texts)


def _is_licence(file: str) -> bool:
    is_code = file.endswith((".py", ".pyc", ".pyi", ".h"))
    return bool(_LICENCE_FILE.search(file)) and not is_code and "Qt-Commercial" not in file


def _native(file: Path) -> Part:
    if _VISUAL_C.fullmatch(file.name):
        return Part("visual-c-runtime", "14", "generic", "Microsoft's terms for Distributable Code", ())
    if part := _conda_files().get(_key(file)):
        return part
    if sys.platform == "linux" and (part := _debian(file)):
        return part
    if file.resolve().is_relative_to(Path(sys.base_prefix).resolve()):
        return _python()
    sys.exit(f"{file} would be bundled, but is not from Python, a wheel or a system package. Take it off the path.")


def _python() -> Part:
    folders = (sysconfig.get_path("stdlib"), sys.base_prefix)
    texts = tuple(text for folder in folders for text in Path(folder).glob("LICENSE*.txt"))
    return Part("python", platform.python_version(), "generic", "PSF-2.0", texts)


@cache
def _conda_files() -> dict[str, Part]:
    owners: dict[str, Part] = {}
    for record in Path(sys.base_prefix).glob("conda-meta/*.json"):
        package = json.loads(record.read_bytes())
        texts = tuple(filter(Path.is_file, Path(package["extracted_package_dir"], "info/licenses").rglob("*")))
        part = Part(package["name"], package["version"], "conda", package["license"], texts)
        owners |= {_key(Path(sys.base_prefix, file)): part for file in package["files"] if part.name != "python"}
    return owners


def _debian(file: Path) -> Part | None:
    def query(*arguments: str) -> str:
        return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout

    name = query("--search", f"*{str(file.resolve()).removeprefix('/usr')}").partition(":")[0]
    if not name:
        return None
    release = query("--show", "--showformat=${Version}\n", name).split()[0]
    notice = Path("/usr/share/doc", name, "copyright")
    cited = [each for each in Path("/usr/share/common-licenses").iterdir() if bytes(each) in notice.read_bytes()]
    return Part(name, release, "deb", _UNNAMED, (notice, *sorted(cited)))


def _key(file: object) -> str:
    return os.path.normcase(os.path.normpath(str(file)))
