"""Makes any number of distinct reports from a file of real ones."""

import csv
import random
import string
from collections import Counter
from itertools import cycle
from pathlib import Path

LABELS = ["tumor_group", "metastasis"]


def read_rows(path):
    csv.field_size_limit(2**31 - 1)
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_reports(path, rows, count):
    """Later copies of a report misspell anew the words that only it has, so new words keep coming as in real mail."""
    rng = random.Random(0)
    texts = [row["text"].split(" ") for row in rows]
    seen = Counter(word for words in texts for word in words)
    rare = [[at for at, word in enumerate(words) if seen[word] == 1 and len(word) > 5] for words in texts]
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["report_id", "patient_id", "text"])
        for number, (words, places) in zip(range(count), cycle(zip(texts, rare, strict=True))):
            if number >= len(rows):
                words = [*words, f"Ref {number}."]
                for at in places:
                    cut = rng.randrange(len(words[at]))
                    words[at] = words[at][:cut] + rng.choice(string.ascii_lowercase) + words[at][cut + 1 :]
            writer.writerow([f"S-{number:07}", f"{number // 3:07}", " ".join(words)])
    return path
