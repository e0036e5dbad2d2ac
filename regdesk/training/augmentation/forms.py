"""Makes synoptic lists, forms with tick boxes and tables of nodes, each in a house style of its own."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.training.augmentation.diagnoses import Diagnosis
from regdesk.training.augmentation.phrases import PHRASES, draw_phrase
from regdesk.training.data.example import Example
from regdesk.training.data.written_reports import parse_marked_text

_ANSWERED_LINE = re.compile(r"[A-Za-z][^:\t\n\[(_]{3,40}[:\t] *\w[^\[_]{0,60}")
_MAY_DECIDE = re.compile(
    r"(?i)nod|meta|\bln|[nm][0-3x]|\b[py]*[nm]\b|stage|dukes|figo|hist|clin|prev|prior|op\b|adden|amend|dx|diag|oma|emia"
    r"|depos|spread|distant|sentinel|number|level|station|exam|posit|involved|\d/\d|\d of|resid|revis|correct|origin"
    r"|frozen|indic|specimen|site|tissue|operat|proced|malig|benign|cancer|result|comment|report|react|^\w{1,2}[.) ]"
)


def answered_lines(cancers: Iterable[Example]) -> dict[str, list[str]]:
    """By tumor group, the written reports' `question: answer` lines that decide nothing, such as a grade."""
    by_group = defaultdict(list)
    for report in cancers:
        for line in report.lines():
            if not any(line.marks) and _ANSWERED_LINE.fullmatch(text := line.text) and not _MAY_DECIDE.search(text):
                by_group[report.labels[TUMOR_GROUP.name]].append(text)
    return dict(by_group)


@dataclass(frozen=True)
class Form:
    """One lab's way to write questions and answers. Its methods give marked text, as `parse_marked_text` takes it."""

    rng: random.Random
    cancer: str
    separator: str
    ticks: Sequence[str]  # The ticked and the unticked box. Empty if answers are written out.
    tick_follows_option: bool
    between_options: str
    is_checklist: bool  # Whether a question has one box of its own, in place of a box each for yes and no.

    @classmethod
    def draw(cls, rng: random.Random, cancer: str = "tumor") -> "Form":
        ticks = draw_phrase(rng, "tick_pair").split("|") if rng.random() < 0.4 else ()
        between = rng.choice(("\n", "\n", "\n", " ", "   ", "   ", "\t"))
        is_checklist = bool(ticks) and rng.random() < 0.4
        return cls(rng, cancer, rng.choice(PHRASES["separator"]), ticks, rng.random() < 0.3, between, is_checklist)

    def phrase(self, kind: str) -> str:
        return draw_phrase(self.rng, kind, cancer=self.cancer)

    def choice(self, question: str, answer: str, others: Sequence[str], brackets: str = "") -> str:
        """A question with its `answer` written out, or ticked among the `others`. `brackets` is "[[]]" or "{{}}"."""
        opening, closing = _halves(brackets)
        if not self.ticks or not others:
            return f"{opening}{question}{self.separator}{answer}{closing}"
        options = [opening + self._option(answer, True) + closing, *(self._option(each, False) for each in others)]
        self.rng.shuffle(options)
        separator = self.separator.rstrip() + "\n" if self.between_options == "\n" else self.separator
        if len(answer.split()) < 3:  # A bare yes or no means nothing without its question.
            question = opening + question + closing
        return question + separator + self.between_options.join(options)

    def yes_no(self, question: str, is_yes: bool, brackets: str = "", plainly: bool = False) -> str:
        """`plainly` is for a question that "present" or "negative" would not answer."""
        if self.is_checklist and not plainly:
            return self._option(question, is_yes).join(_halves(brackets))
        if self.ticks:
            yes, no = ("Yes", "No") if plainly else self.phrase("yes_no_pair").split("|")
        else:
            yes, no = map(self.phrase, ("plain_yes", "plain_no") if plainly else ("yes", "no"))
        return self.choice(question, yes if is_yes else no, [no if is_yes else yes], brackets)

    def spread_lines(self, is_positive: bool) -> list[str]:
        """Lines on nodes and distant spread, of which one or more affirm metastasis if `is_positive`."""
        rng = self.rng
        is_distant = is_positive and rng.random() < 0.15
        in_nodes = is_positive and not is_distant
        brackets = "" if is_distant else "{{}}"
        lines = [self._node_lines(in_nodes, brackets) for _ in range(rng.choice((1, 1, 1, 2)))]
        if is_distant or rng.random() < 0.35:
            question = self.phrase("distant_question")
            if in_nodes:
                question = f"Distant {rng.choice(('metastasis', 'spread', 'metastases (pM)'))}"
            if not is_distant and rng.random() < 0.4:
                lines.append(self.choice(question, self.phrase("not_assessed"), ["Present"]))
            else:
                lines.append(self.yes_no(question, is_distant, "" if in_nodes else "{{}}"))
        if not in_nodes and rng.random() < 0.2:
            lines.append(self.choice(self.phrase("only_if_positive"), self.phrase("left_empty"), []))
        if rng.random() < 0.1:
            lines.append(self.phrase("legend"))
        return lines

    def _option(self, text: str, is_ticked: bool) -> str:
        box = self.ticks[not is_ticked]
        return f"{text} {box.rstrip(':')}" if self.tick_follows_option else f"{box} {text}"

    def _node_lines(self, is_positive: bool, brackets: str) -> str:
        rng, kind = self.rng, self.rng.random()
        if kind < 0.35:
            return self.yes_no(self.phrase("node_question"), is_positive, brackets)
        if kind < 0.43:
            return self.yes_no(self.phrase("all_clear_question"), not is_positive, brackets, plainly=True)
        if kind < 0.67:
            prefix, unknown = rng.choice((("status", "not_assessed"), ("stage", "stage_unknown")))
            options = [self.phrase(each) for each in (f"{prefix}_positive", f"{prefix}_negative", unknown)]
            answer = options.pop(0 if is_positive else rng.choice((1, 1, 1, 2)))
            return self.choice(self.phrase(f"{prefix}_question"), answer, options[: rng.choice((1, 2))], brackets)
        if kind < 0.84:
            examined = rng.randint(1, 30)
            involved = (
                str(rng.randint(1, min(examined, 9))) if is_positive else rng.choice(("0", "0", "0", "None", "Nil"))
            )
            counts = [
                self.choice(self.phrase("examined_count"), str(examined), []),
                self.choice(self.phrase("involved_count"), involved, [], brackets),
            ]
            return "\n".join(rng.sample(counts, 2))
        return self._node_table(is_positive, brackets)

    def _node_table(self, is_positive: bool, brackets: str) -> str:
        rng, between = self.rng, self.rng.choice(PHRASES["cell_separator"])
        columns = rng.choice(
            [["examined", "involved"]] * 4
            + [["involved", "clear"], ["examined", "answer"], ["answer"], ["examined", "involved", "clear"]]
        )
        columns = ["station", *rng.sample(columns, len(columns))]
        yes, no = self.phrase("yes_no_pair").split("|")
        count = rng.randint(1, 6)
        positive_rows = {rng.randrange(count) for _ in range(rng.choice((1, 1, 2)))} if is_positive else set()
        lines = [between.join(self.phrase(f"{column}_column") for column in columns)]
        for row in range(count):
            examined = rng.randint(1, 12)
            involved = rng.randint(1, min(examined, 4)) if row in positive_rows else 0
            cells = {"station": self.phrase("station"), "answer": yes if involved else no}
            cells |= {"examined": str(examined), "involved": str(involved), "clear": str(examined - involved)}
            line = between.join(cells[column] for column in columns)
            lines.append(f"{{{{ {line} }}}}" if brackets and (involved or not is_positive) else line)
        return "\n".join(lines)


