"""Print a simulation for people. All text goes through `_text`, so none is read as markup."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from rich import box
from rich.table import Table
from rich.text import Text

from function.commands.display import Page
from function.commands.manifests.documents import printable
from function.commands.simulate.engine import serving, stand_in
from function.commands.simulate.engine.outsiders import Answer
from function.commands.simulate.engine.simulation import Simulation
from function.commands.simulate.inputs import Inputs
from function.commands.simulate.output import result
from function.commands.simulate.output.losses import Losses
from function.commands.simulate.output.meshes import Meshes
from function.commands.simulate.output.tables import BLACKHOLE, Listing, changes, listings, tally
from function.commands.simulate.output.timeline import UNTOLD, Line, Timeline
from function.commands.simulate.scenario import Scenario
from function.commands.simulate.worlds.connection_ids import Ends
from function.commands.simulate.worlds.snapshot import Snapshot
from function.sandbox.crossplane import Function
from function.sandbox.kube import Ref

_STYLES = {
    "function": "cyan",
    "ACK": "blue",
    "routes": "blue",
    "peer": "magenta",
    "mesh": "cyan",
    "warning": "yellow",
    "sync": "green",
    "refused": "red",
}


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


class Screen(Page):
    """Tells a simulation.

    Attributes:
        problems: What was wrong at the end of any set.
    """

    def __init__(self, *, stderr: bool = False, verbose: bool = False) -> None:
        super().__init__(stderr=stderr)
        self._verbose = verbose
        self.problems: list[str] = []

    def follow(self, scene: Scenario, answer: Answer) -> Simulation:
        """Run a scene, and tell each step as it happens."""
        heard: list[Line] = []
        simulation = Simulation(scene, answer, lambda who, what: heard.append((who, what)))
        cloud, story = simulation.sandbox.cloud, Timeline(simulation, verbose=self._verbose)

        def tell() -> bool:
            lines = [*heard, *story.news()]
            heard.clear()
            for line in (line for line in lines if line[0] != UNTOLD):
                self.step(cloud.clock.now() - simulation.began, *line)
            return bool(lines)

        def play(function: Function, number: int) -> None:
            before, vpcs = listings(cloud), _routed_vpcs(simulation)
            simulation.run(function, tell)
            after, vpcs = listings(cloud), vpcs | _routed_vpcs(simulation)
            self.tables(before, after, {vpc for vpc in vpcs if not story.meshes.is_theirs(vpc)})
            self.members(before, after, story.meshes)
            if (nodes := simulation.node_routes).edits:
                self.heading(f"Node routes: {nodes.edits} changes meanwhile, {nodes.undone} undone")
            last = number == len(scene.syncs)
            if last or self._verbose:
                result.notes(self, simulation, story.meshes, verbose=self._verbose)
            when = f"sync {number}" if number else "before the first sync" * (not last)
            routes = tally(before, after, {*vpcs, *story.meshes.members}, nodes.nodes)
            result.summary(self, simulation, f"Result, {when}" if when else "Result", routes)
            self.problems += (f"{when}: " * bool(when) + each for each in simulation.problems())

        self.opening(scene, cloud.next_ids.items())
        with serving.function_in(cloud, scene.world.account, scene.settings) as function:
            play(function, 0)
            for number, sync in enumerate(scene.syncs, 1):
                self.heading(f"Sync {number} of {len(scene.syncs)}: {sync.name}")
                if simulation.failures():
                    self.line("  Not all is Ready yet. The sync goes ahead even so.", "yellow")
                losses = Losses(cloud, simulation.node_routes.nodes)
                story.new_chapter()
                simulation.sync(sync.inputs)
                if not tell():
                    self.line("  No object is created, changed or deleted.")
                play(function, number)
                result.aftermath(self, simulation, f"Sync {number}", losses)
        return simulation

    def opening(self, scene: Scenario, foretold: Iterable[tuple[Ends, str]] = ()) -> None:
        self.line("The function is real. AWS, Kubernetes, Crossplane and ACK are simulated.")
        paths = [str(source.path) for source in (scene.snapshot, scene.file) if source]
        origin = f"from {' and '.join(paths)}" if paths else "made up to fit the manifests"
        self.heading(f"World, {origin}")
        for line in _world(scene):
            self.line(f"  {line}")
        for (source, peer), id_ in foretold:
            self.line(f"  A request from {source} to {peer} gets the ID {id_}, as a sync names it.")
        self.heading("Steps, in simulated time")

    def step(self, seconds: float, who: str, what: str) -> None:
        grid = Table.grid(padding=(0, 1))
        grid.add_column(min_width=6, justify="right", no_wrap=True)
        grid.add_column(min_width=8, no_wrap=True)
        grid.add_column(overflow="fold")
        emphasis = "bold" if who == "status" else ""
        grid.add_row(
            _text(_clock(seconds), "dim"), _text(who, _STYLES.get(who, "")), _text(what, emphasis)
        )
        for segments in self._console.render_lines(grid, pad=False):
            line = Text.assemble(*((s.text, s.style or "") for s in segments))
            line.rstrip()
            self._console.print(line, soft_wrap=True)

    def tables(
        self, before: Mapping[str, Listing], after: Mapping[str, Listing], vpcs: Collection[str]
    ) -> None:
        both = {**before, **after}
        for vpc in dict.fromkeys(table.vpc for table in both.values() if table.vpc in vpcs):
            self.heading(f"Route tables of {vpc}")
            grid = Table(box=box.SIMPLE_HEAD, show_edge=False)
            for title in ("Table", "Destination", "Before", "After"):
                grid.add_column(title, overflow="fold")
            for id_, table in ((k, t) for k, t in both.items() if t.vpc == vpc):
                old, new = (each[id_].routes if id_ in each else {} for each in (before, after))
                fate = "(new)" * (not old) + "(deleted)" * (not new)
                names = iter([id_, " ".join(filter(None, [table.label, fate]))])
                for destination in old | new:
                    was, now = old.get(destination, "-"), new.get(destination, "removed")
                    lost = destination not in new or now.endswith(BLACKHOLE)
                    grid.add_row(
                        _text(next(names, "")),
                        _text(destination),
                        _text(was),
                        _text("same", "dim")
                        if was == now
                        else _text(now, "red" if lost else "green"),
                    )
                for name in filter(None, names):
                    grid.add_row(_text(name))
            self._console.print(grid)

    def members(
        self, before: Mapping[str, Listing], after: Mapping[str, Listing], meshes: Meshes
    ) -> None:
        """Say in short what has changed in the tables that only meshes route."""
        names = meshes.members
        vpcs = sorted(filter(meshes.is_theirs, names), key=lambda vpc: (names[vpc], vpc))
        found = {vpc: lines for vpc in vpcs if (lines := changes(before, after, vpc))}
        if found:
            self.heading("Route tables of the members")
        for vpc, lines in found.items():
            self.line(f"  {names[vpc]}, {vpc}")
            for line in lines:
                self.line(f"    {line}")


def _routed_vpcs(simulation: Simulation) -> set[str]:
    """Return the VPCs whose tables the networks and peerings of any set may write."""
    networks = simulation.scene.named.networks.values()
    return {network.vpc_id for network in networks} | simulation.peered_vpcs()


def _snapshot(snapshot: Snapshot, inputs: Inputs) -> Iterator[str]:
    for (account, region), count in sorted(Counter(snapshot.homes.values()).items()):
        yield f"{count} VPC{'s' * (count > 1)}  {account}  {region}"
    for key in dict.fromkeys(peering.spec.peer_vpc_id for peering in inputs.peerings):
        if vpc := snapshot.outside.get(key or ""):
            ranges = ", ".join(vpc.cidrs) + " (made up)" * (key in snapshot.made_up)
            yield f"{key} is outside the snapshot. It is taken to exist, with {ranges}."
    if snapshot.lacking:
        yield f"Not saved, so the function cannot read them: {', '.join(snapshot.lacking)}"


def _world(scene: Scenario) -> Iterator[str]:
    world = scene.world
    if scene.snapshot:
        yield from _snapshot(scene.snapshot, scene.named)
    for vpc in world.vpcs:
        place = f"{vpc.account or world.account}  {vpc.region or world.region}"
        tags = ", ".join(f"{key}={value}" for key, value in vpc.tags.items())
        yield f"{vpc.id}  {place}  {', '.join(map(str, vpc.cidrs))}  {tags}".rstrip()
        if vpc.pod_cidr:
            yield f"  Its nodes come and go, and another tool routes {vpc.pod_cidr} to them."
    for link in world.connections:
        yield f"{link.id or 'a connection'}  {link.requester} -> {link.accepter}  {link.state}"
    yield 'The route controller is real too. Its steps are marked "routes".'
    if scene.is_made_up and any(peering.spec.flows for peering in scene.named.peerings):
        yield "No groups, ACLs, hosts or names are made up, so flows need --world or --snapshot."
    for obj in scene.made_up:
        yield f"ACK {Ref.of(obj)}"
    yield f"The function runs in account {world.account}."
    for namespace, account in world.namespaces.items():
        if account != world.account:
            yield f"Namespace {namespace} acts in account {account}, which the function may read."
    for account in sorted({*world.readable} - {world.account, *world.namespaces.values()}):
        yield f"The function may read account {account}."
    for step in scene.named.steps:
        if not step.is_own:
            does = stand_in.describe(step.input)
            yield f"{step.function_ref.name} is not run. For step {step.step}, a stand-in {does}."
    for manifest in scene.named.ignored:
        yield f"Ignored: {manifest.kind} {manifest.name} ({manifest.where()})"
