"""Checks an installation, and writes a record of it for IT.

Each check has a process of its own, so a library that crashes fails only its check, and Qt never meets torch.
"""

import os
import pkgutil
import platform
import sys
import textwrap
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from regdesk import __version__, faults
from regdesk.domain.errors import UserError
from regdesk.domain.progress import Monitor, Progress
from regdesk.services.child_process import call_in_child
from regdesk.services.training.launcher import can_train

PASSED, FAILED, ABSENT = "ok", "FAILED", "absent"
_SECONDS_PER_CHECK = 300  # A virus scanner reads every library on its first use.
_CHECKS = {
    "Libraries": "regdesk.services.self_test.checks:libraries",
    "Model": "regdesk.services.self_test.checks:model",
    "Workspace": "regdesk.services.self_test.checks:workspace",
    "Export": "regdesk.services.self_test.checks:export",
    "Window": "regdesk.ui.self_check:window",
    "Keyring": "regdesk.services.self_test.checks:keyring",
    "Teaching": "regdesk.training.self_check:teaching",
}


@dataclass(frozen=True)
class CheckResult:
    detail: str
    versions: Mapping[str, str] = field(default_factory=dict)
    state: str = PASSED


@dataclass(frozen=True)
class SelfTestRecord:
    passed: bool
    text: str  # ASCII, so that any console and any ticket system keeps it.


def run_self_test(progress: Progress) -> SelfTestRecord:
    results = {}
    with TemporaryDirectory(prefix="regdesk-self-test-", ignore_cleanup_errors=True) as folder:
        for done, name in enumerate(_CHECKS):
            if name == "Teaching" and not can_train():
                results[name] = CheckResult(
                    "Not in this edition. Coding, review and export do not need it.", state=ABSENT
                )
            else:
                results[name] = _run(name, Path(folder), progress, done / len(_CHECKS))
    return _record(results)


class CheckFailedError(Exception):
    """Its argument says what a check found wrong, for the record."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise CheckFailedError(otherwise)


def attempt(check: tuple[str, Path], monitor: Monitor) -> CheckResult:
    """Runs in the child. It sees only made-up reports, so an exception's message may be shown."""
    function, folder = check
    os.environ.update(REGDESK_HOME=str(folder / "home"), XDG_CACHE_HOME=str(folder / "cache"))
    try:
        result: CheckResult = pkgutil.resolve_name(function)(folder, lambda words: monitor.progress(words, 1))
    except Exception as error:
        return CheckResult(
            str(error) if isinstance(error, UserError | CheckFailedError) else f"{type(error).__name__}: {error}",
            state=FAILED,
        )
    return result


def _run(name: str, folder: Path, progress: Progress, fraction: float) -> CheckResult:
    deadline, exit_message = time.monotonic() + _SECONDS_PER_CHECK, ""

    def on_progress(words: str, from_check: float) -> None:
        nonlocal exit_message
        if from_check:
            exit_message = words
        require(time.monotonic() < deadline, f"It did not finish in {_SECONDS_PER_CHECK} seconds.")
        progress(f"Self-test: {name}", fraction)

    try:
        result: CheckResult = call_in_child(f"{__name__}:attempt", (_CHECKS[name], folder), Monitor(on_progress))
    except (UserError, CheckFailedError) as error:
        return CheckResult(exit_message or str(error), state=FAILED)
    return result


def _record(results: Mapping[str, CheckResult]) -> SelfTestRecord:
    failed = [name for name, result in results.items() if result.state == FAILED]
    versions = {name: version for result in results.values() for name, version in result.versions.items()}
    facts = {
        "Version": f"regdesk {__version__}",
        "Date": f"{datetime.now().astimezone():%Y-%m-%d %H:%M %z}",
        "Computer": f"{platform.node()}, {os.cpu_count()} cores",
        "System": faults.system(),
        "Program": sys.executable,
        "Model": versions.pop("model", "unknown"),
        "Libraries": ", ".join(f"{name}={versions[name]}" for name in sorted(versions, key=str.lower)),
        "Log": str(faults.log_file()),
    }
    verdict = f"FAILED: {', '.join(failed)}. Install regdesk again, or send this record on." if failed else "PASSED"
    sections = (
        ["regdesk self-test"],
        [_entry(f"{name:11}", fact) for name, fact in facts.items()],
        [_entry(f"{name:11}{result.state:8}", result.detail) for name, result in results.items()],
        [_entry(f"{'Verdict':11}", verdict)],
    )
    return SelfTestRecord(
        not failed, "\n\n".join(map("\n".join, sections)).encode("ascii", "backslashreplace").decode()
    )


def _entry(heading: str, text: str) -> str:
    wrapper = textwrap.TextWrapper(100, heading, " " * len(heading), break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(" ".join(text.split()) or "unknown")
