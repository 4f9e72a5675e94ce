"""The import subcommand."""

from pathlib import Path
from typing import Any

import click

from function.api.dumper import dump
from function.api.fields import VpcId
from function.commands import display, session
from function.commands.flags import Field
from function.commands.importer import drafts, legacy, live, notes, planning
from function.commands.importer.terraform import flags as terraform
from function.commands.importer.terraform import handover, state
from function.commands.manifests import objects, xrs
from function.text import count


@click.command("import")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@session.where
@click.option(
    "--vpc",
    "vpcs",
    multiple=True,
    type=Field("id", VpcId),
    help="Import only this VPC's side of its connections. Repeat it for more. Default: every VPC.",
)
@click.option(
    "--namespace",
    "-n",
    metavar="NAME",
    default="default",
    help="The namespace of the peerings. An object of the old operator keeps its own. {account}"
    " stands for the VPC's account.",
)
@click.option(
    "--ack-namespace",
    metavar="NAME",
    help="The namespace of the networks' ACK objects. It may hold {account}."
    f" Default: {drafts.ACK_NAMESPACE}.",
)
@click.option(
    "--existing",
    "existing_files",
    multiple=True,
    metavar="FILE",
    help="The manifests that the cluster has. Their sides are left out. Repeat it for more.",
)
@terraform.state
@terraform.removed_blocks
@terraform.state_rm
@session.reader_role
@session.operator_name
@session.output("yaml", "json")
def command(
    files: tuple[str, ...],
    vpcs: tuple[str, ...],
    namespace: str,
    ack_namespace: str | None,
    output: str,
    state_file: str | None,
    removed_blocks: Path | None,
    state_rm: Path | None,
    existing_files: tuple[str, ...],
    **flags: Any,
) -> None:
    """Write manifests for the connections that exist.

    The manifests go to standard output, and applying them changes nothing in AWS. import only
    reads AWS.

    By default it imports every active connection. With --terraform, it imports only those in a
    Terraform state. With FILE, it imports only those of the old vpc-peering-operator's r4.vc/v1
    objects. FILE is a file, a folder, or - for standard input.

    \b
    Example:
      function-vpc-peering import --region us-west-2 -n team-a > imported.yaml

    \b
    Exit codes:
      0  Everything that you asked for was imported.
      1  Something was not imported, or applying the output would change AWS.
      2  A flag or a file cannot be used.
      3  An account or a region could not be read.
    """
    settings = session.settings(**flags)
    namespaces = drafts.Namespaces(namespace, ack_namespace or drafts.ACK_NAMESPACE)
    namespaces.check(several_accounts=len(set(flags["accounts"])) > 1)
    for_terraform = terraform.Files(removed_blocks, state_rm)
    for_terraform.check(state_file)
    if files and state_file:
        raise click.UsageError("give --terraform or the old operator's files, not both")
    shown = state.read(state_file) if state_file else None
    among = handover.connections(shown) if shown else None
    old = legacy.read(objects.load(files)) if files else None
    given = xrs.among(objects.load(existing_files), "default")
    with session.source(**flags).surveying() as surveyor:
        seen = surveyor.survey

    draft = drafts.Draft(seen, settings, namespaces, planning.existing_sides(given, seen, settings))
    for vpc in vpcs:
        if vpc not in seen.vpcs:
            draft.problems.append(f"--vpc: {vpc} is not in the accounts and regions that were read")
    if old is None:
        live.add(draft, vpcs, among)
    else:
        legacy.add(draft, [o for o in old if not vpcs or o.spec.source_vpcid in vpcs])
    documents = draft.documents()
    problems = [*draft.problems, *planning.objections(documents, seen, settings)]
    remarks = notes.of(draft, documents)
    peerings = len(draft.peerings)
    networks = count(len(documents) - peerings, "network")
    summary = f"Wrote {count(peerings, 'peering')} and {networks}."
    if shown:
        report = for_terraform.write(handover.of(shown, draft, vpcs))
        remarks += report.notes
        problems += report.problems
        summary += f" {report.summary}"

    if output == "json":
        display.print_json({"apiVersion": "v1", "kind": "List", "items": documents})
    else:
        click.echo(dump(documents), nl=False)
    page = display.Page(stderr=True)
    for note in dict.fromkeys(remarks):
        page.line(f"Note: {note}", "yellow")
    for problem in problems:
        page.line(f"Problem: {problem}", "red")
    for place in seen.unreadable:
        page.line(f"Not read: {place}", "red")
    page.line(summary, "bold")
    session.finish(found=bool(problems), incomplete=bool(seen.unreadable))
