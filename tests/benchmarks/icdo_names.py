"""Gives every malignant ICD-O-3 name as a diagnosis: python -m tests.benchmarks.icdo_names ICDO_FOLDER

Prints each report that is auto-coded NONE, and fails if there is any.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from regdesk.inference.model import Model
from regdesk.paths import STARTER_MODEL
from regdesk.training.augmentation.icdo_diagnoses import read_morphology_names

MALIGNANT = 3  # The lowest such behavior code.
REPORTS = (
    "{}",
    "DIAGNOSIS: {}.",
    "Specimen: biopsy\nFINAL DIAGNOSIS:\n- {}",
    "Mass, excision: {}. Margins are clear.",
    "A. Skin, arm, shave: seborrheic keratosis.\nB. Lesion, biopsy: {}.\nC. Colon, polypectomy: hyperplastic polyp.",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("icdo", type=Path)
    parser.add_argument("--model", type=Path, default=STARTER_MODEL)
    options = parser.parse_args()
    model, morphologies = Model(options.model), read_morphology_names(options.icdo)
    names = sorted({name for (_, behavior), each in morphologies.items() if behavior >= MALIGNANT for name in each})
    missed = 0
    for report in REPORTS:
        texts = list(map(report.format, names))
        answers = [output.predictions["tumor_group"].answer for output in model.predict(texts)]
        counts = Counter(answers)
        print(f"{report!r}: {len(names):,} names, {counts['']:,} for review, {counts['NONE']} auto-coded NONE")
        for name in (name for name, answer in zip(names, answers, strict=True) if answer == "NONE"):
            print(f"    {name}")
        missed += counts["NONE"]
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
