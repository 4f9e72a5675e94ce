"""The command line. With no subcommand it serves, as Crossplane expects."""

import click

from function.commands import Commands, serve


@click.group(
    cls=Commands,
    params=list(serve.command.params),
    invoke_without_command=True,
    context_settings={"show_default": True},
)
@click.version_option(package_name="function-vpc-peering")
@click.pass_context
def cli(context: click.Context, /, **flags: object) -> None:
    """Self-service AWS VPC peering for Crossplane.

    With no command, this serves the composition function, which is how Crossplane runs it. The
    options below are that server's. For a command's own options, give --help after its name.

    Of the commands, only route-controller changes anything in AWS.

    \b
    Example, with no cluster and no AWS account:
      function-vpc-peering simulate examples/app-to-database
    """
    if not context.invoked_subcommand:
        context.invoke(serve.command, **flags)
