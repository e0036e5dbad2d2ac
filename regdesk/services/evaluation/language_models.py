"""Sets a local language model, asked with no examples, beside the other models."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import EvaluationProblem, Reason
from regdesk.domain.prediction import Prediction
from regdesk.domain.progress import Monitor, Progress, silent
from regdesk.domain.task import METASTASIS, UNDETERMINED
from regdesk.domain.wording import counted
from regdesk.evaluation.labeled_predictions import LabeledPrediction, ModelPredictions
from regdesk.evaluation.language_model import ANSWERS, POSITIVE, UNPARSEABLE, LanguageModelAnswers, LanguageModelRequest
from regdesk.evaluation.model_tables import figures
from regdesk.evaluation.result_table import Plot, ResultTable, Series, Value
from regdesk.services.evaluation.labeled_reports import TaskEvaluation
from regdesk.services.training.launcher import in_child

_REASONS = {UNDETERMINED: Reason.LANGUAGE_MODEL_UNDECIDED(), UNPARSEABLE: Reason.LANGUAGE_MODEL_UNCLEAR()}
_NOTE = (
    "What each model said. Recall is the share of reports with metastasis that it called positive. Precision is the "
    "share of those it called positive that have metastasis, leaving out reports labelled undetermined. Read them "
    "together: calling everything positive has perfect recall. A language model's undetermined and unparseable "
    "answers count as wrong, and as sent for review; its other answers count as auto-coded. A report too long for it "
    "is read in overlapping parts: one positive part makes it positive, and it is negative only if every part is."
)


def with_language_model(
    checks: Sequence[TaskEvaluation], name_or_folder: str, download: bool = False, progress: Progress = silent
) -> list[TaskEvaluation]:
    """The metastasis check gains a trial for each prompt, and an exhibit. `download` is the user's consent to one."""
    check = next((each for each in checks if each.cohort.task.name == METASTASIS.name), None)
    if check is None:
        raise UserError(EvaluationProblem.METASTASIS_ONLY(task=METASTASIS.name))
    cases = check.cohort.labelled
    texts = list(dict.fromkeys(case.text for case in cases))
    questions = LanguageModelRequest(name_or_folder, download, texts)
    readings: LanguageModelAnswers = in_child("regdesk.training.language_model:ask", questions, Monitor(progress))
    trials = list(check.trials)
    in_parts: list[int | None] = [None] * len(trials)
    for prompt, each in readings.items():
        by_text = dict(zip(texts, each, strict=True))
        answers = [by_text[case.text].answer for case in cases]
        long = sum(by_text[case.text].parts > 1 for case in cases)
        predictions = [
            LabeledPrediction.of(case, case.answered(_prediction(said)))
            for case, said in zip(cases, answers, strict=True)
        ]
        recall = figures(check.cohort.task, predictions)["Recall of findings"]
        note = "" if recall is None else f"Its recall of metastasis is {recall:.1%}. "
        note += f"It gave {counted(answers.count(UNPARSEABLE), 'unparseable answer')}"
        note += f", and read {counted(long, 'report')} in parts." if long else "."
        trials.append(ModelPredictions(f"{Path(name_or_folder).resolve().name}, {prompt} prompt", predictions, note))
        in_parts.append(long)
    compared = replace(check, trials=trials)
    compared = replace(compared, extras=[*check.extras, _answers_given(compared, in_parts)])
    return [compared if each is check else each for each in checks]


def _prediction(answer: str) -> Prediction:
    """It has no confidence."""
    return Prediction(answer, 0.0, _REASONS.get(answer), forced_review=True)


def _answers_given(check: TaskEvaluation, in_parts: Sequence[int | None]) -> ResultTable:
    rows: list[list[Value]] = []
    series = []
    for trial, long in zip(check.trials, in_parts, strict=True):
        counts = Counter(each.prediction.suggested for each in trial.predictions)
        called = Counter(each.label for each in trial.predictions if each.prediction.suggested == POSITIVE)
        del called[UNDETERMINED]
        recall = figures(check.cohort.task, trial.predictions)["Recall of findings"]
        precision = called[POSITIVE] / called.total() if called else None
        rows.append(
            [trial.name, len(trial.predictions), *(counts[answer] for answer in ANSWERS), long, recall, precision]
        )
        series.append(Series(trial.name, ["Recall", "Precision"], [recall, precision]))
    headers = ["Model", "Reports", *map(str.capitalize, ANSWERS), "Read in parts", "Recall", "Precision"]
    return ResultTable("Answers given", _NOTE, headers, rows, Plot("", "Share", series))
