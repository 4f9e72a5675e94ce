"""The check subcommand."""

import click

from function.api import flows
from function.api.errors import InvalidError
from function.api.fields import GroupId, VpcId
from function.api.network import SecurityGroupMode
from function.commands import display, session
from function.commands.check import path, text
from function.commands.flags import Field
from function.commands.manifests.documents import printable
from function.topology.flows import Cni, Verdict, is_name

_END = Field("end", flows.End)
_PORT = click.IntRange(1, 65535)


@click.command("check")
@click.option(
    "--from",
    "source",
    required=True,
    type=_END,
    metavar="SOURCE",
    help="An IP address, a CIDR range, or the ID of an instance, network interface, security"
    " group, subnet or VPC.",
)
@click.option(
    "--to",
    required=True,
    type=_END,
    metavar="DESTINATION",
    help="A DNS name, or anything that --from takes.",
)
@click.option("--port", type=_PORT, metavar="PORT", help="The destination's port. icmp needs none.")
@click.option(
    "--protocol",
    type=click.Choice([each.value for each in flows.Protocol], case_sensitive=False),
    default=flows.Protocol.TCP.value,
    help="The protocol. icmp means a ping.",
)
@click.option(
    "--source-port",
    type=_PORT,
    metavar="PORT",
    help="The port that replies go to. Default: 32768-60999.",
)
@click.option(
    "--source-group",
    "groups",
    multiple=True,
    type=Field("id", GroupId),
    help="A security group of the senders, if --from does not tell it. Repeat it for more.",
)
@click.option(
    "--vpc", type=Field("id", VpcId), help="The source's VPC, if several VPCs have its address."
)
@click.option(
    "--external-snat",
    is_flag=True,
    help="EKS pods leave with their own addresses, as with AWS_VPC_K8S_CNI_EXTERNALSNAT.",
)
@click.option(
    "--security-group-mode",
    "mode",
    type=click.Choice([each.value for each in SecurityGroupMode], case_sensitive=False),
    default=SecurityGroupMode.STRICT.value,
    help="The CNI's POD_SECURITY_GROUP_ENFORCING_MODE, for pods with groups of their own.",
)
@session.where
@session.reader_role
@session.output("text", "json")
def command(
    source: str,
    to: str,
    port: int | None,
    protocol: str,
    source_port: int | None,
    groups: tuple[str, ...],
    vpc: str | None,
    external_snat: bool,
    mode: str,
    output: str,
    **flags: object,
) -> None:
    """Tell whether traffic gets through, and what blocks it.

    It follows the traffic there and back through DNS, security groups, network ACLs and routes.
    check only reads AWS, and sends no packet.

    The source must be in the accounts and regions that you give. Its peer VPCs are read wherever
    they are, which needs --reader-role in another account.

    \b
    Example:
      function-vpc-peering check --region us-west-2 \\
        --from 10.0.1.5 --to db.orders.internal --port 5432

    \b
    Exit codes:
      0  Reachable: all of the traffic gets through.
      1  Blocked or Partial: all or some of the traffic is blocked.
      2  A flag or a file cannot be used.
      3  Unknown: a part of the path could not be read or judged.
    """
    if is_name(source):
        raise click.BadParameter("a source is an address, a range or an ID", param_hint="--from")
    if protocol == flows.Protocol.ICMP:
        port = source_port = None
    elif port is None:
        raise click.UsageError(f"give --port for {protocol}")
    cni = Cni(external_snat, mode == SecurityGroupMode.STANDARD)
    question = path.Question(source, to, protocol, port, source_port, groups, vpc, cni)
    try:
        with session.source(lazy=True, **flags).surveying() as surveyor:
            report = path.ask(surveyor, question)
    except InvalidError as error:
        raise click.UsageError(printable(str(error))) from None

    if output == "json":
        display.print_json(report.model_dump(mode="json"))
    else:
        text.show(display.Page(), report)
    verdict = report.verdict
    session.finish(found=verdict.blocked, incomplete=verdict is Verdict.UNKNOWN)
