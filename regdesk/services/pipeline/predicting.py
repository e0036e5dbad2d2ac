"""Runs a model on reports as they are read."""

from collections.abc import Iterable, Iterator

from regdesk.inference.model import Model, ModelOutput
from regdesk.services.pipeline.concurrency import predict_in_threads
from regdesk.services.pipeline.reading import IncomingReport

PredictedReport = tuple[IncomingReport, ModelOutput]


def predict_reports(reports: Iterable[IncomingReport], model: Model) -> Iterator[list[PredictedReport]]:
    """Yields the reports in order, a chunk at a time, each with the model's output."""
    return predict_in_threads(reports, lambda chunk: model.predict([each.report.text_for_model for each in chunk]))
