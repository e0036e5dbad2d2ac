"""The registry's tumors from NAACCR XML: plain, gzipped or zipped."""

from collections.abc import Iterator
from pathlib import Path

from regdesk.domain.dates import read_date
from regdesk.domain.messages import FileProblem
from regdesk.domain.registry.grouping import Grouping
from regdesk.domain.registry.tumor import ReportField, Tumor, TumorFile, code_tumor, is_icd_o_4
from regdesk.intake.failures import UnreadableFileError
from regdesk.intake.formats.archives import Element, Gunzipped, Readable, open_zip, xml_events

# The ids that tumors can be joined to reports on: the report's field, and the NAACCR items that hold it.
_KEYS = {
    "pathReportNumber": (ReportField.REPORT_ID, [f"pathReportNumber{number}" for number in range(1, 6)]),
    "medicalRecordNumber": (ReportField.PATIENT_ID, ["medicalRecordNumber"]),
    "patientIdNumber": (ReportField.PATIENT_ID, ["patientIdNumber"]),
}
# Nothing else is kept: not names or Social Security numbers, and not the registrar's text, which gives labels away.
_EXTRA = ("laterality", "sequenceNumberCentral")


def read_naaccr(path: Path, grouping: Grouping) -> TumorFile:
    """Reads every patient's tumors, and gives each the group that `grouping` has for its codes."""
    tumors, patients = [], 0
    for stream in _documents(path):
        for _, patient in xml_events(path, stream, "Patient"):
            patients += 1
            shared = _items(patient)
            for number, tumor in enumerate(patient.iterchildren("{*}Tumor"), 1):
                items = shared | _items(tumor)
                if is_icd_o_4(items.get("histologicTypeIcdO3", ""), items.get("behaviorCodeIcdO3", "")):
                    raise UnreadableFileError(path, FileProblem.ICD_O_4())
                tumors.append(_tumor(items, f"patient {patients}, tumor {number}", grouping))
    if not patients:
        raise UnreadableFileError(path, FileProblem.NO_NAACCR_PATIENTS())
    keys = {name: (field,) for name, (field, _) in _KEYS.items() if any(tumor.keys[name] for tumor in tumors)}
    return TumorFile(path.name, keys, tumors, [])


def _documents(path: Path) -> Iterator[Readable]:
    """Gives each XML document in the file as a stream of bytes."""
    with path.open("rb") as file:
        magic = file.read(2)
        file.seek(0)
        if magic != b"PK":
            yield Gunzipped(path, file) if magic == b"\x1f\x8b" else file
            return
    with open_zip(path) as archive:
        for name in archive.namelist():
            if name.lower().endswith(".xml") and not name.startswith("__MACOSX"):
                with archive.open(name) as member:
                    yield member


def _items(parent: Element) -> dict[str, str]:
    return {item.get("naaccrId"): (item.text or "").strip() for item in parent.iterchildren("{*}Item")}


def _tumor(items: dict[str, str], place: str, grouping: Grouping) -> Tumor:
    codes = (items.get(name, "") for name in ("primarySite", "histologicTypeIcdO3", "behaviorCodeIcdO3"))
    coding = code_tumor(grouping, *codes)
    diagnosed, _ = read_date(items.get("dateOfDiagnosis", ""))
    keys = {key: tuple(items[name] for name in names if items.get(name)) for key, (_, names) in _KEYS.items()}
    extra = {name: items[name] for name in _EXTRA if name in items}
    return Tumor(keys, coding.group, coding.site, coding.morphology, diagnosed, extra, place, coding.problem)
