"""What the commands that read AWS share: their flags, their settings and their way to AWS."""

import contextlib
import gc
import itertools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeVar

import click
from pydantic.alias_generators import to_camel

from function.api.common import Quotas
from function.api.errors import InvalidError, parse
from function.api.fields import AccountId, Region
from function.api.settings import Settings, from_environment
from function.aws.clients import Boto3Clients, Clients, ReadError
from function.aws.saved import Saved, SnapshotError
from function.aws.survey import Surveyor, Where
from function.commands import display
from function.commands.flags import Field
from function.commands.manifests.documents import ManifestError

F = TypeVar("F", bound=Callable[..., Any])

now = time.time
ANY_ROLE = "snapshot"  # A snapshot's accounts need none, but are asked for by one.


def finish(*, found: bool = False, incomplete: bool) -> NoReturn:
    """Exit with the code for a result. Bad input is 2, as click has it."""
    raise SystemExit(1 if found else 3 if incomplete else 0)


REGION = Field("region", Region)

profile = click.option(
    "--profile", metavar="NAME", help="The AWS profile. Default: the usual AWS credentials."
)
snapshot = click.option(
    "--snapshot",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Read this snapshot, a saved copy of AWS, in place of AWS. Needs no credentials.",
)
operator_name = click.option(
    "--operator-name",
    metavar="NAME",
    help="The cluster's name in the ownership tags of its connections. Default: $OPERATOR_NAME.",
)
reader_role = click.option(
    "--reader-role",
    "reader_role_name",
    metavar="NAME",
    help="The IAM role to assume in other accounts. Default: $READER_ROLE_NAME.",
)
regions = click.option(
    "--region",
    "regions",
    multiple=True,
    type=REGION,
    help="A region to read. Repeat it for more. Default: $AWS_REGION, or else the profile's.",
)
accounts = click.option(
    "--account",
    "accounts",
    multiple=True,
    type=Field("id", AccountId),
    help="An account to read. Repeat it for more. Default: the credentials' account.",
)
namespace = click.option(
    "--namespace",
    "-n",
    metavar="NAME",
    default="default",
    help="The namespace of manifests that have none.",
)


def _quotas(_: object, __: object, given: Sequence[str]) -> Quotas | None:
    try:
        pairs = dict(text.partition("=")[::2] for text in given)
        return parse(Quotas, pairs, at="quotas") if pairs else None
    except InvalidError as error:
        raise click.BadParameter(str(error)) from None


quota = click.option(
    "--quota",
    "quotas",
    multiple=True,
    metavar="NAME=LIMIT",
    callback=_quotas,
    help="A raised AWS quota, such as peeringsPerVpc=125. Repeat it for more.",
)


def where(command: F) -> F:
    """Add the flags that say what to read. `source` takes their values."""
    return profile(snapshot(regions(accounts(command))))


def output(*formats: str) -> Callable[[F], F]:
    return click.option(
        "--output", "-o", type=click.Choice(formats), default=formats[0], help="The output format."
    )


def settings(**flags: object) -> Settings:
    """Return the function's settings, in which the flags that were given override variables."""
    names = flags.keys() & Settings.model_fields.keys()
    given = {to_camel(name): flags[name] for name in names if flags[name] is not None}
    try:
        return parse(Settings, from_environment(os.environ) | given, at="")
    except InvalidError as error:
        raise click.UsageError(str(error)) from None


def _collect_seldom() -> None:
    # Most that a command makes stays in use, and looking for garbage takes a quarter of the time.
    gc.set_threshold(100_000)


def connect(profile: str | None) -> tuple[Clients, str | None]:
    """Return the clients, and the profile's region."""
    _collect_seldom()
    clients = Boto3Clients(profile=profile)
    try:
        return clients, clients.region
    except ReadError as error:
        raise click.UsageError(str(error)) from None


class Source(NamedTuple):
    """AWS or a snapshot, and what the flags name in it."""

    clients: Clients
    places: Sequence[Where]
    role: str | None

    @contextlib.contextmanager
    def surveying(self) -> Iterator[Surveyor]:
        with _refusing_bad_snapshots(), display.progress() as doing:
            surveyor = Surveyor(self.clients, self.role, doing)
            surveyor.read_vpcs(self.places)
            yield surveyor


@contextlib.contextmanager
def _refusing_bad_snapshots() -> Iterator[None]:
    try:
        yield
    except SnapshotError as error:
        raise ManifestError("--snapshot", str(error)) from None


def load(
    folder: Path, regions: Sequence[str], profile: str | None = None, *, lazy: bool = False
) -> Saved:
    if profile:
        raise click.UsageError("give --snapshot or --profile, not both")
    _collect_seldom()
    with _refusing_bad_snapshots():
        return Saved.load(folder, regions, lazy=lazy)


def _saved_places(saved: Saved, accounts: Sequence[str], regions: Sequence[str]) -> list[Where]:
    """Return what the flags name. What the snapshot lacks is among it, to be reported as unread."""
    if accounts and regions:
        return list(itertools.product(accounts, regions))
    held = [(a, r) for a, r in saved.places if a in (accounts or [a]) and r in (regions or [r])]
    some_region = max(folder.region for folder in saved.folders)
    return [
        *held,
        *((None, region) for region in regions if all(region != each for _, each in held)),
        *((account, some_region) for account in accounts if account not in dict(held)),
    ]


def source(**flags: Any) -> Source:
    """Return what the flags of `where` name. Add `lazy` to ask about a few VPCs of many."""
    profile, accounts, regions = flags["profile"], flags["accounts"], flags["regions"]
    own = settings(**flags)
    if folder := flags.get("snapshot"):
        saved = load(folder, regions, profile, lazy=flags.get("lazy", False))
        return Source(saved, _saved_places(saved, accounts, regions), ANY_ROLE)
    clients, default = connect(profile)
    regions = regions or list(filter(None, [own.region or default]))
    if not regions:
        raise click.UsageError("give --region, or set AWS_REGION")
    places = list(itertools.product(accounts or [None], regions))
    return Source(clients, places, own.reader_role_name)
