import os
import re

import pytest
from crossplane.function.proto.v1 import run_function_pb2_grpc as grpcv1

from function.aws.checker import Checker
from function.commands.simulate.engine import stand_in
from function.commands.simulate.engine.serving import served
from function.fn import FunctionRunner
from function.state.keys import KEY_PREFIX
from tests.examples import recording, rendering
from tests.examples.rendering import Render
from tests.install import tools

PEER, DEFAULT = "10.16.0.0/16", "0.0.0.0/0"
LINK = {"connection-0": set()}
S3 = {"endpoint-s3": set()}
FAR = {"peer-side": set()}


def tables(*destinations, names=("private-a", "private-b")):
    return {f"table-{name}": set(destinations) for name in names}


def one_table(name, cidr, **more):
    empty = LINK | more | tables(names=[name])
    return {None: empty, "created": empty, "active": empty | tables(cidr, names=[name])}


def existing_tables(cidr, **more):
    """The route set, for the controller, comes once the connection is active."""
    return {None: LINK, "created": LINK | more, "active": LINK | more | {"routes": {cidr}}}


# By example and observed file: each object's name in the Composition, and its routes.
EXPECTED = {
    # With no AWS to read, a grant is only kept.
    "app-to-database": existing_tables(PEER, **FAR)
    | {"active": existing_tables(PEER, grant=set(), **FAR)["active"]},
    "blocked-flow": existing_tables(PEER, **FAR),
    "claim": one_table("private", PEER),
    "cross-account": {
        None: LINK | tables(),
        "created": LINK | S3 | tables(DEFAULT),
        "active": LINK | S3 | tables(DEFAULT, PEER),
    },
    "eks-to-services": existing_tables(PEER, **FAR),
    "existing-connection": {
        None: LINK | tables(names=["analytics"]),
        "active": LINK | tables("10.1.0.0/16", names=["analytics"]),
    },
    "gardener": {None: LINK, "active": LINK | {"routes": {PEER}}},
    "hub-and-spokes": existing_tables("10.0.0.0/16", **FAR),
    # Only AWS could show which VPCs have the tags.
    "hub-and-spokes-mesh": {None: {}},
    "new-vpc": {
        None: LINK | tables(),
        "created": LINK | S3 | tables(),
        "active": LINK | S3 | tables(PEER),
    },
    "peer-side": existing_tables("10.1.0.0/16", **FAR),
    "platform-xr": one_table("private", PEER, config=set()),
    "same-account": existing_tables("10.1.0.0/16"),
    "shortest": existing_tables(PEER),
    "three-tenants": existing_tables(PEER),
    "two-accounts": existing_tables("172.21.0.0/16"),
    # Only AWS could show the vendor's request.
    "vendor": existing_tables("192.168.248.0/21") | {None: {}},
}
STEPS = [(name, observed) for name, steps in EXPECTED.items() for observed in steps]


def check(render, xr, objects):
    routes = {
        re.sub("^(routes|grant)-.*", r"\1", name.removeprefix(KEY_PREFIX)): {
            cidr
            for route in obj.get("spec", {}).get("routes", ())
            for cidr in route.get("destinations") or [route["destinationCIDRBlock"]]
        }
        for name, obj in objects.items()
    }
    assert routes == EXPECTED[render.example][render.observed]
    phases = {
        None: ("Requesting", "WaitingForInputs"),
        "created": ("PendingAcceptance",),
        "active": ("Routing",),
    }
    assert xr["status"].get("peering", xr["status"])["phase"] in phases[render.observed]


@pytest.mark.parametrize("name", recording.NAMES)
def test_render_files_are_what_a_simulation_records(name):
    folder = recording.EXAMPLES / name / "render"
    saved = {p.name: p.read_text() for p in folder.iterdir() if p.name in recording.HEADERS}
    assert saved == recording.render_files(name), f"write them again: {recording.COMMAND}"
    steps = {f"observed-{observed}.yaml" for observed in EXPECTED[name] if observed}
    assert steps == {file for file in saved if file.startswith("observed")}


@pytest.mark.parametrize(("name", "observed"), STEPS)
def test_each_step_emits_its_objects(name, observed):
    render = Render(name, observed)
    check(render, *rendering.directly(render))


class OtherFunction(grpcv1.FunctionRunnerServiceServicer):
    async def RunFunction(self, request, context):
        return stand_in.run(request)


@pytest.fixture(scope="module", params=rendering.clis() or [None])
def cli(request):
    return request.param or pytest.skip("needs crossplane on PATH")


@pytest.fixture(scope="module")
def addresses():
    function = FunctionRunner(Checker(rendering.NoCredentials()), {})
    with served(function) as own, served(OtherFunction()) as other:
        yield own, other


@pytest.mark.thorough
@pytest.mark.parametrize(("name", "observed"), STEPS)
def test_crossplane_renders_each_step(name, observed, cli, addresses, tmp_path):
    render = Render(name, observed)
    xr, objects = rendering.with_crossplane(render, cli, addresses, tmp_path)
    check(render, xr, objects)
    if rendering.subcommand(cli) == rendering.WITH_CORE:  # The other prints no such conditions.
        reasons = {c["type"]: c["reason"] for c in xr["status"]["conditions"]}
        assert (reasons["Synced"], reasons["AWSReachable"]) == ("ReconcileSuccess", "Offline")


@pytest.mark.thorough
def test_the_manuals_commands_work_as_written(cli, tmp_path):
    page = "simulate.md" if rendering.core_flags(cli) else "../README.md"
    (serve,) = tools.blocks(page, "sh", "--insecure")
    (render,) = tools.blocks(page, "sh", f"crossplane {rendering.subcommand(cli)}")
    assert bool(rendering.core_flags(cli)) == ("--crossplane-binary" in render)
    (tmp_path / "crossplane").symlink_to(cli)
    script = f"""
        {serve.strip()} >"$HOME/log" &
        trap "kill $!" EXIT
        until grep -qs serving "$HOME/log"; do kill -0 $!; sleep 0.1; done
        {render}
    """
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"

    # The manual's port is fixed, and may be in use on this machine.
    printed = tools.output(
        *(*tools.own_network(), "bash", "-ec", script),
        cwd=recording.ROOT,
        env=os.environ | {"PATH": path, "HOME": str(tmp_path)},
    )

    observed = re.search(r"observed-(\w+)", render)[1]
    check(Render("cross-account", observed), *rendering.parse(printed))
