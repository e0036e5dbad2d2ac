"""TF-IDF and logistic regression: words for tumor group, one to three of them for metastasis.

Takes "train REPORTS.csv MODEL", then "classify REPORTS.csv MODEL OUT.csv".
"""

import csv
import pickle
import sys
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tests.benchmarks.reports import read_rows

NGRAMS = {"tumor_group": (1, 1), "metastasis": (1, 3)}


def train(rows, model):
    pipelines = {}
    for task, ngrams in NGRAMS.items():
        texts, labels = zip(*((row["text"], row[task]) for row in rows if row[task]), strict=True)
        words = TfidfVectorizer(ngram_range=ngrams, min_df=2, sublinear_tf=True)
        pipelines[task] = make_pipeline(words, LogisticRegression(C=30, max_iter=300)).fit(texts, labels)
    Path(model).write_bytes(pickle.dumps(pipelines))


def classify(rows, model, output):
    pipelines, texts = pickle.loads(Path(model).read_bytes()), [row["text"] for row in rows]
    answers = [pipeline.predict(texts) for pipeline in pipelines.values()]
    with Path(output).open("w", newline="") as file:
        csv.writer(file).writerows([[f"{task}_suggested" for task in pipelines], *zip(*answers, strict=True)])


if __name__ == "__main__":
    {"train": train, "classify": classify}[sys.argv[1]](read_rows(sys.argv[2]), *sys.argv[3:])
