"""Where regdesk keeps a user's own files. REGDESK_HOME replaces both folders."""

import os
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_config_path, user_data_path


def data_folder() -> Path:
    return _home(user_data_path)


def settings_folder() -> Path:
    return _home(user_config_path)


def _home(usual: Callable[..., Path]) -> Path:
    return Path(os.environ.get("REGDESK_HOME") or usual("regdesk", appauthor=False))
