"""The doctor subcommand."""

import contextlib
from collections import Counter
from collections.abc import Callable, Sequence

import click
import httpx2
from lightkube import Client, ConfigError

from function.commands import display, session
from function.commands.doctor import accounts, checks, gather, programs, report, roles
from function.commands.doctor.aws import Aws
from function.commands.doctor.cluster import Cluster
from function.commands.doctor.facts import Facts, Finding, Status, UnknownError
from function.commands.kubeconfig import load
from function.text import count

_LOOKS = {
    Status.OK: ("ok", "green"),
    Status.FAULT: ("FAULT", "bold red"),
    Status.NOT_CHECKED: ("not checked", "yellow"),
}


def _arn(_: object, __: object, arn: str | None) -> str | None:
    if arn is not None and not accounts.ROLE.fullmatch(arn):
        raise click.BadParameter(
            "must be a role's ARN, such as arn:aws:iam::444455556666:role/name"
        )
    return arn


def _role(party: str, whose: str) -> Callable[[session.F], session.F]:
    return click.option(
        f"--{party}-role-arn",
        party,
        metavar="ARN",
        callback=_arn,
        help=f"{whose} IAM role. Default: the one that IRSA or Pod Identity gives it.",
    )


def _connect(paths: str, context: str | None) -> tuple[Cluster, str]:
    """Return the cluster, and its name in the kubeconfig."""
    try:
        config = load(paths, context)
        return Cluster(Client(config)), config.context.cluster
    except (ConfigError, OSError, ValueError, httpx2.InvalidURL) as error:
        why = f"--kubeconfig, --context: cannot find the cluster: {error}"
        raise click.UsageError(why) from None


def _aws(profiles: Sequence[str], facts: Facts) -> Aws:
    connected = {name: session.connect(name or None) for name in profiles or [""]}
    regions = [region for _, region in connected.values()]
    with contextlib.suppress(UnknownError):
        regions.append(programs.settings_of(facts).region)
    return Aws(
        {name or "the default": clients for name, (clients, _) in connected.items()},
        next(filter(None, regions), "us-east-1"),
    )


def _print(results: Sequence[checks.Result]) -> None:
    page, said = display.Page(), dict[Finding, str]()
    for result in results:
        word, style = _LOOKS[result.status]
        page.line(f"{word:<12} {result.check}", style)
        for finding in result.findings:
            if (first := said.setdefault(finding, result.check)) != result.check:
                page.line(f"  As for {first}: {finding.message}")
                continue
            fault = finding.status is Status.FAULT
            page.line(f"  {'Fault' if fault else 'Not checked'}: {finding.message}")
            page.code(f"    {'Cure' if fault else 'To check it'}: {finding.cure}")
    totals = Counter(result.status for result in results)
    page.line()
    page.line(
        f"{count(len(results), 'check')}: {totals[Status.OK]} ok, {totals[Status.FAULT]} with"
        f" faults, {totals[Status.NOT_CHECKED]} not checked."
    )


@click.command("doctor")
@click.option(
    "--kubeconfig",
    metavar="FILE",
    envvar="KUBECONFIG",
    default="~/.kube/config",
    help="A kubeconfig, or several as in $KUBECONFIG, which overrides the default.",
)
@click.option("--context", metavar="NAME", help="Its context. Default: the current one.")
@click.option(
    "--profile",
    "profiles",
    multiple=True,
    metavar="NAME",
    help="An AWS profile. Repeat it for each account. Default: the usual AWS credentials.",
)
@_role("function", "The function's")
@_role("ack", "ACK's")
@_role("writer", "The route controller's")
@click.option(
    "--without-route-controller", is_flag=True, help="The install leaves the route controller out."
)
@session.output("text", "json")
def command(
    kubeconfig: str,
    context: str | None,
    profiles: tuple[str, ...],
    without_route_controller: bool,
    output: str,
    **flags: str | None,
) -> None:
    """Check an install, and give the cure for each fault.

    It checks Crossplane, the function, ACK, the route controller, the admission policies, each
    namespace's account and the IAM roles. doctor changes nothing, in the cluster or in AWS.

    \b
    Example:
      function-vpc-peering doctor --context prod --profile prod --profile data

    \b
    Exit codes:
      0  Every check passed.
      1  There is a fault.
      2  A flag or the kubeconfig cannot be used.
      3  No fault was found, but something could not be checked.
    """
    cluster, name = _connect(kubeconfig, context)
    given = {party: arn for party in roles.PARTIES if (arn := flags[party])}
    facts = Facts(session.now(), given, wants_controller=not without_route_controller)
    with display.progress() as doing:
        doing("reading the cluster")
        facts = gather.from_cluster(facts, cluster)
        doing("asking IAM")
        facts = gather.from_aws(facts, _aws(profiles, facts), name)
    results = checks.run(facts)
    if output == "json":
        display.print_json(report.of(results).model_dump(mode="json"))
    else:
        _print(results)
    found = {result.status for result in results}
    session.finish(found=Status.FAULT in found, incomplete=Status.NOT_CHECKED in found)
