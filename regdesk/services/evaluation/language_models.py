"""Adds a local language model, prompted with no examples, to an evaluation of metastasis."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import EvaluationProblem, Reason
from regdesk.domain.prediction import Prediction
from regdesk.domain.progress import Monitor, Progress, silent
from regdesk.domain.task import METASTASIS, UNDETERMINED, Task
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
    evaluations: Sequence[TaskEvaluation], name_or_folder: str, download: bool = False, progress: Progress = silent
) -> list[TaskEvaluation]:
    """The evaluations, with the language model added to that of metastasis: once for each prompt, and in a new table.

    `download` is the user's consent to fetch the model. Raises UserError if no evaluation is of metastasis.
    """
    metastasis = next((each for each in evaluations if each.cohort.task.name == METASTASIS.name), None)
    if metastasis is None:
        raise UserError(EvaluationProblem.METASTASIS_ONLY(task=METASTASIS.name))
    reports = metastasis.cohort.labelled
    texts = list(dict.fromkeys(report.text for report in reports))
    request = LanguageModelRequest(name_or_folder, download, texts)
    by_prompt: LanguageModelAnswers = in_child("regdesk.training.language_model:ask", request, Monitor(progress))
    models = list(metastasis.models)
    read_in_parts: list[int | None] = [None] * len(models)
    for prompt, prompt_answers in by_prompt.items():
        by_text = dict(zip(texts, prompt_answers, strict=True))
        answers = [by_text[report.text].answer for report in reports]
        long_reports = sum(by_text[report.text].parts > 1 for report in reports)
        predictions = [
            LabeledPrediction.of(report, report.with_problem(_as_prediction(answer)))
            for report, answer in zip(reports, answers, strict=True)
        ]
        recall = figures(metastasis.cohort.task, predictions)["Recall of findings"]
        note = "" if recall is None else f"Its recall of metastasis is {recall:.1%}. "
        note += f"It gave {counted(answers.count(UNPARSEABLE), 'unparseable answer')}"
        note += f", and read {counted(long_reports, 'report')} in parts." if long_reports else "."
        models.append(ModelPredictions(f"{Path(name_or_folder).resolve().name}, {prompt} prompt", predictions, note))
        read_in_parts.append(long_reports)
    table = _answer_counts_table(metastasis.cohort.task, models, read_in_parts)
    extended = replace(metastasis, models=models, extra_tables=[*metastasis.extra_tables, table])
    return [extended if each is metastasis else each for each in evaluations]


def _as_prediction(answer: str) -> Prediction:
    """A prediction with no confidence, which is sent for review unless the answer is positive or negative."""
    return Prediction(answer, 0.0, _REASONS.get(answer), forced_review=True)


def _answer_counts_table(
    task: Task, models: Sequence[ModelPredictions], read_in_parts: Sequence[int | None]
) -> ResultTable:
    """How often each model gave each answer. `read_in_parts` has a count for each, or None for regdesk's own."""
    rows: list[list[Value]] = []
    series = []
    for model, long_reports in zip(models, read_in_parts, strict=True):
        counts = Counter(each.prediction.suggested for each in model.predictions)
        called_positive = Counter(each.label for each in model.predictions if each.prediction.suggested == POSITIVE)
        del called_positive[UNDETERMINED]
        recall = figures(task, model.predictions)["Recall of findings"]
        precision = called_positive[POSITIVE] / called_positive.total() if called_positive else None
        answer_counts = [counts[answer] for answer in ANSWERS]
        rows.append([model.name, len(model.predictions), *answer_counts, long_reports, recall, precision])
        series.append(Series(model.name, ["Recall", "Precision"], [recall, precision]))
    headers = ["Model", "Reports", *map(str.capitalize, ANSWERS), "Read in parts", "Recall", "Precision"]
    return ResultTable("Answers given", _NOTE, headers, rows, Plot("", "Share", series))
