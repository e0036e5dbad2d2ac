"""Where regdesk keeps a user's own files. REGDESK_HOME replaces both folders."""

import os
from collections.abc import Callable
from configparser import ConfigParser, Error
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from platformdirs import user_config_path, user_data_path

LAST_OPENED, RESTORED_PREFIX = "workspace", "restored-"


def data_folder() -> Path:
    return _home(user_data_path)


def settings_folder() -> Path:
    return _home(user_config_path)


def window_settings() -> Path:
    return data_folder() / "window.ini"


def restored_copy() -> Path | None:
    """The copy that the window restored, if it still works there. Qt escapes some paths, but never such a name."""
    settings = ConfigParser(interpolation=None, strict=False)
    with suppress(Error):
        settings.read(window_settings(), encoding="latin-1")
    copy = data_folder() / Path(settings.get("General", LAST_OPENED, fallback="").strip('"')).name
    return copy if copy.name.startswith(RESTORED_PREFIX) and copy.is_dir() else None


def _home(usual: Callable[..., Path]) -> Path:
    return Path(os.environ.get("REGDESK_HOME") or usual("regdesk", appauthor=False))


RESOURCES = Path(str(files("regdesk_resources")))
STARTER_MODEL = RESOURCES / "starter"
SAMPLE_REPORTS = RESOURCES / "samples" / "reports.csv"
