"""Stores the reports of one import, a transaction at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from regdesk.domain.messages import FileProblem
from regdesk.domain.report import KEY_BYTES, Change
from regdesk.domain.result import Result, result_for_version
from regdesk.domain.versions.matching import OTHERS_PER_ACCESSION
from regdesk.domain.versions.placing import Placement
from regdesk.domain.wording import counted
from regdesk.inference.model import Model, ModelOutput
from regdesk.intake.account import ReadAccount
from regdesk.services.own_thresholds import own_thresholds, with_own_thresholds
from regdesk.services.patients.erased import ErasedBefore
from regdesk.services.pipeline.placing import ReadReport, ReportPlacer
from regdesk.services.version_changes import follow_new_versions
from regdesk.storage.repositories import Repositories

# The model's output is missing for a report that looked like a duplicate when it was read.
CodedReport = tuple[ReadReport, ModelOutput | None]
_Placed = tuple[Placement, ModelOutput | None]


class ReportStorer:
    """Others may have imported, erased or activated since a report was read, so it is here that it is placed."""

    def __init__(self, import_key: int, model: Model, account: ReadAccount, erased: ErasedBefore) -> None:
        self._import_key, self._model, self._account, self._erased = import_key, model, account, erased
        self.placer = ReportPlacer(account)
        self._shared = Counter[bytes]()  # How often each accession has ended a run by coming for another patient.

    def store(self, store: Repositories, batch: Sequence[CodedReport]) -> None:
        self._erased.load(store)
        for run in self._runs(batch):
            self._store_placed(store, self._place(store, run))

    def _runs(self, batch: Sequence[CodedReport]) -> Iterator[Sequence[CodedReport]]:
        """No report comes twice in a run, so each version is stored before the next is compared with it."""
        start, seen = 0, set[bytes]()
        for at, (read, _) in enumerate(batch):
            identity = read.report.identity
            accession = identity[:KEY_BYTES]
            # An accession that many patients have shows no link between them, and must not make every run tiny.
            if identity in seen or (accession in seen and self._shared[accession] <= OTHERS_PER_ACCESSION):
                self._shared[accession] += identity not in seen
                yield batch[start:at]
                start, seen = at, set()
            seen |= {identity, accession}
        yield batch[start:]

    def _place(self, store: Repositories, run: Sequence[CodedReport]) -> list[_Placed]:
        """Gives those that change something, each with the model's output if it is of the text to store."""
        placed, repeated, taken = [], [], set[int]()
        for (read, output), known in zip(run, store.versions.candidates([each.report for each, _ in run]), strict=True):
            placement = self.placer.place(read, [each for each in known if each.key not in taken])
            if placement.change in (Change.NEW, Change.SUPERSEDED) and self._erased.keeps_out(store, read.report):
                self.placer.reject(read, FileProblem.ERASED_BEFORE())
                continue
            self.placer.count(read, placement)
            if placement.change in (Change.DUPLICATE, Change.COMPLETED) and placement.version.key:
                repeated.append(placement.version.key)
            if placement.change.alters_report:
                report = placement.version.report
                is_same_text = report is read.report or report.text_for_model == read.report.text_for_model
                placed.append((placement, output if is_same_text else None))
                taken |= {placement.known.key} if placement.known else set()
        store.imports.add_repeats(self._import_key, repeated)
        return placed

    def _store_placed(self, store: Repositories, placed: Sequence[_Placed]) -> None:
        if not placed:
            return
        stored = sum(placement.change is not Change.COMPLETED for placement, _ in placed)
        summary = f"Import {self._import_key}: {counted(stored, 'report')} stored"
        summary += f", {len(placed) - stored:,} given details that they lacked" * (stored < len(placed))
        entry = store.log.record("imported", summary, model=self._model.version)

        new = [placement.version.report for placement, _ in placed if not placement.known]
        new_keys = iter(store.versions.add_reports(new, entry))
        by_key = {each.known.key if each.known else next(new_keys): (each, output) for each, output in placed}
        placements = {key: placement for key, (placement, _) in by_key.items()}
        results = self._results(store, by_key)
        versions = {key: each.version for key, each in placements.items() if each.change is not Change.COMPLETED}
        superseded = [key for key, each in placements.items() if each.change is Change.SUPERSEDED]
        store.versions.add(versions, self._import_key, superseded)
        completed = [each.version for each in placements.values() if each.change is Change.COMPLETED]
        store.versions.complete(completed, self._import_key)
        store.answers.save(results, entry)

        changed = {
            key: (each.known.current.report, each.version.report)
            for key, each in placements.items()
            if each.known and key not in superseded
        }
        follow_new_versions(store, changed, entry)
        store.patient_links.link(
            {key: each.version.report.person for key, each in placements.items() if not each.known}
        )
        accession_keys = {report.accession_key for report in new}
        self._account.shared_accessions |= store.reports.update_shared_accessions(accession_keys, entry)
        for result in (each for each in results if each.versions > 1 and each.key not in superseded):
            store.log.record("amended", f"Version {result.versions}.", result.key, self._model.version, result.reasons)
        for key in superseded:
            store.log.record("earlier version received", report=key)
        store.imports.count_stored(self._import_key, new=len(new), amended=stored - len(new))

    def _results(self, store: Repositories, by_key: Mapping[int, _Placed]) -> list[Result]:
        """The results of those that get a new version. It also stores the embeddings of the current ones."""
        model = self._model
        placements = {key: each for key, (each, _) in by_key.items() if each.change is not Change.COMPLETED}
        outputs = {key: output for key in placements if (output := by_key[key][1])}
        if unread := [key for key in placements if key not in outputs]:  # Such as a report with its addendum.
            outputs |= zip(
                unread, model.predict([placements[key].version.report.text_for_model for key in unread]), strict=True
            )
        amended = [key for key, placement in placements.items() if placement.known]
        earlier = {result.key: result for result in store.reports.load(amended)} if amended else {}
        if current := [key for key, placement in placements.items() if placement.change.becomes_current]:
            store.embeddings.delete([key for key in current if key in earlier])
            store.embeddings.save((key, outputs[key].embeddings) for key in current)
            store.settings.set_latest_model(model.version)
        thresholds, results = own_thresholds(store).get(model.version, {}), []
        for key, placement in placements.items():
            predictions = with_own_thresholds(outputs[key].predictions, model.tasks, thresholds)
            report, before = placement.version.report, earlier.get(key)
            results.append(
                replace(
                    result_for_version(report, predictions, model.version, before, placement.change, model.tasks),
                    key=key,
                )
            )
        return results
