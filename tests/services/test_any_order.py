"""Imports, amendments, decisions, undos, audits and thresholds in any order, against a plain record of them."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from regdesk.domain.errors import UserError
from regdesk.domain.filter import Filter
from regdesk.domain.progress import silent
from regdesk.domain.task import TUMOR_GROUP
from regdesk.services import exports
from regdesk.services.audit import sampling, thresholds
from regdesk.services.pipeline.export_options import ExportOptions
from regdesk.services.review import decisions
from regdesk.storage.workspace import Workspace
from tests.support.session import ScriptedSession, reconciles, row

GROUPS = st.sampled_from(["BR", "LU", "NONE"])
NAMES = st.sampled_from("ABC")
TEXTS = st.tuples(GROUPS, st.sampled_from(["", "signed", "unsure", "hedged"]))


@dataclass
class Known:
    texts: list = field(default_factory=list)
    decisions: list = field(default_factory=list)  # Each is its action, its code, and the version that was read.


class AnyOrder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.workspace = Workspace.create(Path(self.folder.name, "workspace"), throwaway=True)
        self.session = ScriptedSession(self.workspace, Path(self.folder.name))
        self.blanks = count(1)
        self.known, self.threshold, self.downstream = {}, 0.9, {}

    def teardown(self):
        self.workspace.close()
        self.folder.cleanup()

    @initialize(texts=st.lists(TEXTS, min_size=3, max_size=3))
    def start(self, texts):
        self.take(list(zip("ABC", texts, strict=True)))

    @rule(rows=st.lists(st.tuples(NAMES, TEXTS), min_size=1, max_size=3))
    def take(self, rows):
        sent = []
        for name, text in rows:
            texts = self.known.setdefault(name, Known()).texts
            if text not in texts[:-1] or text == texts[-1]:  # An earlier wording has a rule of its own.
                sent.append(row(name, " ".join(text)))
                texts += [text] * (text not in texts)
        if sent:
            self.session.take(*sent)

    @rule(name=NAMES)
    def send_the_first_wording_again(self, name):
        texts = self.known[name].texts
        self.session.take(row(name, " ".join(texts[0])), [""] * next(self.blanks))  # So that the file is a new one.
        texts += [texts[0]] * (texts[0] != texts[-1])

    @rule(name=NAMES, code=GROUPS)
    def decide(self, name, code):
        self.known[name].decisions.append((self.session.decide(name, code), code, len(self.known[name].texts)))

    @precondition(lambda self: any(known.decisions for known in self.known.values()))
    @rule(data=st.data())
    def undo(self, data):
        known = self.known[data.draw(st.sampled_from([name for name, each in self.known.items() if each.decisions]))]
        action, _, version = known.decisions[-1]
        if version == len(known.texts):
            decisions.undo(self.workspace, action)
            known.decisions.pop()
        else:
            with pytest.raises(UserError):
                decisions.undo(self.workspace, action)

    @rule()
    def audit(self):
        sampling.draw_sample(self.workspace, 3)  # All of them, so that no chance is outside Hypothesis's control.

    @rule(threshold=st.sampled_from([0.7, 0.9, 0.995]))
    def set_threshold(self, threshold):
        thresholds.apply_threshold(self.workspace, TUMOR_GROUP, threshold, silent)
        self.threshold = threshold

    @rule()
    def export_changes(self):
        self.downstream |= {each.key: each for each in self.session.listed(changed_only=True)}
        exports.export_results(
            self.workspace, self.session.folder / "o.csv", Filter(changed_only=True), ExportOptions(), silent
        )
        assert self.downstream == {each.key: each for each in self.session.listed()}

    @invariant()
    def every_answer_is_justified(self):
        results = self.session.listed()
        for result in results:
            known, answer = self.known[result.report.report_id], result.answers["tumor_group"]
            assert result.versions == len(known.texts)
            if known.decisions:
                _, code, version = known.decisions[-1]
                unseen = known.texts[version:]
                assert answer.decision.code == code
                assert answer.code in (("", code) if unseen else (code,))
                assert not (answer.code and any(group != code or how == "hedged" for group, how in unseen))
            else:
                assert answer.decision is None
                group, how = known.texts[-1]
                needed = (1 + self.threshold) / 2 if group == "NONE" else self.threshold
                sure = (0.8 if how == "unsure" else 0.992) >= needed
                agreed = all(each == group and worded != "hedged" for each, worded in known.texts)
                assert answer.code in (("", group) if sure and agreed else ("",))
                if sure and len(known.texts) == 1 and agreed and not answer.blind:
                    assert answer.code == group
        self.session.check_filters()
        assert reconciles(self.workspace)


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(
    max_examples=25, stateful_step_count=20, deadline=None, derandomize=True, database=None
)
