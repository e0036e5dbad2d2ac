"""Rebuilds the starter model: python -m regdesk.training.starter REAL_REPORTS.csv ICDO_FOLDER -o resources/starter"""

import hashlib
import logging
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from regdesk.inference.manifest import MANIFEST_FILE
from regdesk.training.augmentation.icdo_diagnoses import read_icdo
from regdesk.training.augmentation.sources import AugmentationSources, collect_sources
from regdesk.training.data.written_reports import WRITTEN_FOLDER, read_written
from regdesk.training.starter.calibration import calibrate_starter
from regdesk.training.starter.layout import uncalibrated_manifest
from regdesk.training.starter.real_reports import read_real
from regdesk.training.starter.stages import StarterBuild


def rebuild(
    real: Annotated[Path, typer.Argument(exists=True, help="CSV with hospital, text, tumor_group and metastasis.")],
    icdo: Annotated[Path, typer.Argument(exists=True, help="Folder with ICD-O-3 names and SEER frequencies.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    written: Annotated[Path, typer.Option(help="Folder of written reports, in train/ and dev/.")] = WRITTEN_FOLDER,
    pretrained: Annotated[str, typer.Option(help="Name or folder.")] = "sentence-transformers/all-MiniLM-L6-v2",
    checkpoints: Annotated[Path, typer.Option(help="Where an unfinished build is kept.")] = Path("build", "starter"),
    effort: Annotated[float, typer.Option(min=0.001, help="Scales the number of epochs.")] = 1.0,
    seed: int = 0,
) -> None:
    """Train, export and calibrate the starter model. Downloads the pretrained encoder if it is not yet cached.

    A build that was stopped goes on from its last checkpoint, when it is run again with the same reports and options.
    """
    real_training, real_held_out = read_real(real)
    sources = collect_sources(read_written(written / "train"), real_training, read_icdo(icdo))
    summary = {"real": len(sources.real), "written": len(sources.written), "pretrained": pretrained}
    summary |= {"effort": effort, "seed": seed}
    folder = checkpoints / _digest(sources, summary)  # A failed build leaves the old model whole.
    folder.mkdir(parents=True, exist_ok=True)
    StarterBuild(sources, pretrained, effort, seed, folder).train()

    manifest = replace(uncalibrated_manifest(), training=summary)
    manifest.save(folder)
    calibrate_starter(folder, {"real": real_held_out, "written": read_written(written / "dev")})
    output.mkdir(parents=True, exist_ok=True)
    for name in (*manifest.files, MANIFEST_FILE):
        shutil.copyfile(folder / name, output / name)
    shutil.rmtree(folder)


def _digest(sources: AugmentationSources, settings: object) -> str:
    """Differs for builds that must not share checkpoints."""
    digest = hashlib.sha256(repr(settings).encode())
    for report in (*sources.written, *sources.real):
        digest.update(repr((report.words, report.marks, report.labels)).encode())
    return digest.hexdigest()[:12]


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("regdesk").setLevel(logging.INFO)
    typer.run(rebuild)
