"""Write YAML and JSON that read back the same, here and in Kubernetes."""

import json
import re
from collections.abc import Iterable
from typing import Any

import yaml

from function.api.scalars import unquoted

# All but ASCII and what JSON would escape as a surrogate pair, which libyaml cannot read.
_ESCAPED = re.compile("[\x7f-\uffff]")


class Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: Dumper, text: str) -> yaml.ScalarNode:
    # A snapshot's JSON can hold half a surrogate pair, which YAML cannot.
    node = dumper.represent_str(text.encode(errors="replace").decode())
    if not text.isascii():
        node.style = '"'  # In any other style, a Unicode line break would be folded.
    elif "\n" in text:
        node.style = "|"  # A command in it can then be copied as it stands.
    elif unquoted(text) != text:
        node.style = "'"
    return node


Dumper.add_representer(str, _text)


def dump(documents: Iterable[object], *, sort_keys: bool = False, **options: Any) -> str:
    """Return documents as one text. The options are PyYAML's."""
    text: str = yaml.dump_all(documents, Dumper=Dumper, sort_keys=sort_keys, **options)
    return text


def dump_json(document: object) -> str:
    """Return a document as JSON that is also YAML."""
    text = json.dumps(document, indent=2, ensure_ascii=False)
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"
