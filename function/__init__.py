"""Self-service AWS VPC peering, as a Crossplane composition function."""

import importlib
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# Modules that have moved, and still import under their old paths.
MOVED = {
    "ack": "writers.ack",
    "ack.objects": "plan.types.objects",
    "ack.read": "writers.ack.read",
    "ack.records": "plan.types.records",
    "ack.routes": "writers.ack.routes",
    "cli.audit.connections": "audit.connections",
    "cli.audit.findings": "audit.findings",
    "cli.audit.report": "audit.report",
    "cli.audit.tables": "audit.tables",
    "cli.documents": "manifests.documents",
    "cli.estate": "aws.survey",
    "cli.importer.drafts": "importer.drafts",
    "cli.importer.legacy": "importer.legacy",
    "cli.importer.live": "importer.live",
    "cli.importer.proof": "importer.proof",
    "cli.manifests": "manifests.objects",
    "cli.rehearsal": "preview",
    "cli.rehearsal.aws": "preview.aws",
    "cli.rehearsal.objects": "preview.cluster",
    "cli.rehearsal.outcome": "preview.outcome",
    "cli.rehearsal.routes": "preview.routes",
    "cli.rehearsal.run": "preview.run",
    "cli.subjects": "manifests.subjects",
    "plan.admission": "plan.peering.checks",
    "plan.borrowed": "writers.ack.borrowed_tables",
    "plan.conflicts": "plan.routes.conflicts",
    "plan.connection": "plan.peering.connection",
    "plan.custody": "plan.lifecycle",
    "plan.entry": "plan.kinds",
    "plan.far": "plan.peering.peer_side",
    "plan.freeze": "plan.peering.refused",
    "plan.gate": "plan.peering.admission",
    "plan.identity": "plan.peering.identity",
    "plan.inputs": "plan.types.call",
    "plan.ledger": "plan.routes.ownership",
    "plan.link": "plan.peering.locate",
    "plan.offline": "plan.peering.offline",
    "plan.outputs": "plan.types.result",
    "plan.own_routes": "writers.ack.owned_tables",
    "plan.owned": "plan.peering.owned_tables",
    "plan.pair": "plan.peering.duplicates",
    "plan.policy": "plan.routes.policy",
    "plan.ranges": "topology.ranges",
    "plan.request": "plan.peering.route_request",
    "plan.selection": "plan.routes.selection",
    "plan.shared": "plan.peering.borrowed_tables",
    "plan.window": "writers.ack.window",
    "sandbox.simulation.screen": "cli.simulate.text",
    "snapshot": "topology.model",
    "wire.subject": "wire.xr",
}


class _OldPaths(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, *_: object) -> ModuleSpec | None:
        package, _dot, old = fullname.partition(".")
        return ModuleSpec(fullname, self) if package == "function" and old in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__.removeprefix("function.")
        new = importlib.import_module(f"function.{MOVED[old]}")
        if not hasattr(new, "__path__"):
            sys.modules[module.__name__] = new
            return
        # A package is copied. Importing its old modules would otherwise rebind the new one's names.
        names = {n: v for n, v in vars(new).items() if not isinstance(v, ModuleType)}
        vars(module).update(names | vars(module) | {"__path__": []})


sys.meta_path.insert(0, _OldPaths())
