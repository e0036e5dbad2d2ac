"""A workspace with a model that says what each text tells it to, so that no test depends on the starter's answers."""

from itertools import count

import numpy as np
from sqlalchemy import func, select

from regdesk.domain.errors import Cancelled
from regdesk.domain.filter import Filter
from regdesk.domain.messages import Reason
from regdesk.domain.prediction import Prediction
from regdesk.domain.progress import silent
from regdesk.domain.result import Status
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.inference.model import ModelOutput
from regdesk.intake.account import ReadAccount
from regdesk.intake.options import LayoutOptions
from regdesk.services.patients import merging
from regdesk.services.patients.lists import PatientFilter, find_patients, stream_patients
from regdesk.services.pipeline import importing
from regdesk.services.pipeline.reading import open_sources
from regdesk.services.review import browsing, decisions
from regdesk.storage.repositories.answers.rows import DERIVED_COLUMNS, derived_values
from regdesk.storage.schema import answers, imports, rejects, reports, versions
from tests.intake.files import write_csv, write_text

HEADERS = ["report_id", "patient_id", "collected", "text", "lab"]
PEOPLE_HEADERS = [*HEADERS, "Patient name", "DOB", "Sex"]
BREAST = "Right breast, core biopsy: invasive ductal carcinoma, grade 3."
BENIGN = "Gallbladder, cholecystectomy: chronic cholecystitis and cholelithiasis."


class ScriptedModel:
    """Reads a text's words: a code for each task, "unsure" (80% sure of the group) and "hedged" (forced review)."""

    def __init__(self, version="scripted-1", tasks=(TUMOR_GROUP, METASTASIS)):
        self.version, self.tasks = version, list(tasks)

    def predict(self, texts):
        return [
            ModelOutput({task.name: self._read(text, task) for task in self.tasks}, {"encoder": np.ones(4)})
            for text in texts
        ]

    def _read(self, text, task):
        words = text.split()
        code = next((word for word in words if word in task.classes), task.nothing_found)
        unsure, hedged = "unsure" in words and task.name == "tumor_group", "hedged" in words
        reason = Reason.HEDGED() if hedged else Reason.UNSURE() if unsure else None
        scores = [5.0 * (each == code) for each in task.classes]
        return Prediction(code, 0.8 if unsure else 0.992, reason, hedged, text[:200], 0, scores)


def row(report_id, text, patient="P1", collected="2025-01-31", lab=""):
    return [report_id, patient, collected, text, lab]


def person_row(report_id, patient, name, born="1957-07-06", sex="F", text="BR", lab="Bay", collected="2025-01-31"):
    return [*row(report_id, text, patient, collected, lab), name, born, sex]


def cancel_at(step):
    def progress(doing, fraction):
        if doing.startswith(step):
            raise Cancelled

    return progress


def hl7_message(
    accession,
    text,
    patient="P1",
    status="F",
    lab="Bay Lab",
    collected="20250131",
    issued="",
    who="",
    issuer="",
    section="33746-9",
):
    """`who` is PID-5 and what follows it, such as "Ash^Ida||19570706|F"."""
    return (
        f"MSH|^~\\&||{lab}|||20250201||ORU^R01|1|P|2.5.1\rPID|1||{patient}^^^{issuer}^MR{who and '||'}{who}\r"
        f"OBR|1||{accession}||||{collected}{'|' * 15}{issued}|||{status}\rOBX|1|TX|{section}||{text}||||||F\r"
    )


def reconciles(workspace):
    """Whether the imports' accounts add up to what the workspace holds."""
    with workspace.engine.connect() as db:
        stored = db.scalar(select(func.sum(imports.c.new + imports.c.amended - imports.c.erased))) or 0
        rejected = db.scalar(select(func.sum(imports.c.rejected))) or 0
        held = (db.scalar(select(func.count(versions.c.key))), db.scalar(select(func.sum(reports.c.versions))) or 0)
        return held == (stored, stored) and rejected == db.scalar(select(func.count(rejects.c.key)))


