"""Run a printed `aws` command against the sandbox's cloud, refusing what the AWS CLI would."""

import functools
import json
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

import botocore.session
import jmespath
from botocore import xform_name
from botocore.validate import validate_parameters

from function.sandbox.cloud import Caller
from function.sandbox.cloud.groups import PROTOCOL_NUMBERS


def run(cloud, command, account):
    """Return the reply. A wrong command raises ValueError, or botocore's ParamValidationError."""
    program, service, name, *words = shlex.split(command, comments=True)
    if program != "aws" or name not in _operations(service):
        raise ValueError(f"no such command: {program} {service} {name}")
    operation, flags = _operations(service)[name], _flags(words)
    region = flags.pop("region", ["us-east-1"] if service == "route53" else None)
    if not region:
        raise ValueError(f"the command names no region: {command}")
    if operation.name == "CreateNetworkAclEntry":
        flags = _acl_flags(flags)
    params = _params(operation.input_shape, flags)
    validate_parameters(params, operation.input_shape)
    return cloud.call(Caller(account, *region), operation.name, params)


# It notes its arguments, and answers a lookup with the file that `paste` has left for it.
_AWS = """#!/bin/sh
printf '%s\\t' aws "$@" >>calls
echo >>calls
case $2 in describe-*) cat found ;; esac
"""


def paste(cloud, text, account):
    """Run a text in a POSIX shell, and return the actions of the `aws` commands that it ran.

    The shell runs it twice if it has a lookup: once to ask, and once with the cloud's answer.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "aws").write_text(_AWS)
        (folder / "aws").chmod(0o700)

        def calls(found):
            (folder / "found").write_text(found)
            (folder / "calls").write_text("")
            env = {"PATH": f"{folder}:/usr/bin:/bin"}
            done = subprocess.run(["/bin/sh", "-ec", text], cwd=name, env=env, capture_output=True)
            assert (done.returncode, done.stderr) == (0, b"")
            return [line.split("\t")[:-1] for line in (folder / "calls").read_text().splitlines()]

        made = calls("")
        if made and "--query" in made[0]:
            *lookup, _, query, flag, output = made[0]
            assert (flag, output) == ("--output", "text")
            rows = jmespath.search(query, run(cloud, shlex.join(lookup), account))
            made = calls("".join("\t".join(row) + "\n" for row in rows))[1:]
    for words in made:
        run(cloud, shlex.join(words), account)
    return [words[2] for words in made]


@functools.cache
def _operations(service):
    model = botocore.session.Session().get_service_model(service)
    return {xform_name(name, "-"): model.operation_model(name) for name in model.operation_names}


def _flags(words):
    flags, values = {}, None
    for word in words:
        if word.startswith("--"):
            flag, equals, value = word[2:].partition("=")
            values = flags[flag] = [value] if equals else []
        elif values is None:
            raise ValueError(f"{word} follows no flag")
        else:
            values.append(word)
    return flags


def _acl_flags(flags):
    """For this command the CLI has `--ingress`, and knows some protocols by name."""
    names = {name: PROTOCOL_NUMBERS[name] for name in ("tcp", "udp", "icmp")} | {"all": "-1"}
    return {
        {"ingress": "no-egress"}.get(flag, flag): [names.get(value, value) for value in values]
        for flag, values in flags.items()
    }


def _params(shape, flags):
    names = {xform_name(name, "-"): name for name in shape.members}
    params = {}
    for flag, values in flags.items():
        name = names.get(flag) or names.get(flag.removeprefix("no-"))
        if name is None or (values and flag not in names):
            raise ValueError(f"unknown option: --{flag}")
        params[name] = _value(shape.members[name], values) if values else flag in names
    return params


def _value(shape, words):
    is_nested = shape.type_name in ("list", "structure")
    if is_nested and len(words) == 1 and words[0].startswith(("{", "[")):
        return json.loads(words[0])
    if shape.type_name == "list":
        return [_value(shape.member, [word]) for word in words]
    if len(words) > 1 or shape.type_name == "boolean":
        raise ValueError(f"too many values: {shlex.join(words)}")
    if not is_nested:
        return _typed(shape, words[0])
    # Shorthand is JSON with `=` for `:`, no quotes, and no outer braces.
    quoted = re.sub(r"[^][{},=]+", lambda word: json.dumps(word[0].strip()), words[0])
    return _typed(shape, json.loads("{" + quoted.replace("=", ":") + "}"))


def _typed(shape, value):
    """Give shorthand's strings the model's types. What does not fit is left for validation."""
    match shape.type_name, value:
        case "structure", dict():
            return {
                key: _typed(shape.members[key], item) if key in shape.members else item
                for key, item in value.items()
            }
        case "list", list():
            return [_typed(shape.member, item) for item in value]
        case "integer" | "long", str():
            return int(value)
        case "boolean", "true" | "false":
            return value == "true"
    return value
