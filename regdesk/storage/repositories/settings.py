"""The workspace's settings. Each is one JSON value under a name, which must never change."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import select

from regdesk.domain.activation import ActivationState, PreviousModel
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.storage.repositories.base import Repository
from regdesk.storage.schema import settings


class SettingsRepository(Repository):
    def tasks(self) -> list[Task]:
        """The tasks that every stored report has answers to."""
        return [Task(**stored) for stored in self._get("tasks", [])] or [TUMOR_GROUP, METASTASIS]

    def set_tasks(self, tasks: Sequence[Task]) -> None:
        self._set("tasks", [asdict(task) for task in tasks])

    def latest_model(self) -> str:
        """The version of the model that coded the latest report. Audits and thresholds are about this one."""
        return str(self._get("model", ""))

    def set_latest_model(self, version: str) -> None:
        self._set("model", version)

    def activation(self) -> ActivationState:
        stored = self._get("adoption", None)
        if not stored:
            return ActivationState()
        history = [PreviousModel(each["active"], each["latest"], each["questions"]) for each in stored["history"]]
        return ActivationState(stored["active"], history, stored["coming"], stored["going_back"])

    def set_activation(self, state: ActivationState) -> None:
        history = [{"active": each.active, "latest": each.latest, "questions": each.tasks} for each in state.history]
        incoming = {"coming": state.incoming, "going_back": state.rolling_back}
        self._set("adoption", {"active": state.active, "history": history, **incoming})

    def saved_thresholds(self) -> dict[str, dict[str, float]]:
        """By model version, then by task. Services ask `services.own_thresholds`, which adds inherited ones."""
        return dict(self._get("thresholds", {}))

    def set_thresholds(self, thresholds: Mapping[str, Mapping[str, float]]) -> None:
        self._set("thresholds", thresholds)

    def task_digests(self) -> dict[str, dict[str, str]]:
        """By model version, then by task: a digest that is equal for two models that answer the task alike."""
        return dict(self._get("judging", {}))

    def set_task_digests(self, digests: Mapping[str, Mapping[str, str]]) -> None:
        self._set("judging", digests)

    def equivalent_models(self, task: Task) -> list[str]:
        """The latest model, and any other that answers `task` exactly as it does, so that their audits count for it."""
        digests = {version: by_task.get(task.name) for version, by_task in self.task_digests().items()}
        latest = self.latest_model()
        wanted = digests.get(latest)
        return [version for version, digest in digests.items() if digest == wanted] if wanted else [latest]

    def audits_valid_after(self, task: Task) -> int:
        """A log entry. Samples from before it were drawn under a stricter threshold, and no longer count."""
        return int(self._get("audits_after", {}).get(task.name, 0))

    def set_audits_valid_after(self, task: Task, entry: int) -> None:
        self._set("audits_after", self._get("audits_after", {}) | {task.name: entry})

    def extra_headers(self) -> list[str]:
        """The names of the user's other columns, in the order that imports brought them."""
        return list(self._get("extra_headers", []))

    def add_extra_headers(self, headers: Iterable[str]) -> None:
        self._set("extra_headers", list(dict.fromkeys([*self.extra_headers(), *headers])))

    def exported_through(self) -> int:
        """The last log entry that an export of changes covered, or before the first one, an export of everything."""
        return int(self._get("changes_exported", self._get("all_exported", 0)))

    def set_exported_through(self, entry: int, changes_only: bool) -> None:
        """Each kind has its own mark, so that an export of everything takes no changes away from a nightly job."""
        self._set("changes_exported" if changes_only else "all_exported", entry)

    def last_exported_report(self) -> int:
        """The key of the last report that was there when results were last exported, or 0."""
        return int(self._get("last_exported_report", 0))

    def set_last_exported_report(self, report: int) -> None:
        self._set("last_exported_report", max(report, self.last_exported_report()))

    def restored_through(self) -> int | None:
        """The key of the last report that came from a backup, or None if the workspace was never restored."""
        key: int | None = self._get("restored_through", None)
        return key

    def set_restored_through(self, report: int) -> None:
        self._set("restored_through", report)

    def last_earlier_reading(self) -> int:
        """The key of the last version of any report that 0.3.0 or an earlier release stored, or 0."""
        return int(self._get("last_earlier_reading", 0))

    def last_version_of_unknown_file(self) -> int:
        """The key of the last version that was stored before the digests of imported files were kept, or 0."""
        return int(self._get("last_version_of_unknown_file", 0))

    def _get(self, name: str, default: Any) -> Any:
        value = self._db.scalar(select(settings.c.value).where(settings.c.name == name))
        return default if value is None else value

    def _set(self, name: str, value: Any) -> None:
        self._db.execute(self._dialect.upsert(settings), {"name": name, "value": value})
