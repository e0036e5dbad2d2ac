"""Rebuilds the starter model: python -m regdesk.training.starter REAL_REPORTS.csv ICDO_FOLDER -o resources/starter"""

import logging
import random
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import torch
import typer

from regdesk.training.starter.corpus import read_real, read_written
from regdesk.training.starter.icdo_lines import IcdoLines
from regdesk.training.starter.phrases import WRITTEN
from regdesk.training.starter.readers import train_readers
from regdesk.training.starter.tuning import tune
from regdesk.training.starter.variation import Variations


def rebuild(
    real: Annotated[Path, typer.Argument(exists=True, help="CSV with hospital, text, tumor_group and metastasis.")],
    icdo: Annotated[Path, typer.Argument(exists=True, help="Folder with ICD-O-3 names and SEER frequencies.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    written: Annotated[Path, typer.Option(help="Folder with the written reports, in train/ and dev/.")] = WRITTEN,
    pretrained: Annotated[str, typer.Option(help="Name or folder.")] = "sentence-transformers/all-MiniLM-L6-v2",
    effort: Annotated[float, typer.Option(min=0.01, help="Scales the number of epochs.")] = 1.0,
    seed: int = 0,
) -> None:
    """Train, export and calibrate the starter model. Downloads the pretrained encoder if it is not yet cached."""
    torch.manual_seed(seed)
    real_training, real_held_out = read_real(real, WRITTEN / "real_spread.txt")
    text = Variations(read_written(written / "train"), real_training, IcdoLines(icdo), random.Random(seed))
    summary = {"real": len(text.real), "written": len(text.written), "pretrained": pretrained, "seed": seed}
    with TemporaryDirectory() as scratch:  # A failed build leaves the old model whole.
        folder = Path(scratch)
        replace(train_readers(text, pretrained, effort, folder), training=summary).save(folder)
        tune(folder, {"real": real_held_out, "written": read_written(written / "dev")})
        shutil.copytree(folder, output, dirs_exist_ok=True, copy_function=shutil.copyfile)


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("regdesk").setLevel(logging.INFO)
    typer.run(rebuild)
