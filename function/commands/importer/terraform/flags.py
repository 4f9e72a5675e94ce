"""The flags of import for Terraform, and the files that it writes for it."""

from dataclasses import dataclass
from pathlib import Path

import click

from function.commands.importer.terraform import forgetting
from function.commands.importer.terraform.handover import Handover
from function.commands.manifests.documents import ManifestError
from function.text import count, listed

_FILE = click.Path(dir_okay=False, path_type=Path)

state = click.option(
    "--terraform",
    "state_file",
    metavar="FILE",
    help="A file with the output of `terraform show -json`, or - for standard input.",
)
removed_blocks = click.option(
    "--removed-blocks",
    type=_FILE,
    help="Write `removed` blocks to this file. They make Terraform forget each resource or module"
    " that is imported whole.",
)
state_rm = click.option(
    "--state-rm",
    type=_FILE,
    help="Write a `terraform state rm` script to this file. It makes Terraform forget what is"
    " imported and has no `removed` block.",
)


@dataclass(frozen=True)
class Report:
    notes: list[str]
    problems: list[str]
    summary: str


@dataclass(frozen=True)
class Files:
    blocks: Path | None
    script: Path | None

    def check(self, state_file: str | None) -> None:
        if state_file == "":
            raise click.UsageError("--terraform: is empty; give a file, or - for standard input")
        given = [path for path in (self.blocks, self.script) if path]
        if given and not state_file:
            raise click.UsageError("--removed-blocks and --state-rm need --terraform")
        if Path("-") in given or len({path.resolve() for path in given}) < len(given):
            raise click.UsageError(
                "--removed-blocks and --state-rm each need a file of their own; standard output"
                " has the manifests"
            )

    def write(self, handover: Handover) -> Report:
        """Write the files that were asked for."""
        blocks, rest = forgetting.divide(handover)
        if not self.blocks:
            blocks, rest = [], [resource.address for resource in handover.going]
        texts = {
            self.blocks: forgetting.removed_blocks(blocks),
            self.script: forgetting.state_rm(rest),
        }
        _save({path: text.encode() for path, text in texts.items() if path})

        problems = list(handover.problems)
        if rest and self.blocks and not self.script:
            problems.append(
                f"a removed block cannot name {listed(rest)}, since other instances stay; give"
                " --state-rm too"
            )
        ways = [f"{count(len(blocks), 'block')} in {self.blocks}"] if self.blocks else []
        ways += [f"{count(len(rest), 'instance')} in {self.script}"] if self.script else []
        how = ", and ".join(ways) or "give --removed-blocks or --state-rm"
        return Report(
            [*handover.notes, *forgetting.shared_code(blocks, handover)],
            problems,
            f"Terraform keeps {count(len(handover.staying), 'resource')}, and must forget"
            f" {len(handover.going)}: {how}.",
        )


def _save(files: dict[Path, bytes]) -> None:
    try:
        for path, data in files.items():
            # It may be code, or blocks that are not applied yet and so keep a connection alive.
            if path.is_file() and path.read_bytes() not in (b"", data):
                raise ManifestError(
                    str(path), "exists with other content; delete it, or name another"
                )
            if not path.parent.is_dir():
                raise ManifestError(str(path), "cannot write it: its folder does not exist")
        for path, data in files.items():
            path.write_bytes(data)
    except OSError as error:
        raise ManifestError(str(path), f"cannot write it: {error.strerror}") from None
