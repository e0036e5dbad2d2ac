"""Results that wait for the last file to be read, since a later row may amend a report or share its accession."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields, replace
from operator import attrgetter
from typing import Any

from regdesk.domain.identity.linking import PatientIndex
from regdesk.domain.identity.person import Person
from regdesk.domain.prediction import Prediction
from regdesk.domain.report import Change, Report
from regdesk.domain.result import Result, result_for_version
from regdesk.inference.model import Model
from regdesk.services.pipeline.export_options import ExportOptions
from regdesk.services.pipeline.reading import IncomingReport
from regdesk.storage.sqlite.spool import Spool

# Plain tuples are stored and read back several times faster than dataclasses.
_Packed = tuple[list[Any], dict[str, tuple[Any, ...]]]
_of_prediction = attrgetter(*(field.name for field in fields(Prediction)))
_REPORT_FIELDS = [field.name for field in fields(Report)]
_of_report = attrgetter(*_REPORT_FIELDS)
_TEXT, _EXTRA = map(_REPORT_FIELDS.index, ("text", "extra"))


class ResultBuffer:
    """Gives each report once, as its current version, in the place of its first. It keeps what `options` ask for."""

    def __init__(self, model: Model, options: ExportOptions) -> None:
        self._model, self._options = model, options
        self._firsts, self._amendments = Spool[_Packed](), Spool[_Packed]()
        self._amended: dict[int, list[tuple[Change, int]]] = {}  # By a report's key, with positions in `_amendments`.
        self._people: list[Person] = []  # Of each report, if patients are wanted.
        self._shared: Collection[bytes] = ()
        self._patients: list[int] = []  # The key of each report's patient, or 0.
        self.index = PatientIndex()

    def __len__(self) -> int:
        return len(self._firsts)

    def add(self, incoming: IncomingReport, predictions: Mapping[str, Prediction]) -> None:
        report, details = incoming.report, list(_of_report(incoming.report))
        details[_TEXT] = report.text if self._options.text else ""
        details[_EXTRA] = report.extra if self._options.other_columns else {}
        packed = (details, {task: _of_prediction(prediction) for task, prediction in predictions.items()})
        if incoming.change is Change.NEW:
            self._firsts.append(packed)
        else:
            self._amended.setdefault(incoming.key, []).append((incoming.change, len(self._amendments)))
            self._amendments.append(packed)
        if (self._options.by_patient or self._options.names) and incoming.change is not Change.SUPERSEDED:
            self._people[incoming.key : incoming.key + 1] = [report.person]

    def finish(self, shared_accessions: Collection[bytes]) -> None:
        """Call it once all are added. It links them to their patients."""
        self._shared = shared_accessions
        self._patients = [self.index.link(person) if person.is_anybody else 0 for person in self._people]
        self._people = []

    def __iter__(self) -> Iterator[Result]:
        return (self._result(key, first) for key, first in enumerate(self._firsts))

    def count_patients(self) -> int:
        """As `by_patient` gives them."""
        return len(self.index.records) + self._patients.count(0)

    def by_patient(self) -> Iterator[list[Result]]:
        """In order of each one's first report. A report that names nobody stands alone, so that none is lost."""
        theirs = defaultdict(list)
        for key, patient in enumerate(self._patients):
            theirs[patient or key].append(key)  # The patients' keys are below zero.
        return ([self._result(key, self._firsts[key]) for key in keys] for keys in theirs.values())

    def _result(self, key: int, first: _Packed) -> Result:
        result = self._unpack(first, None, Change.NEW)
        for change, position in self._amended.get(key, ()):
            result = self._unpack(self._amendments[position], result, change)
        is_shared = bool(self._shared and result.report.accession) and result.report.accession_key in self._shared
        patient = self.index.records.get(self._patients[key]) if self._patients else None
        return replace(result, key=key + 1, shared_accession=is_shared, patient=patient)

    def _unpack(self, packed: _Packed, earlier: Result | None, change: Change) -> Result:
        details, predictions = packed
        unpacked = {task: Prediction(*prediction) for task, prediction in predictions.items()}
        return result_for_version(Report(*details), unpacked, self._model.version, earlier, change, self._model.tasks)
