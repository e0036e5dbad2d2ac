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
from regdesk.training.example import Example
from regdesk.training.fitting import Reader
from regdesk.training.hisan import SCHEDULE, HisanEncoder, word_tokenizer


def main(precision):
    if precision == "float32":
        torch.cpu._is_avx512_bf16_supported = lambda: False
    reports = json.loads(Path("reports.json").read_text())
    train, test = (
        [Example.unmarked(report["text"], report) for report in reports if report["split"] == part]
        for part in ("train", "test")
    )
    torch.manual_seed(0)
    tokenizer = word_tokenizer(example.text for example in train)
    reader = Reader(HisanEncoder(tokenizer.get_vocab_size()), WordTokenizer(tokenizer), [TUMOR_GROUP, METASTASIS])
    starts = []

    def draw_epoch():
        starts.append(time.perf_counter())
        return train

    reader.fit(draw_epoch, SCHEDULE, random.Random(0))
    for start, end in pairwise([*starts, time.perf_counter()]):
        print(f"training time {end - start:.2f}")
    embeddings = reader.embed(test)
    answers = {
        task.name: [list(task.classes)[best] for best in reader.heads[task.name].classifier(embeddings).argmax(1)]
        for task in reader.tasks
    }
    Path("answers.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    main(sys.argv[1])
