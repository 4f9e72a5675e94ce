"""Edit a manifest, and read what `plan` says of it."""

from pathlib import Path


def verdicts(outcome):
    return [(result["verdict"], result["reason"]) for result in outcome["results"]]


def route_changes(outcome):
    return {
        (table["id"], route["action"], route["destination"])
        for table in outcome["tables"]
        for route in table["routes"]
    }


GATE = "--fail-on-destroy"


def but(document, name=None, **fields):
    spec = {k: v for k, v in (document["spec"] | fields).items() if v is not None}
    metadata = document["metadata"] | ({"name": name} if name else {})
    return document | {"spec": spec, "metadata": metadata}


def deletions(outcome):
    return {c["id"] for r in outcome["results"] for c in r["changes"] if c["action"] == "delete"}


RECIPE = Path(__file__).parents[3] / "package/github/plan.yaml"
