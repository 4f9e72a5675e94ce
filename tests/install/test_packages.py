"""The layout of what `package/build` writes."""

import hashlib
import io
import json
import os
import re
import tarfile

import pytest
import yaml

from function.aws.actions import SERVICES
from tests.cluster import chart
from tests.install import tools

ENTRYPOINT = ["/venv/bin/function-vpc-peering"]


def _tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def _untar(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}


def runtime_image(architecture="amd64"):
    """Return an image of one file. Building the real one needs a registry, for its base."""
    layer = _tar({"runtime": b"here"})
    config = {
        "architecture": architecture,
        "os": "linux",
        "config": {"Entrypoint": ENTRYPOINT},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "Layers": ["layer.tar"]}]
    texts = {"config.json": json.dumps(config), "manifest.json": json.dumps(manifest)}
    return _tar({"layer.tar": layer} | {name: text.encode() for name, text in texts.items()})


def test_the_image_keeps_the_model_of_every_service_that_is_called():
    kept = re.findall(r"! -name (\S+)", (tools.ROOT / "Dockerfile").read_text())

    assert {"ec2", "sts", *SERVICES.values()} <= set(kept)


def test_a_flag_is_not_taken_for_the_folder():
    printed = tools.output(tools.PACKAGE / "build", "--help", env={"PATH": "/usr/bin:/bin"})

    assert "Usage: package/build [FOLDER]" in printed


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    tools.need("crossplane")
    folder = tmp_path_factory.mktemp("packages")
    (folder / "runtime.tar").write_bytes(runtime_image())
    env = {"PATH": os.environ["PATH"], "HOME": folder, "RUNTIME_IMAGE": folder / "runtime.tar"}
    tools.output(tools.PACKAGE / "build", folder, env=env)
    return folder


def _open(path):
    """Return an xpkg's config, the files of each layer, and the objects of its package.yaml."""
    files = _untar(path.read_bytes())
    (manifest,) = json.loads(files["manifest.json"])
    config = json.loads(files[manifest["Config"]])["config"]
    layers = [_untar(files[name]) for name in manifest["Layers"]]
    (package,) = (layer["package.yaml"] for layer in layers if "package.yaml" in layer)
    # A tarball has no layer annotations. The CLI makes them from these labels when it pushes.
    marks = [mark for key, mark in config["Labels"].items() if key.startswith("io.crossplane.xpkg")]
    assert marks == ["base"]
    return config, layers, [obj for obj in yaml.load_all(package, yaml.CSafeLoader) if obj]


def test_the_function_package_is_the_image_with_its_meta_and_input(built):
    config, layers, (meta, input_) = _open(built / "function-vpc-peering-amd64.xpkg")

    assert (config["Entrypoint"], layers[0]) == (ENTRYPOINT, {"runtime": b"here"})
    assert (meta["kind"], meta["metadata"]["name"]) == ("Function", "function-vpc-peering")
    assert meta["spec"]["capabilities"] == ["composition"]
    assert input_["metadata"]["name"] == "inputs.peering.fn.crossplane.io"


def test_the_configuration_package_holds_what_the_chart_would_apply(built):
    def identities(objects):
        return sorted((obj["apiVersion"], obj["kind"], obj["metadata"]["name"]) for obj in objects)

    _, layers, (meta, *objects) = _open(built / "configuration-vpc-peering.xpkg")
    applied = [o for o in chart.render() if o["kind"].startswith("Composit")]

    assert (meta["kind"], len(layers)) == ("Configuration", 1)
    assert identities(objects) == identities(applied)
