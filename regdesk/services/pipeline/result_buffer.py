"""Results that wait for the last file to be read, since a later row may amend a report or share its accession."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import fields, replace
from operator import attrgetter
from typing import Any

from regdesk.domain.prediction import Prediction
from regdesk.domain.report import Report
from regdesk.domain.result import Result, result_for_version
from regdesk.services.pipeline.reading import IncomingReport
from regdesk.storage.sqlite.spool import Spool

# Plain tuples are stored and read back several times faster than dataclasses.
_Packed = tuple[bytes, list[Any], dict[str, tuple[Any, ...]]]
_of_prediction = attrgetter(*(field.name for field in fields(Prediction)))
_REPORT_FIELDS = [field.name for field in fields(Report)]
_of_report = attrgetter(*_REPORT_FIELDS)
_TEXT, _EXTRA = map(_REPORT_FIELDS.index, ("text", "extra"))


class ResultBuffer:
    """Gives each report once, as its last version, in the place of its first.

    `shared_accessions` may still grow while reports are added. Text and other columns are kept only if asked for.
    """

    def __init__(
        self, model: str, shared_accessions: Collection[tuple[str, str]], text: bool, other_columns: bool
    ) -> None:
        self._model, self._shared = model, shared_accessions
        self._text, self._other_columns = text, other_columns
        self._firsts, self._amendments = Spool[_Packed](), Spool[_Packed]()
        self._amended: dict[bytes, list[int]] = {}
        self.patients: list[str] = []  # Of each report; empty where it names nobody.

    def __len__(self) -> int:
        return len(self._firsts)

    def add(self, incoming: IncomingReport, predictions: Mapping[str, Prediction]) -> None:
        report = incoming.report
        identity, details = report.identity, list(_of_report(report))
        details[_TEXT] = report.text if self._text else ""
        details[_EXTRA] = report.extra if self._other_columns else {}
        packed = (identity, details, {task: _of_prediction(prediction) for task, prediction in predictions.items()})
        if incoming.amended:
            self._amended.setdefault(identity, []).append(len(self._amendments))
            self._amendments.append(packed)
        else:
            self._firsts.append(packed)
            self.patients.append(report.patient)

    def __iter__(self) -> Iterator[Result]:
        return map(self._result, self._firsts)

    def by_patient(self) -> Iterable[list[Result]]:
        """In order of each one's first report. A report with no patient id stands alone, so that none is lost."""
        first: dict[str, int] = {}
        following = array("i", [0]) * len(self)  # The same patient's next report, if any. Lists would take far more.
        for at in reversed(range(len(self))):
            if patient := self.patients[at]:
                following[at], first[patient] = first.get(patient, 0), at
        for at, patient in enumerate(self.patients):
            if first.get(patient, at) == at:
                positions = [at]
                while later := following[positions[-1]]:
                    positions.append(later)
                yield [self._result(self._firsts[each]) for each in positions]

    def _result(self, first: _Packed) -> Result:
        result = self._unpack(first, None)
        for position in self._amended.get(first[0], ()):
            result = self._unpack(self._amendments[position], result)
        shared = (result.report.lab, result.report.report_id) in self._shared
        return replace(result, shared_accession=True) if shared else result

    def _unpack(self, packed: _Packed, earlier: Result | None) -> Result:
        _, details, predictions = packed
        unpacked = {task: Prediction(*prediction) for task, prediction in predictions.items()}
        return result_for_version(Report(*details), unpacked, self._model, earlier)
