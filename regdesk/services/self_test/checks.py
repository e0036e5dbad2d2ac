"""The self-test's checks that need neither Qt nor torch.

Each gets the test's scratch folder, and a way to say why its process is about to end. Each imports for itself, so
that a broken library fails only the checks that need it.
"""

import csv
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from regdesk.domain.errors import UserError
from regdesk.domain.progress import silent
from regdesk.services.self_test.runner import ABSENT, CheckFailedError, CheckResult, require

if TYPE_CHECKING:
    from regdesk.storage.workspace import Workspace

ExitMessage = Callable[[str], None]
_LIBRARIES = (
    "alembic charset_normalizer filelock hl7 lxml.etree msgspec numpy openpyxl pandas pdfplumber psutil sqlalchemy "
    "tokenizers xlrd xlsxwriter"
)
_PASSPHRASE, _PATIENT = "made-up passphrase", "SELF-TEST-PATIENT"
_KNOWN = {
    "Left breast, core biopsy: Invasive ductal carcinoma, Nottingham grade 2.": ("BR", "negative"),
    "Sigmoid colon, resection: Adenocarcinoma. Metastatic carcinoma in 4 of 15 lymph nodes.": ("GI", "positive"),
    "Prostate, needle cores: Acinar adenocarcinoma, Gleason score 3+4=7.": ("GU", "negative"),
    "Lung, left upper lobe, biopsy: Invasive squamous cell carcinoma.": ("LU", "negative"),
    "Skin, right calf, excision: Invasive melanoma, Breslow thickness 1.2 mm.": ("ME", "negative"),
    "Gallbladder, cholecystectomy: Chronic cholecystitis. No evidence of carcinoma.": ("NONE", "negative"),
}
_DOUBTFUL = "Thyroid, right lobe, fine needle aspiration: Suspicious for papillary thyroid carcinoma."
_TASKS = ("tumor_group", "metastasis")


def libraries(folder: Path, exit_message: ExitMessage) -> CheckResult:
    """Some load only for one kind of file, so a missing one would otherwise show months later."""
    import pypdfium2
    import striprtf.striprtf  # noqa: F401 (it has no version to show)

    versions = {name.partition(".")[0]: str(import_module(name).__version__) for name in _LIBRARIES.split()}
    versions["PDFium"] = str(pypdfium2.PDFIUM_INFO.build)
    return CheckResult("The libraries that read and write files load.", versions)


def model(folder: Path, exit_message: ExitMessage) -> CheckResult:
    from regdesk.inference.model import starter_model

    starter = starter_model()  # It refuses a file whose hash differs.
    for name in starter.manifest.encoders:  # Plain reports never reach the second reader.
        starter.networks.encoder(name)
    *plain, doubtful = (output.predictions for output in starter.predict([*_KNOWN, _DOUBTFUL]))
    for (text, known), predictions in zip(_KNOWN.items(), plain, strict=True):
        given = tuple(predictions[task].suggested for task in _TASKS)
        require(given == known, f'It answers {"/".join(given)}, not {"/".join(known)}, for "{text}"')
    require(not doubtful["tumor_group"].answer, "It codes a doubtful report that must go to review.")
    return CheckResult(
        f"The {len(starter.manifest.files)} files match their SHA-256. {len(plain)} reports get their known answers, "
        "and a doubtful one goes to review.",
        {"model": starter.version, "onnxruntime": import_module("onnxruntime").__version__},
    )


def workspace(folder: Path, exit_message: ExitMessage) -> CheckResult:
    from regdesk.services.review.browsing import overview
    from regdesk.storage.keys import Credentials, Secret
    from regdesk.storage.sqlite.database import cipher_version
    from regdesk.storage.workspace import Workspace

    def require_no_clear_text() -> None:
        signs = (_PATIENT.encode(), b"holecystitis", b"SQLite format", _PASSPHRASE.encode())
        for file in place.rglob("*"):
            if file.is_file() and not file.name.endswith(("lock", "-shm")):  # Windows refuses to read what is locked.
                content = file.read_bytes()
                require(not any(sign in content for sign in signs), f"{file.name} holds clear text.")

    place = folder / "workspace"
    with Workspace.create(place, _PASSPHRASE) as opened:  # With a passphrase, nothing goes into the keyring.
        _import_known(opened, folder)
        require_no_clear_text()
    require_no_clear_text()
    try:
        Workspace(place, Secret.new()).close()
    except UserError:
        pass
    else:
        raise CheckFailedError("A wrong key opens it.")
    with Workspace.open(place, Credentials(_PASSPHRASE)) as opened:
        require(overview(opened).reports == len(_KNOWN), "Reports are missing after it is opened again.")
    detail = "Written, closed and opened again. A wrong key is refused. Its files hold no clear text."
    return CheckResult(detail, {"SQLCipher": cipher_version()})


def export(folder: Path, exit_message: ExitMessage) -> CheckResult:
    import openpyxl

    from regdesk.domain.filter import Filter
    from regdesk.services.exports import export_results
    from regdesk.services.pipeline.export_options import ExportOptions
    from regdesk.storage.workspace import Workspace

    workbook, text_file = folder / "résultats.xlsx", folder / "résultats.csv"
    with Workspace.create(folder / "exported", throwaway=True) as opened:
        _import_known(opened, folder)
        for path in (workbook, text_file):
            export_results(opened, path, Filter(), ExportOptions(), silent)
    with text_file.open(encoding="utf-8-sig", newline="") as file:
        tables = {"CSV": list(csv.reader(file)), "Excel": list(openpyxl.load_workbook(workbook)["Results"].values)}
    expected = [(f"S-{number}", *known) for number, known in enumerate(_KNOWN.values())]
    for kind, (headers, *rows) in tables.items():
        columns = [headers.index(name) for name in ("report_id", *(f"{task}_suggested" for task in _TASKS))]
        require([tuple(row[at] for at in columns) for row in rows] == expected, f"The {kind} file holds other results.")
    return CheckResult(f"An Excel and a CSV file of {len(expected)} reports read back with the known answers.")


def keyring(folder: Path, exit_message: ExitMessage) -> CheckResult:
    """Only asks which one there is: reading or writing could prompt the user, or leave something behind."""
    from keyring import get_keyring

    try:
        found = get_keyring()
        if found.priority > 0:
            return CheckResult(f"Workspace keys go to {found.name}.")
    except Exception:  # Backends raise their systems' own errors.
        pass
    return CheckResult("None for this account, so a workspace needs a passphrase.", state=ABSENT)


def _import_known(opened: "Workspace", folder: Path) -> None:
    from regdesk.inference.model import starter_model
    from regdesk.intake.account import ReadAccount
    from regdesk.intake.options import LayoutOptions
    from regdesk.services.pipeline.importing import import_reports
    from regdesk.services.pipeline.reading import open_sources

    path, account = folder / "reports.csv", ReadAccount()
    with path.open("w", encoding="utf-8", newline="") as file:
        # Names that are alike, so that the library which compares them is loaded too.
        rows = [
            (f"S-{at}", f"{_PATIENT}-{at}", f"Self, Test{'s' * at}", "1950", text) for at, text in enumerate(_KNOWN)
        ]
        csv.writer(file).writerows([("report_id", "patient_id", "name", "born", "text"), *rows])
    import_reports(opened, open_sources([path], LayoutOptions(), account), starter_model(), account, silent)
