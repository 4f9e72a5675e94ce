"""The snapshot subcommand."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import click

from function.aws import saving
from function.aws.saved import MAX_BYTES, files_in
from function.aws.survey import Surveyor
from function.commands import display, session
from function.text import count


@click.command("snapshot")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@session.profile
@session.regions
@session.accounts
@session.reader_role
def command(folder: Path, **flags: object) -> None:
    """Save a copy of AWS, to read later without credentials.

    The other commands read DIR with --snapshot. DIR must be new or empty, and only you can read
    it. Peerings are not followed, so name the accounts and regions of the peers too.

    \b
    Example:
      function-vpc-peering snapshot saved/ --region us-west-2

    \b
    Exit codes:
      0  Everything was saved.
      2  A flag or the folder cannot be used.
      3  A read failed. The rest was saved.
    """
    aws = session.source(**flags)
    prepare(folder)
    session.finish(incomplete=not save(aws, folder))


def prepare(folder: Path) -> None:
    """Make the folder for a snapshot, or refuse one that has files in it."""
    with _writing():
        saving.make_folder(folder)
        # An old file would stand in for a read that fails now.
        if old := next(files_in(folder), None):
            raise click.UsageError(f"{folder} has {old.name} already; give a new or empty folder")
        # Another user's folder, such as a mounted volume, stays as it is. What it gets is private.
        with contextlib.suppress(PermissionError):
            folder.chmod(0o700)


def save(aws: session.Source, folder: Path) -> bool:
    """Write a snapshot, report that on standard error, and return whether every read worked."""
    with _writing(), display.progress() as doing:
        unreadable = saving.save(Surveyor(aws.clients, aws.role, doing), aws.places, folder)
    page = display.Page(stderr=True)
    for place in unreadable:
        page.line(f"Not read: {place}", "red")
    sizes = [path.stat().st_size for path in files_in(folder)]
    page.line(f"Wrote {count(len(sizes), 'file')} in {folder}.", "bold")
    if sum(sizes) > MAX_BYTES:
        limit = f"That is over the {MAX_BYTES >> 20} MiB that --snapshot reads"
        page.line(f"{limit}; move out the accounts and regions that you do not need.", "red")
    return not unreadable


@contextlib.contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise click.UsageError(f"cannot write {error.filename}: {error.strerror}") from None