def _halves(brackets: str) -> tuple[str, str]:
    return (f"{brackets[:2]} ", f" {brackets[2:]}") if brackets else ("", "")


def add_synoptic_list(
    report: Example, is_positive: bool, other_lines: Mapping[str, Sequence[str]], rng: random.Random
) -> Example:
    """Adds, to a `report` that is silent on metastasis, a list that answers it. `other_lines` is `answered_lines`."""
    form, group = Form.draw(rng), report.labels[TUMOR_GROUP.name]
    lines = [form.yes_no(form.phrase("harmless_question"), rng.random() < 0.5) for _ in range(rng.randint(0, 5))]
    if group in other_lines:
        lines += rng.choices(other_lines[group], k=rng.choice((0, 0, 2, 4, 8, 16)))
    rng.shuffle(lines)
    position = rng.randint(0, len(lines))
    lines[position:position] = form.spread_lines(is_positive)
    listed = parse_marked_text("\n".join([form.phrase("form_heading"), *lines]), group)
    return Example.stack(
        [report, listed], {**report.labels, METASTASIS.name: "positive" if is_positive else "negative"}
    )


def diagnosis_form(diagnosis: Diagnosis, others: Sequence[Diagnosis], rng: random.Random) -> Example:
    """A form whose answer or tick alone says whether there is cancer, and which. `others` give the unchosen options."""
    form, is_cancer = Form.draw(rng, diagnosis.cancer), rng.random() < 0.55
    other_names = [each.cancer for each in others if each.cancer.lower() != diagnosis.cancer.lower()]
    if rng.random() < 0.5:
        lines = [form.yes_no(diagnosis.cancer, is_cancer, "[[]]"), *(form.yes_no(name, False) for name in other_names)]
        if rng.random() < 0.3:
            lines.append(form.yes_no(form.phrase("malignancy_question"), is_cancer))
    else:
        options = [diagnosis.cancer, form.phrase("benign_finding"), *other_names]
        answer = options.pop(0 if is_cancer else 1)
        lines = [form.choice(form.phrase("type_question"), answer, options, "[[]]")]
    for _ in range(rng.randint(0, 3)):
        if rng.random() < 0.5:
            lines.append(form.yes_no(form.phrase("benign_question"), rng.random() < 0.5))
        else:
            lines.append(form.yes_no(form.phrase("harmless_question"), is_cancer and rng.random() < 0.4))
    rng.shuffle(lines)
    specimen = form.choice(form.phrase("specimen_question"), diagnosis.specimen.rstrip(":- "), [])
    heading = specimen if rng.random() < 0.6 else diagnosis.specimen
    return parse_marked_text("\n".join([heading, *lines]), diagnosis.group if is_cancer else "NONE")
