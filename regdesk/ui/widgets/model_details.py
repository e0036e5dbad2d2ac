"""What is known of one model: its results, the reports that explain each code, and its latest check."""

from PySide6.QtWidgets import QStackedLayout, QTabWidget

from regdesk.domain.exhibit import Exhibit
from regdesk.domain.provenance import Support
from regdesk.domain.study import Findings
from regdesk.operations import models
from regdesk.operations.checking import Checked
from regdesk.operations.models import Kept
from regdesk.store.workspace import Workspace
from regdesk.ui.desk import Desk
from regdesk.ui.jobs import Lane
from regdesk.ui.widgets.basics import button, frame
from regdesk.ui.widgets.exhibits import ExhibitsView
from regdesk.ui.widgets.findings import Sentences, load_plots, save_findings
from regdesk.ui.widgets.provenance_list import ProvenanceList
from regdesk.ui.widgets.signs import Empty

_NOTHING = Findings([], [])
_EXPLAINED, _CHECK = 1, 2  # Tabs.
_CHECK_IT = "Check it against labelled reports before using it."
_TEACH = "Teach a new model from your registry's coded tumors, or check this one against labelled reports."


class ModelDetails(QTabWidget):
    """Its `summary` and `saving` follow the tab, and are laid out by its owner."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._kept: Kept | None = None  # With `_findings`, once they are loaded.
        self._findings = _NOTHING
        self._checked: Checked | None = None
        self.summary, self.saving = Sentences("Summary"), button("&Save results…", self._save)
        self.exhibits, self.explained, self.check = ExhibitsView(), ProvenanceList(desk), ExhibitsView()
        self._unmeasured, self._results = Empty("quality", "Not measured on your reports", ""), QStackedLayout()
        results = frame(self._results)  # First, or the stack would show its first widget as a window.
        self._results.addWidget(self.exhibits)
        self._results.addWidget(self._unmeasured)
        self.tabBar().setAccessibleName("About this model")
        parts = (results, self.explained, self.check)
        for part, title in zip(parts, ("Results", "Reports that explain each code", "Latest check"), strict=True):
            self.addTab(part, title)
        self.currentChanged.connect(self._follow_tab)
        desk.emptied.connect(self._forget)
        self._forget()

    def show_model(self, kept: Kept) -> None:
        def read(workspace: Workspace) -> tuple[Findings, dict[Support, int]]:
            findings = models.findings_of(workspace, kept.version)
            if findings.exhibits:
                load_plots()
            return findings, models.provenance_counts(workspace, kept.version)

        self._desk.ask(Lane.LISTS, self, read, lambda found: self._show(kept, *found))

    def show_check(self, checked: Checked) -> None:
        self._checked = checked
        self.check.show_exhibits(checked.findings.exhibits)
        self.setTabVisible(_CHECK, True)
        self.setCurrentIndex(_CHECK)
        self._follow_tab()

    def comparison(self, kept: Kept, active: Kept) -> Exhibit | None:
        """Only one that is between these two."""
        if self._checked and list(self._checked.versions) == [kept.version, active.version]:
            return self._checked.findings.exhibits[0]
        loaded = self._kept and self._kept.version == kept.version and self._findings.exhibits
        return self._findings.exhibits[0] if loaded and kept.training.get("from") == active.version else None

    def focus_search(self) -> None:
        if self.isTabVisible(_EXPLAINED):
            self.setCurrentIndex(_EXPLAINED)
            self.explained.focus_search()

    def _forget(self) -> None:
        self._checked = None
        self.explained.forget()
        self._show(None, _NOTHING, {})

    def _show(self, kept: Kept | None, findings: Findings, counts: dict[Support, int]) -> None:
        self._kept, self._findings = kept, findings
        self.exhibits.show_exhibits(findings.exhibits)
        self._results.setCurrentIndex(int(bool(kept) and not findings.exhibits))
        self._unmeasured.advice.setText(_TEACH if kept and kept.starter else _CHECK_IT)
        checked = bool(kept and self._checked and kept.version == self._checked.versions[0])
        for tab, shown in ((_CHECK, checked), (_EXPLAINED, any(counts.values()))):
            if not shown and self.currentIndex() == tab:
                self.setCurrentIndex(0)
            self.setTabVisible(tab, shown)
        if kept and any(counts.values()):
            self.explained.show_model(kept.version, counts)
        self._follow_tab()

    def _on_show(self) -> Checked:
        return self._checked if self._checked and self.currentIndex() == _CHECK else Checked([], self._findings, [])

    def _follow_tab(self) -> None:
        findings = self._on_show().findings
        self.summary.show_lines(findings.summary or (_about(self._kept) if self._kept else []))
        self.saving.setEnabled(bool(findings.exhibits))

    def _save(self) -> None:
        save_findings(self, self._desk, self._on_show().findings, self._on_show().listings)


def _about(kept: Kept) -> list[str]:
    answers = ", ".join(f"{task.title.lower()} ({len(task.classes):,} classes)" for task in kept.tasks)
    origin = "comes with regdesk, and has seen none of your reports" if kept.starter else "was imported"
    return [f"This model {origin}.", f"It answers: {answers}."]
