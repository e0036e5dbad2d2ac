"""regdesk self-test"""

import typer

from regdesk.cli import common


def self_test() -> None:
    """Check this installation on made-up reports, and print a record. It touches no workspace."""
    from regdesk.services.self_test.runner import run_self_test

    with common.progress_bar() as progress:
        record = run_self_test(progress)
    print(record.text)
    raise typer.Exit(0 if record.passed else 1)
