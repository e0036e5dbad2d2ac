"""regdesk's side of hisan.py: from reports.json to answers.json."""

import json
import random
import sys
import time
from itertools import pairwise
from pathlib import Path

import torch

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.inference.tokens import WordTokenizer
from regdesk.training.data.example import Example
from regdesk.training.networks import optimization
from regdesk.training.networks.classifier import TextClassifier
from regdesk.training.networks.hisan import HISAN_HYPERPARAMETERS, HisanEncoder, train_word_tokenizer


def main(precision):
    if precision == "float32":
        optimization.cpu_has_bfloat16 = lambda: False
    reports = json.loads(Path("reports.json").read_text())
    train, test = (
        [Example.from_text(report["text"], report) for report in reports if report["split"] == part]
        for part in ("train", "test")
    )
    torch.manual_seed(0)
    tokenizer = train_word_tokenizer(example.text for example in train)
    classifier = TextClassifier(
        HisanEncoder(tokenizer.get_vocab_size()), WordTokenizer(tokenizer), [TUMOR_GROUP, METASTASIS]
    )
    starts = []

    def draw_epoch():
        starts.append(time.perf_counter())
        return train

    classifier.fit(draw_epoch, HISAN_HYPERPARAMETERS, random.Random(0))
    for start, end in pairwise([*starts, time.perf_counter()]):
        print(f"training time {end - start:.2f}")
    embeddings = classifier.embed(test)
    answers = {
        task.name: [list(task.classes)[best] for best in classifier.heads[task.name].classifier(embeddings).argmax(1)]
        for task in classifier.tasks
    }
    Path("answers.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    main(sys.argv[1])
