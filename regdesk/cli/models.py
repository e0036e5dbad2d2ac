"""regdesk models"""

from pathlib import Path
from typing import Annotated

import typer

from regdesk.cli import common
from regdesk.cli.workspace import Folder, open_workspace

app = typer.Typer(help="Keep, activate, roll back and share a workspace's models.", no_args_is_help=True)
_VERSION = 'Its version, or the start of that, or "starter".'
Version = Annotated[str, typer.Argument(metavar="MODEL", help=_VERSION)]


@app.command("list")
def list_(workspace: Folder = None) -> None:
    """Show the workspace's models, and which is active."""
    from regdesk.services.models import library

    with open_workspace(workspace) as opened:
        kept, status = library.stored_models(opened), library.activation_status(opened)
    for each in kept:
        origin = f"kept {each.at:%Y-%m-%d %H:%M} by {each.user}" if each.at else "comes with regdesk"
        print(f"{each.version}{' (active)' * each.active}: {origin}")
        print("    Tasks: " + ", ".join(f"{task.name} ({len(task.classes)} classes)" for task in each.tasks))
        if plain := [f"{name}: {value}" for name, value in each.training.items() if not isinstance(value, dict | list)]:
            print("    Training: " + ", ".join(plain))
    if status.earlier:
        print(f"Rolling back returns to {status.earlier}.")
    if warning := status.in_words():
        print(warning + " To finish, give the same command again." * bool(status.unfinished))


@app.command()
def add(
    source: Annotated[Path, typer.Argument(metavar="DIR_OR_FILE", help="A model's folder, or a shared file.")],
    workspace: Folder = None,
) -> None:
    """Keep a model in the workspace, without activating it."""
    from regdesk.services.models import library

    with open_workspace(workspace, create=True) as opened:
        kept = library.store_model(opened, source)
    print(f"Kept {kept.version}. " + ("It is active." if kept.active else "It codes nothing until you activate it."))


@app.command()
def activate(model: Version, workspace: Folder = None) -> None:
    """Code with this model from now on, and recode the stored reports. No decision changes."""
    from regdesk.services.models import library

    with open_workspace(workspace) as opened, common.progress_bar() as progress:
        recoded = library.activate(opened, model, progress)
    print(recoded.summary())


@app.command()
def roll_back(workspace: Folder = None) -> None:
    """Return to the model that was active before, and to its answers."""
    from regdesk.services.models import library

    with open_workspace(workspace) as opened, common.progress_bar() as progress:
        recoded = library.roll_back(opened, progress)
    print(recoded.summary())


@app.command()
def remove(model: Version, workspace: Folder = None) -> None:
    """Delete a model that is not active, with its provenance."""
    from regdesk.services.models import library

    with open_workspace(workspace) as opened:
        version = library.find(opened, model).version
        library.remove(opened, version)
    print(f"Removed {version}.")


@app.command()
def export(
    model: Annotated[str, typer.Argument(metavar="MODEL_OR_DIR", help=f"{_VERSION} Or a model's folder.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="NAME.regdesk-model")],
    workspace: Folder = None,
    share_vocabulary: Annotated[
        bool, typer.Option("--share-vocabulary", help="Agree to share a model that lists words from your reports.")
    ] = False,
) -> None:
    """Save a model as one file, to share."""
    from regdesk.inference.model import Model
    from regdesk.inference.package import read_model
    from regdesk.services.models import library, sharing

    if Path(model).is_dir() or Path(model).name != model:
        files = read_model(Path(model))
        notice = sharing.sharing_notice(Model(files, try_out=True).manifest.training)
        written = sharing.share(files, output, share_vocabulary)
    else:
        with open_workspace(workspace) as opened:
            notice = library.find(opened, model).sharing_notice
            written = library.export_model(opened, model, output, share_vocabulary)
    print(f"Saved {written}. {notice}")


@app.command()
def provenance(
    output: common.Output,
    model: Annotated[str, typer.Argument(metavar="[MODEL]", help=f"{_VERSION} By default, the active one.")] = "",
    workspace: Folder = None,
    reports: Annotated[bool, typer.Option("--reports", help="Only the table of reports, not that of codes.")] = False,
) -> None:
    """Save which reports explain each of the registry's codes, and which codes none explains."""
    from regdesk.services.models import library
    from regdesk.services.models.provenance import export_provenance, provenance_counts

    with open_workspace(workspace) as opened:
        version = library.find(opened, model).version if model else library.activation_status(opened).active
        rows = export_provenance(opened, version, output, reports)
        counts = provenance_counts(opened, version)
    print(" ".join(f"{support.wording.capitalize()}: {count:,}." for support, count in counts.items()))
    print(f"Rows: {rows:,}. Saved in {output}.")
