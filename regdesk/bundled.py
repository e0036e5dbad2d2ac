"""Where the files that ship with regdesk are."""

from importlib.resources import files
from pathlib import Path

RESOURCES = Path(str(files("regdesk_resources")))
STARTER_MODEL = RESOURCES / "starter"
SAMPLE_REPORTS = RESOURCES / "samples" / "reports.csv"
