"""The `removed` blocks and the command that make Terraform forget resources."""

import shlex
from collections.abc import Iterator, Sequence

from function.commands.importer.terraform.handover import Handover
from function.text import listed

_NOTHING = "# There is nothing for this file to remove.\n"
_BLOCKS = """\
# Written by function-vpc-peering import. Delete the code of each resource or module that is named
# here. Apply only a plan with 0 to add, 0 to change and 0 to destroy.
"""
_BLOCK = """
removed {{
  from = {}
  lifecycle {{
    destroy = false
  }}
}}
"""
_COMMAND = """\
# Written by function-vpc-peering import. Run it in Terraform's folder, and then take these
# instances out of the code. Apply only a plan with 0 to add, 0 to change and 0 to destroy.
terraform state rm"""


def divide(handover: Handover) -> tuple[list[str], list[str]]:
    """Return the outermost blocks of code that go whole, and the instances that none covers."""
    kept = {block for resource in handover.staying for block in resource.blocks}
    whole, rest = set(), []
    for resource in handover.going:
        if block := next((block for block in resource.blocks if block not in kept), None):
            whole.add(block)
        else:
            rest.append(resource.address)
    return sorted(whole), rest


def shared_code(blocks: Sequence[str], handover: Handover) -> Iterator[str]:
    """Warn of a block whose code another module call may use. A state names no module's source."""
    kept: dict[str, set[str]] = {}
    for block in (block for resource in handover.staying for block in resource.blocks[1:]):
        kept.setdefault(_within_module(block), set()).add(block)
    for block in blocks:
        if block.count(".") > 1 and (others := kept.get(_within_module(block))):
            yield (
                f"deleting the code of {block} also destroys {listed(sorted(others))} if their"
                " modules have one source; if so, give its module a copy of the source first"
            )


def _within_module(block: str) -> str:
    return ".".join(block.split(".")[-2:])


def removed_blocks(blocks: Sequence[str]) -> str:
    return _BLOCKS + "".join(map(_BLOCK.format, blocks)) if blocks else _NOTHING


def state_rm(addresses: Sequence[str]) -> str:
    """Return one command for all, so that the state is locked and written once."""
    command = " \\\n  ".join((_COMMAND, *map(shlex.quote, addresses)))
    return f"{command}\n" if addresses else _NOTHING
