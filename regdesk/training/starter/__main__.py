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

from regdesk.training.augmentation.augmenter import ReportAugmenter, collect_sources
from regdesk.training.augmentation.icdo_diagnoses import read_icdo_entries
from regdesk.training.data.written_reports import WRITTEN_FOLDER, read_written
from regdesk.training.starter.calibration import calibrate_starter
from regdesk.training.starter.real_reports import read_real
from regdesk.training.starter.stages import train_stages


def rebuild(
    real: Annotated[Path, typer.Argument(exists=True, help="CSV with hospital, text, tumor_group and metastasis.")],
    icdo: Annotated[Path, typer.Argument(exists=True, help="Folder with ICD-O-3 names and SEER frequencies.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    written: Annotated[Path, typer.Option(help="Folder of written reports, in train/ and dev/.")] = WRITTEN_FOLDER,
    pretrained: Annotated[str, typer.Option(help="Name or folder.")] = "sentence-transformers/all-MiniLM-L6-v2",
    effort: Annotated[float, typer.Option(min=0.01, help="Scales the number of epochs.")] = 1.0,
    seed: int = 0,
) -> None:
    """Train, export and calibrate the starter model. Downloads the pretrained encoder if it is not yet cached."""
    torch.manual_seed(seed)
    real_training, real_held_out = read_real(real)
    sources = collect_sources(read_written(written / "train"), real_training, read_icdo_entries(icdo))
    augmenter = ReportAugmenter(sources, random.Random(seed))
    summary = {"real": len(sources.real), "written": len(sources.written), "pretrained": pretrained, "seed": seed}
    with TemporaryDirectory() as scratch:  # A failed build leaves the old model whole.
        folder = Path(scratch)
        replace(train_stages(augmenter, pretrained, effort, folder), training=summary).save(folder)
        calibrate_starter(folder, {"real": real_held_out, "written": read_written(written / "dev")})
        shutil.copytree(folder, output, dirs_exist_ok=True, copy_function=shutil.copyfile)


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("regdesk").setLevel(logging.INFO)
    typer.run(rebuild)
