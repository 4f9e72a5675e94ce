"""Real Terraform, which reaches only the sandbox and downloads nothing."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.world import ACCOUNT, REGION

PARTY = "terraform"


def _provider(name):
    """Return the folder of a provider's program, or skip the test."""
    mirror = os.environ.get("TERRAFORM_PLUGINS_DIR")
    found = mirror and sorted(Path(mirror).glob(f"*/hashicorp/{name}/*/*/terraform-provider-*"))
    if not found:
        pytest.skip(f"needs TERRAFORM_PLUGINS_DIR, an unpacked mirror with the {name} provider")
    return found[-1].parent.resolve()


class Terraform:
    """A folder of code. Commands run in it see none of the developer's own configuration."""

    def __init__(self, folder, providers=("aws",)):
        if not shutil.which("terraform"):
            pytest.skip("needs terraform on PATH")
        self.folder = folder
        # An installed provider is hashed each time that it starts, and aws is over a gigabyte.
        overrides = "".join(
            f'"hashicorp/{p}" = {json.dumps(str(_provider(p)))}\n' for p in providers
        )
        settings = folder / "terraform.rc"
        settings.write_text(f"provider_installation {{\ndev_overrides {{\n{overrides}}}\n}}\n")
        self.env = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
        self.env |= {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "CHECKPOINT_DISABLE": "1",
            "TF_CLI_CONFIG_FILE": str(settings),
            "GOGC": "400",
        }

    def connect(self, endpoint, account=ACCOUNT, alias=None):
        """Configure an aws provider for the sandbox. Each one adds seconds to every command."""
        access = endpoint.environment(account, PARTY)
        block = {
            "region": REGION,
            "access_key": access["AWS_ACCESS_KEY_ID"],
            "secret_key": access["AWS_SECRET_ACCESS_KEY"],
            "skip_metadata_api_check": True,
            "endpoints": {"ec2": endpoint.url, "sts": endpoint.url},
        } | ({"alias": alias} if alias else {})
        path = self.folder / f"provider-{alias or 'default'}.tf.json"
        path.write_text(json.dumps({"provider": {"aws": block}}))
        self.env["AWS_ENDPOINT_URL"] = endpoint.url

    def variables(self, **values):
        (self.folder / "terraform.tfvars.json").write_text(json.dumps(values))

    def run(self, command, *arguments):
        """Return what a command of Terraform prints, or fail with it. Modules need a `get`."""
        return self._output("terraform", command, "-no-color", *arguments).stdout

    def shell(self, script, typed="", **variables):
        """Run lines as a person would, and return the finished process, or fail."""
        return self._output("bash", "-eo", "pipefail", "-c", script, typed=typed, **variables)

    def _output(self, *command, typed="", **variables):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.env | variables,
            input=typed,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done
