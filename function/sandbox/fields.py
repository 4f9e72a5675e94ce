"""Objects as sets of fields, which is how an API server tracks who owns what."""

from typing import Any

from function.sandbox.kube import Object

Path = tuple[str, ...]
Fields = dict[Path, Any]

# Every other list is atomic. These merge by item, so that several managers can share them.
FINALIZERS = ("metadata", "finalizers")
OWNERS = ("metadata", "ownerReferences")


def clone(value: Any) -> Any:
    """Copy JSON data, several times faster than `copy.deepcopy`."""
    if isinstance(value, dict):
        return {key: clone(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [clone(item) for item in value]
    return value


def flatten(obj: Object, prefix: Path = ()) -> Fields:
    """Return each leaf by its path. Nulls are dropped."""
    fields: Fields = {}
    for key, value in obj.items():
        path = (*prefix, key)
        if value is None:
            continue
        if isinstance(value, dict) and value:
            fields.update(flatten(value, path))
        elif path == FINALIZERS:
            fields.update({(*path, item): item for item in value})
        elif path == OWNERS:
            fields.update({(*path, item["uid"]): item for item in value})
        else:
            fields[path] = value
    return fields


def unflatten(fields: Fields) -> Object:
    """Build the object that has these leaves. Where two clash, the later wins."""
    obj: Object = {}
    for path, value in fields.items():
        if path[:2] in (FINALIZERS, OWNERS):
            obj.setdefault("metadata", {}).setdefault(path[1], []).append(value)
            continue
        parent = obj
        for key in path[:-1]:
            if not isinstance(parent.get(key), dict):
                parent[key] = {}
            parent = parent[key]
        if value != {}:
            parent[path[-1]] = value
        elif not isinstance(parent.get(path[-1]), dict):
            parent[path[-1]] = {}
    return obj


def merge(target: Any, patch: Any) -> Any:
    """Return the result of a JSON merge patch."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge(merged.get(key), value)
    return merged


def difference(old: Object, new: Object) -> Object:
    """Return the JSON merge patch that turns one object into another."""
    patch: Object = {key: None for key in old if key not in new}
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            if inner := difference(old[key], value):
                patch[key] = inner
        elif old.get(key) != value:
            patch[key] = value
    return patch
