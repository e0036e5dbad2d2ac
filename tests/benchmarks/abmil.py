"""Times ABMIL-WS on seeded, made-up embeddings: python -m tests.benchmarks.abmil [--patients N] [--classes N]

It is all that `train --method abmil-ws` fits once the reports are embedded: the head, five more for the folds, and the
provenance. The default is the paper's cohort, at regdesk's size of head and then at the paper's.

Each class has a direction, under much noise. A patient's first report points in their code's. Of the others, a third
do too, a tenth point at another cancer, and the rest at "nothing found". 5% of patients are miscoded.
"""

import argparse
import random
import time

import torch

from regdesk.domain.progress import silent
from regdesk.domain.registry.cohort import Cohort, LabeledReport
from regdesk.domain.task import Task
from regdesk.services.training.splits import patients, split
from regdesk.training.data.example import Example
from regdesk.training.data.label_space import LabelSpace
from regdesk.training.networks.abmil import GatedAttentionHead
from regdesk.training.weak_supervision.attribution import attribute_codes
from regdesk.training.weak_supervision.frozen_embeddings import FrozenEmbeddings
from regdesk.training.weak_supervision.provenance import build_provenance

HEADS = {"regdesk": (256, 64), "paper": (1024, 512)}  # Width, and hidden units.
REPORTS_PER_PATIENT, WRITTEN, SIGNAL = 360 / 83, 4000, 5.0


def made_up(count, codes, rng):
    """The reports, and each one's true class. Class 0 is "nothing found", and the nth is 1/n as common as the first."""
    cancers = range(1, len(codes))
    own = rng.choices(cancers, [1 / n for n in cancers], k=count)
    coded = [rng.choice(cancers) if rng.random() < 0.05 else each for each in own]
    others = rng.choices(range(count), [rng.expovariate(1) for _ in own], k=round(count * (REPORTS_PER_PATIENT - 1)))
    truth = own + [rng.choices([own[who], rng.choice(own), 0], [10, 3, 17])[0] for who in others]
    owners = [*range(count), *others]
    return [LabeledReport("", f"R{index}", f"P{who}", (codes[coded[who]],)) for index, who in enumerate(owners)], truth


def run(name, count, classes):
    (width, hidden), rng = HEADS[name], random.Random(0)
    torch.manual_seed(0)
    codes = ["NONE", *(f"C{n}" for n in range(1, classes + 1))]
    task = Task("group", "Group", {code: code for code in codes}, "NONE")
    reports, truth = made_up(count, codes, rng)
    written_classes = rng.choices(truth, k=WRITTEN)
    directions = SIGNAL * torch.nn.functional.normalize(torch.randn(len(codes), width))
    embeddings, truth = torch.randn(len(reports) + WRITTEN, width), torch.tensor(truth + written_classes)
    for rows, own in zip(embeddings.split(4096), truth.split(4096), strict=True):
        rows += directions[own]
    written = [Example.from_text("", {task.name: codes[each]}) for each in written_classes]

    began, processor = time.perf_counter(), time.process_time()
    parts, everyone, frozen = split(reports), patients(reports), FrozenEmbeddings(task, embeddings, written, rng)
    start = GatedAttentionHead(len(codes), width, hidden)
    attribution = attribute_codes(reports, LabelSpace(task, task.name, {}), parts.training, True, frozen, start, silent)
    build_provenance(Cohort(task, reports), task, everyone, attribution, set())
    seconds, processor = time.perf_counter() - began, time.process_time() - processor

    held_out = [index for patient in parts.held_out for index in patient]
    right = sum(attribution.predicted[index] == codes[truth[index]] for index in held_out) / len(held_out)
    likeliest = embeddings[held_out] @ directions.T + (truth.bincount(minlength=len(codes)) / len(truth)).log()
    ceiling = (likeliest.argmax(1) == truth[held_out]).float().mean()
    several, true = [patient for patient in everyone if patient[1:]], truth.tolist()
    by_relevance, by_attention = (
        sum(true[max(patient, key=ranks.__getitem__)] == true[patient[0]] for patient in several) / len(several)
        for ranks in (attribution.relevance, attribution.attention)
    )
    print(
        f"{count:,} patients, {len(reports):,} embeddings of {width:,}, {hidden} hidden units: {seconds:.1f} s "
        f"({processor:.1f} processor seconds). Held-out reports right: {right:.2%}, of a possible {ceiling:.2%}. "
        f"Top report about the cancer: {by_relevance:.1%} by relevance, {by_attention:.1%} by attention.",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--patients", type=int, default=83_000)
    parser.add_argument("--classes", type=int, default=12)
    parser.add_argument("--heads", nargs="*", choices=HEADS, default=list(HEADS))
    given = parser.parse_args()
    for each in given.heads:
        run(each, given.patients, given.classes)
