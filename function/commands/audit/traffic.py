"""The checks of what a packet meets besides routes: ACLs, security groups and DNS attributes."""

from collections.abc import Iterator

from function.analysis import acl_faults
from function.analysis.cures import Cures
from function.analysis.words import commands, sentences, steps
from function.aws.details import Part
from function.aws.survey import Surveyor
from function.commands.audit.report import Check, Finding, Severity
from function.text import count, listed
from function.topology.details import Permission, Reference, Unread
from function.topology.model import Connection, State, Topology, Vpc

_SUBJECTS = {
    Part.ACLS: "network ACLs",
    Part.GROUPS: "security groups",
    Part.DNS_OFF: "DNS attributes",
}


def _needs(topology: Topology) -> dict[Part, list[str]]:
    """Return the VPCs of which each part is checked."""
    peered, resolving = set(), set()
    for c in topology.connections.values():
        ends = {c.requester.end.vpc, c.accepter.end.vpc} if c.state is State.ACTIVE else set()
        peered |= ends
        resolving |= ends if c.requester.dns or c.accepter.dns else set()
    # A stale reference outlives its connection, and so can be in any VPC.
    wanted = {Part.ACLS: peered, Part.GROUPS: set(topology.vpcs), Part.DNS_OFF: resolving}
    return {part: sorted(ids & topology.vpcs.keys()) for part, ids in wanted.items()}


def read(surveyor: Surveyor) -> None:
    for part, ids in _needs(surveyor.survey).items():
        surveyor.read_details([part], ids)


def unread(topology: Topology) -> Iterator[str]:
    for part, ids in _needs(topology).items():
        values = {id_: getattr(topology.details_of(id_), part) for id_ in ids}
        if lacking := {id_: value for id_, value in values.items() if isinstance(value, Unread)}:
            why = next(iter(lacking.values())).why
            vpcs = f"{count(len(lacking), 'VPC')} ({listed(lacking)})"
            yield f"the {_SUBJECTS[part]} of {vpcs}: {why}"


def acls(topology: Topology, connection: Connection, cures: Cures) -> Iterator[Finding]:
    faults = acl_faults.judge(topology, connection)
    severity, id_ = Severity.ERROR if faults.total else Severity.WARNING, connection.id
    open_ports = "allow the ports that the peers use, and 1024-65535 the other way for the replies"
    for vpc, acl, outbound, version in faults.shut:
        peer, what = connection.far(vpc).end.vpc, f"no IPv{version}" if version else "nothing"
        yield Finding(
            check=Check.ACL_DROPS_TRAFFIC,
            severity=severity,
            vpc=vpc,
            connection=id_,
            message=f"{acl} lets {what} {'out to' if outbound else 'in from'} {peer}, though its"
            f" subnets route to {id_}",
            cure=f"if they need the peer, {open_ports}",
        )
    for hop in faults.replies:
        yield Finding(
            check=Check.ACL_DROPS_REPLIES,
            severity=severity,
            vpc=hop.vpc,
            connection=id_,
            message=f"requests can cross {id_}, but {sentences.describe(hop)}",
            cure="an ACL keeps no state, so it must allow the replies too",
            commands=tuple(cure.command for cure in cures.of(hop)),
        )
    if faults.total and not (faults.shut or faults.replies):
        yield Finding(
            check=Check.ACL_DROPS_TRAFFIC,
            severity=severity,
            vpc=faults.acls[0][0],
            connection=id_,
            message=f"no TCP or UDP gets across {id_} and back through"
            f" {listed(acl for _, acl in faults.acls)}",
            cure=open_ports,
            who=", and ".join(
                steps.owner(vpc, topology.vpcs[vpc].account) for vpc in dict(faults.acls)
            ),
        )


def dns(topology: Topology, connection: Connection) -> Iterator[Finding]:
    sides = (connection.requester, connection.accepter)
    for end in (side.end for side in sides if any(each.dns for each in sides)):
        off = topology.details_of(end.vpc).dns_off
        if off and not isinstance(off, Unread):
            yield Finding(
                check=Check.DNS_ATTRIBUTE_OFF,
                severity=Severity.WARNING,
                vpc=end.vpc,
                connection=connection.id,
                message=f"{connection.id} has the DNS option, but {end.vpc} has"
                f" {' and '.join(off)} off",
                cure="the option needs DNS support and DNS hostnames on in both VPCs",
                commands=tuple(commands.enable(end.region, end.vpc, name) for name in off),
            )


def references(topology: Topology, vpc: Vpc) -> Iterator[Finding]:
    groups = topology.details_of(vpc.id).groups
    for id_, group in () if isinstance(groups, Unread) else groups.items():
        stale: dict[tuple[Reference, str], list[str]] = {}
        for way, rules in (("ingress", group.inbound), ("egress", group.outbound)):
            for rule in rules:
                for named in rule.references:
                    if why := _why_stale(topology, vpc, named):
                        stale.setdefault((named, why), []).append(
                            _revoke(vpc, id_, way, rule, named)
                        )
        for (named, why), revokes in stale.items():
            yield Finding(
                check=Check.STALE_GROUP_REFERENCE,
                severity=Severity.WARNING,
                vpc=vpc.id,
                connection=named.connection,
                message=f"{id_} has {count(len(revokes), 'rule')} for {named.group} that can allow"
                f" nothing: {why}",
                cure="remove them; if the traffic is still needed, allow its range",
                commands=tuple(revokes),
                who=steps.owner(id_, group.account or vpc.account),
            )


def _why_stale(topology: Topology, vpc: Vpc, named: Reference) -> str | None:
    # A reference with no connection is within the VPC, or through a transit gateway.
    if named.connection is None:
        return None
    old = vpc.connections.get(named.connection)
    connection = vpc.connection_with(named.vpc or (old.far(vpc.id).end.vpc if old else None))
    if connection is None or connection.state is not State.ACTIVE:
        return f"{named.connection} is {old.state if old else 'gone'}"
    far = connection.far(vpc.id).end
    theirs = topology.details_of(far.vpc).groups
    if far.region != vpc.region:
        return f"{far.vpc} is in another region"
    if not isinstance(theirs, Unread) and named.group not in theirs:
        return f"{far.vpc} no longer has that group"
    return None


def _revoke(vpc: Vpc, group: str, way: str, rule: Permission, named: Reference) -> str:
    ports = "FromPort={},ToPort={},".format(*rule.bounds) if rule.bounds else ""
    pair = f"GroupId={named.group}" + f",UserId={named.account}" * bool(named.account)
    protocol = sentences.PROTOCOLS.get(rule.protocol, rule.protocol)
    permission = f"IpProtocol={protocol},{ports}UserIdGroupPairs=[{{{pair}}}]"
    action = f"revoke-security-group-{way}"
    return commands.ec2(action, vpc.region, "--group-id", group, "--ip-permissions", permission)
