import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    folders = {".".join(file.parent.relative_to(ROOT).parts) for file in (ROOT / "regdesk").rglob("*.py")}
    assert set(listed) == folders | {"regdesk_docs", "regdesk_resources"}


def test_the_architecture_page_names_only_files_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    paths = re.findall(r"`([\w.]+/[\w./]*)`", page)
    assert len(paths) > 30
    assert [each for each in paths if not (ROOT / each).exists() and not (ROOT / "regdesk" / each).exists()] == []