def _urgency(result):
    finds = [
        task.name in result.answers and result.answers[task.name].possible_codes != {task.nothing_found}
        for task in (METASTASIS, TUMOR_GROUP)
    ]
    return 2 if result.blind else finds.index(True) if any(finds) else 3


class ScriptedSession:
    """Does what the window does."""

    def __init__(self, workspace, folder):
        self.workspace, self.folder, self._numbers = workspace, folder, count(1)

    def take(self, *rows, model=None, progress=silent):
        path = write_csv(self.folder / f"week{next(self._numbers)}.csv", [HEADERS, *rows])
        return self.take_files(path, model=model, progress=progress)

    def take_people(self, *rows, **how):
        """Each row is `row`'s, followed by a name, a birth date and a sex."""
        path = self.folder / f"people{next(self._numbers)}.csv"
        return self.take_files(write_csv(path, [PEOPLE_HEADERS, *rows]), **how)

    def patients(self):
        """Each patient's accessions, as one sorted string, in order."""
        with self.workspace.reading() as store:
            found = stream_patients(store, PatientFilter())
            return sorted(" ".join(sorted(each.report.report_id for each in one.results)) for one in found)

    def doubts(self):
        return [(each.kind, each.first.key, each.second.key) for each in merging.doubt_page(self.workspace, None).rows]

    def take_hl7(self, *messages):
        return self.take_files(write_text(self.folder / f"feed{next(self._numbers)}.hl7", "".join(messages)))

    def take_files(self, *paths, model=None, progress=silent, readmit=False, **options):
        account = ReadAccount()
        sources = open_sources(paths, LayoutOptions(**options), account, to_store=True)
        return importing.import_reports(
            self.workspace, sources, model or ScriptedModel(), account, progress, readmit_erased=readmit
        )

    def listed(self, **wanted):
        page = browsing.report_page(self.workspace, Filter(**wanted), None)
        results = list(page.rows)
        while page.after is not None:
            page = browsing.report_page(self.workspace, Filter(**wanted), page.after)
            results += page.rows
        assert len(results) == browsing.count_reports(self.workspace, Filter(**wanted))
        return results

    def check_filters(self):
        """The columns that queries filter and sort by must follow from the answers."""
        with self.workspace.reading() as store:
            stored = store.reports.load(store.report_lists.keys(Filter()))
            tasks = {task.name: task for task in store.settings.tasks()}
        with self.workspace.engine.connect() as db:
            rows = db.execute(select(*answers.c["report", "task", *DERIVED_COLUMNS]))
            derived = {(row.report, row.task): row[2:] for row in rows}
            summaries = {row.key: row for row in db.execute(select(reports))}
            import_keys = dict(db.execute(select(*versions.c["key", "import_key"])).all())
        for result in stored:
            row, statuses = summaries[result.key], {answer.status for answer in result.answers.values()}
            assert (row.confirmed, row.corrected) == ("confirmed" in statuses, "corrected" in statuses)
            assert row.import_key == import_keys[row.version]
            for number, (task, answer) in enumerate(sorted(result.answers.items()), 1):
                assert derived[result.key, task] == derived_values(tasks[task], answer)
                assert f"\n{number}={'' if answer.blind else answer.likely}\n" in row.codes
        queue = sorted((each for each in stored if each.waiting), key=lambda each: (_urgency(each), each.key))
        assert self.listed(status=Status.REVIEW) == queue

    def ids(self, **wanted):
        return [result.report.report_id for result in self.listed(**wanted)]

    def result(self, report_id):
        (found,) = (each for each in self.listed() if each.report.report_id == report_id)
        return found

    def patient(self, patient_id):
        """The number of the one patient who has this id."""
        (record,) = find_patients(self.workspace, patient_id)
        return record.key

    def group(self, report_id):
        return self.result(report_id).answers["tumor_group"]

    def decide(self, report_id, group=None, metastasis=None, **others):
        codes = {task: code for task, code in (("tumor_group", group), ("metastasis", metastasis)) if code}
        return decisions.decide(self.workspace, self.result(report_id), codes | others)
