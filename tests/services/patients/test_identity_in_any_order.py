"""Imports, amendments, merges, splits, undos and erasures in any order, against a plain record of what was sent."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from sqlalchemy import select, text

from regdesk.domain.errors import UserError
from regdesk.services.imports.undoing import plan_undo, undo_import
from regdesk.services.patients import merging
from regdesk.services.patients.erasure import erase_patient, erase_report
from regdesk.storage.schema import decisions, patient_blocks, patients
from regdesk.storage.workspace import Workspace
from tests.support.session import ScriptedModel, ScriptedSession, hl7_message, reconciles

# Two people with one id, and one person with two.
PEOPLE = [("1", "Ash^Ida||19570706|F"), ("1", "Birch^Udo||19400113|M"), ("2", "Ash^Ida||19570706|F"), ("3", "")]
SENDINGS = st.tuples(
    st.sampled_from("ABCD"), st.sampled_from(PEOPLE), st.sampled_from(["whole", "whole", "addendum", "late", "again"])
)


@dataclass
class Sending:
    accession: str
    word: str  # No other sending has it.
    message: str
    imports: set = field(default_factory=set)  # Those that brought it, and are not undone.


class AnyOrder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.workspace = Workspace.create(Path(self.folder.name, "workspace"), throwaway=True)
        self.session, self.numbers = ScriptedSession(self.workspace, Path(self.folder.name)), count(1)
        self.sent, self.imports, self.decided, self.changes = [], [], {}, []

    def teardown(self):
        self.workspace.close()
        self.folder.cleanup()

    @initialize()
    def start(self):
        self.take([(name, person, "whole") for name, person in zip("ABCD", PEOPLE, strict=True)])

    @rule(wanted=st.lists(SENDINGS, min_size=1, max_size=3))
    def take(self, wanted):
        batch = [self._sending(*each) for each in wanted]
        done = self.session.take_files(self._feed(batch), readmit=True)
        assert (done.read, done.rejected) == (len(batch), 0)
        self.imports.append(done.key)
        for each in batch:
            each.imports.add(done.key)

    def _feed(self, batch):
        path = self.session.folder / f"{next(self.numbers)}.hl7"
        path.write_text("".join(each.message for each in batch))
        return path

    def _sending(self, accession, person, kind):
        if kind == "again" and (earlier := [each for each in self.sent if each.accession == accession]):
            return earlier[0]
        number = next(self.numbers)
        issued = f"{2020 if kind == 'late' else 2025}0201{number // 60 + 1:02}{number % 60:02}"
        section, word = "35265-8" if kind == "addendum" else "33746-9", f"w{number}x"
        message = hl7_message(accession, f"BR {word}", person[0], "C", issued=issued, who=person[1], section=section)
        self.sent.append(Sending(accession, word, message))
        return self.sent[-1]

    def _choose(self, data):
        return data.draw(st.sampled_from(sorted(self.session.listed(), key=lambda each: each.key)))

    def has_reports(self):
        return any(each.imports for each in self.sent)

    @precondition(has_reports)
    @rule(data=st.data(), code=st.sampled_from(["LU", "GI"]))
    def decide(self, data, code):
        result = self._choose(data)
        self.session.decide(name := result.report.report_id, code)
        self.decided[self.session.group(name).decision.key] = name

    @precondition(has_reports)
    @rule(data=st.data(), change=st.sampled_from([merging.merge, merging.keep_apart]))
    def merge_or_keep_apart(self, data, change):
        one, other = (self._choose(data).patient.key for _ in range(2))
        if one != other:
            self._change(lambda: change(self.workspace, one, other), data)

    @precondition(has_reports)
    @rule(data=st.data())
    def split(self, data):
        result = self._choose(data)
        if sum(each.patient == result.patient for each in self.session.listed()) > 1:
            self._change(lambda: merging.split(self.workspace, [result.key]), data)

    def _change(self, make, data):
        before = self.session.patients()
        entry = make()
        if data.draw(st.booleans()):
            self.changes.append(entry)
        else:
            merging.undo(self.workspace, entry)
            assert self.session.patients() == before

    @precondition(lambda self: self.changes)
    @rule(data=st.data())
    def undo_a_change(self, data):
        entry = data.draw(st.sampled_from(self.changes))
        try:
            merging.undo(self.workspace, entry)
            self.changes.remove(entry)
        except UserError:
            assert entry != self.changes[-1]

    @precondition(lambda self: self.imports)
    @rule(data=st.data())
    def undo_an_import(self, data):
        self.imports.remove(key := data.draw(st.sampled_from(self.imports)))
        plan = undo_import(self.workspace, plan_undo(self.workspace, key), ScriptedModel())
        for each in self.sent:
            each.imports.discard(key)
        gone = self.decided.keys() - self._stored_decisions()
        assert sorted(map(self.decided.pop, gone)) == sorted(each.report.report.report_id for each in plan.lost)

    @precondition(has_reports)
    @rule(data=st.data(), whole_patient=st.booleans())
    def erase(self, data, whole_patient):
        result = self._choose(data)
        gone = [each for each in self.session.listed() if each.patient == result.patient] if whole_patient else [result]
        erase_patient(self.workspace, result.patient.key) if whole_patient else erase_report(self.workspace, result.key)
        names = {each.report.report_id for each in gone}
        self.sent = [each for each in self.sent if each.accession not in names]
        self.decided = {key: name for key, name in self.decided.items() if name not in names}

    def _stored_decisions(self):
        with self.workspace.engine.connect() as db:
            return set(db.scalars(select(decisions.c.key)))

    @invariant()
    def nothing_is_lost_and_nothing_lingers(self):
        with self.workspace.reading() as store:
            results = store.reports.load([each.key for each in self.session.listed()], text=True)
        held = {
            (each.report.report_id, word)
            for each in results
            for word in f"{each.report.text} {each.earlier_text}".split()
        }
        assert {each for each in held if each[1].startswith("w")} == {
            (each.accession, each.word) for each in self.sent if each.imports
        }
        assert self._stored_decisions() == self.decided.keys()
        for result in results:
            theirs = [key for key, name in self.decided.items() if name == result.report.report_id]
            decision = result.answers["tumor_group"].decision
            assert (decision and decision.key) == max(theirs, default=None)
            assert set(result.patient.people) == {
                each.report.person for each in results if each.patient == result.patient
            }
        with self.workspace.engine.begin() as db:
            in_use = {each.patient.key for each in results}
            assert (
                set(db.scalars(select(patients.c.key))) == set(db.scalars(select(patient_blocks.c.patient))) == in_use
            )
            db.execute(text("INSERT INTO search(search, rank) VALUES ('integrity-check', 1)"))
        assert {key for _, *pair in self.session.doubts() for key in pair} <= in_use
        assert reconciles(self.workspace)


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(
    max_examples=15, stateful_step_count=20, deadline=None, derandomize=True, database=None
)
