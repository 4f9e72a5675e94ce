"""A mesh's status in words, with its pairs named by their members."""

from function.sandbox.kube import Object
from function.text import count


def progress(status: Object) -> str:
    return f"{status.get('readyPairs', 0)} of {count(status['pairs'], 'pair')} Ready"


def troubles(status: Object) -> list[str]:
    """Return a line for each cause, with the pairs that it holds up."""
    causes: dict[str, list[str]] = {}
    for each in status.get("troubles", ()):
        ends = sorted(zip(each["members"], each["vpcIds"], strict=True))
        pair = " and ".join(f"{member} ({vpc})" for member, vpc in ends)
        causes.setdefault(f"{each['reason']}: {each['message']}", []).append(pair)
    return [f"{'; '.join(pairs)}: {cause}" for cause, pairs in causes.items()]
