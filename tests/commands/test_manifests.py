import io
import json
import sys
import textwrap

import pytest
import yaml

from function.commands.manifests import documents
from function.commands.manifests.documents import ManifestError
from function.commands.manifests.objects import load, spec_of

CLEAN = """\
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: db
  namespace: team-a
spec:
  peerVpcId: vpc-0f1e2d3c4b5a69788
  peerOwnerId: "111122223333"
  tags: {city: Zürich 🏔}
  routeTables:
  - name: private
    routes:
    - destination: 0.0.0.0/0
      target: nat-0aa11bb22cc33dd44
"""
BODY = yaml.safe_load(CLEAN)
JSON = json.dumps(BODY, indent="\t", ensure_ascii=False)
HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content):
        (tmp_path / "in.yaml").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return load(["in.yaml"])

    return read


SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16, big-endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "tabs at the ends of lines": CLEAN.replace("\n", "\t\n"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty documents and comments": f"# one\n---\n---\n{CLEAN}...\n---\n# two\n",
    "indented": textwrap.indent(CLEAN, "    "),
    "json with tabs": JSON,
    "json from powershell": JSON.replace("\n", "\r\n").encode("utf-16"),
    "json with escapes": JSON.replace("ü", "\\u00fc").replace("/", "\\/"),
    "json on one line": json.dumps(BODY, separators=(",", ":"), ensure_ascii=False),
    "json array": f"[{JSON}]",
    "kubectl's list": yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [BODY]}),
    "merge key": CLEAN.replace("  name: db", "  <<: {name: db, namespace: other}"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_as_a_clean_one(read, content):
    assert [manifest.body for manifest in read(content)] == [BODY]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2026-01-01T00:00:00Z", "2026-01-01T00:00:00Z"),
        ("1:30", "1:30"),
        ("2001:10:20:30:40:50:0:0", "2001:10:20:30:40:50:0:0"),
        ("10.16.0.0", "10.16.0.0"),
        ("111122223333", 111122223333),
        ("'012345678901'", "012345678901"),
        ("!!str 012", "012"),
        ("0", 0),
        ("1.5", 1.5),
        ("1e3", 1000),
        ("1.11122223333e+11", 111122223333),  # As Helm prints a number. No digit is lost.
        ("[0x1F, 0b11, 0o17, 1_000]", [31, 3, 15, 1000]),
        ("[123e456, =, <<]", ["123e456", "=", "<<"]),
        pytest.param("9" * 5000, "9" * 5000, id="too long for a number"),
        ("[no, n, Y, 'y']", [False, False, True, "y"]),
        ("[&a 1, &a 2, *a]", [1, 2, 2]),
        ("{<<: [{a: 1}, {a: 2, b: 2}]}", {"a": 1, "b": 2}),
        ("{<<: {a: 1, b: 1}, <<: {a: 2}}", {"a": 2, "b": 1}),
        ("[&a {x: 1}, &b {<<: *a, x: 2}, {<<: [*a, *b]}]", [{"x": 1}, {"x": 2}, {"x": 1}]),
        ("{c: 3, <<: {<<: {a: 1, b: 1}, a: 2}}", {"a": 2, "b": 1, "c": 3}),
        ("", None),
        ("{on: 1, 2: 3}", {"on": 1, "2": 3}),
    ],
)
def test_unquoted_values_keep_their_meaning(read, text, value):
    assert read(f"{HEAD}data: {text}\n")[0].body["data"] == value


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 30))
DEEP = "[" * 40 + "x" + "]" * 40
REFUSED = {
    "leading zero": (f"{HEAD}id: 012345678901\n", 4, 'quote it: "012345678901"'),
    "octal": (f"{HEAD}id: 012345670123\n", 4, "quote it"),
    "spreadsheet's number": (f"{HEAD}id: 1.11122E+11\n", 4, "1.11122E+11 may have lost digits"),
    "spreadsheet's number in json": ('{\n"id": 1.11122e11}', 2, "may have lost digits"),
    "merge over a key": (f"{HEAD}a:\n  b: 1\n  <<: {{b: 2}}\n", 6, "'b' of line 5"),
    "merge of text": (f"{HEAD}a:\n  <<: b\n", 5, "mapping"),
    "utf-16 with no bom": (HEAD.encode("utf-16-le"), 1, "save it as UTF-8"),
    "utf-32": (HEAD.encode("utf-32"), 1, "save it as UTF-8"),
    "joined files with a bom each": (f"\ufeff{HEAD}---\n\ufeff{HEAD}", 5, "byte order mark"),
    "concatenated json": ('{"a": 1}\n{"a": 2}\n', 2, "put --- between"),
    "surrogate pair": ('{\n"a": "\\ud83c\\udfd4"}', 2, "write the character itself"),
    "anchor of another document": (f"{HEAD}a: &a 1\n---\nb: *a\n", 6, "no earlier anchor"),
    "repeated key": (f"{HEAD}kind: Secret\n", 4, "'kind' is also at line 2"),
    "repeated json key": ('{"a": 1,\n"a": 2}', 2, "also at line 1"),
    "tab": (f"{HEAD}data:\n\ta: b\n", 5, "tab"),
    "no-break space": (f"{HEAD}data:\n\u00a0\u00a0a: b\n", 5, "U+00A0"),
    "no-break space after a key": (HEAD.replace("kind: ", "kind:\u00a0"), 2, "U+00A0"),
    "code fence": (f"```yaml\n{HEAD}```\n", 1, "Markdown"),
    "comment in json": ('{\n  "a": 1,\n  // why\n  "b": 2\n}', 3, "JSON has no comments"),
    "comment above json": ('// why\n{\n  "a": 1\n}', 1, "JSON has no comments"),
    "typographic quotes": (f"{HEAD}id: \u201c1\u201d\n", 4, "typographic quotes"),
    "two versions": (f"{HEAD}---\n{HEAD}data: {{}}\n", 5, "also at in.yaml:1"),
    "latin-1": (f"{HEAD}city: Zürich\n".encode("latin-1"), 4, "save it as UTF-8"),
    "control code": (f"{HEAD}a: \x1b[31m\n", 4, "U+001B"),
    "python tag": (f"{HEAD}a: !!python/name:os.getcwd\n", 4, "tag"),
    "template": (f"{HEAD}a: {{{{ .Values.a }}}}\n", 4, "render it first"),
    "unclosed quote": (f'{HEAD}a: "b\n', 5, "starts at line 4"),
    "alias of itself": (f"{HEAD}a: &a [*a]\n", 4, "no earlier anchor"),
    "alias bomb": (BOMB, 7, "limit of 500000 values"),
    "deep yaml": ("a: " + "[" * 100 + "]" * 100, 1, "limit of 64 levels"),
    "deep json": ("[" * 100_000 + "]" * 100_000, 1, "limit of 64 levels"),
    "deep blocks": ("- " * 100_000, 1, "limit of 64 levels"),
    "deep through an alias": (f"a: &a {DEEP}\nb: {DEEP.replace('x', '*a')}", 2, "64 levels"),
    "merge bomb": (
        BOMB.replace("[x]", "{x: 1}").replace(" [", " {<<: [").replace("]", "]}"),
        7,
        "500000",
    ),
    "prose": ("hello\n", 1, "not a Kubernetes object"),
    "no name": ("apiVersion: v1\nkind: A\nmetadata: {}\n", 3, "metadata.name: is required"),
}


@pytest.mark.parametrize(("content", "line", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_bad_file_is_refused_with_its_line_and_cause(read, content, line, cause):
    with pytest.raises(ManifestError) as refusal:
        read(content)
    assert refusal.value.message.startswith(f"in.yaml:{line}: ")
    assert cause in refusal.value.message
    assert refusal.value.exit_code == 2


def test_a_tag_that_is_no_text_is_refused(read):
    with pytest.raises(ManifestError, match=r"in\.yaml.*(tag|UTF-8)"):
        read("a: !%ED%A0%80 b\n")


def test_an_oversized_file_is_refused_at_the_stated_limit(read):
    with pytest.raises(ManifestError, match="limit of 16 MiB"):
        read(b"#" * (documents.MAX_BYTES + 1))


def test_a_folder_gives_its_manifests_and_nothing_else(tmp_path):
    (tmp_path / "render").mkdir()
    for name in ("world.yaml", "kustomization.yaml", "notes.md", "._a.yaml", "render/xr.yaml"):
        (tmp_path / name).write_text("not a manifest")
    with pytest.raises(ManifestError, match="subfolders are not read"):
        load([str(tmp_path)])
    (tmp_path / "a.YML").write_text(HEAD)
    (tmp_path / "b.json").write_text(JSON)
    assert [manifest.name for manifest in load([str(tmp_path)])] == ["a", "db"]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ManifestError, match=r"absent\.yaml: cannot read it: No such file"):
        load([str(tmp_path / "absent.yaml")])


def test_a_dash_reads_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-16"))))
    (manifest,) = load(["-"])
    assert (manifest.namespace, manifest.where("spec")) == ("team-a", "<stdin>:6")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.0.0.0/0", "10.1.2.3/16"), r"in.yaml:13: .*did you mean 10.1.0.0/16"),
        (JSON.replace("peerVpcId", "peerVpcID"), r"in.yaml:9: .*did you mean peerVpcId"),
        (CLEAN.replace("  tags", "tags").split("  routeT")[0], r"in.yaml:9: unknown field 'tags'"),
        (
            CLEAN.replace("VpcPeering", "VPCPeering"),
            r"in.yaml:2: kind: .* is not one of VpcPeering",
        ),
        (CLEAN.replace("v1alpha1", "v1"), r"in.yaml:1: apiVersion: must be"),
    ],
)
def test_an_invalid_field_is_shown_at_its_line(read, content, message):
    with pytest.raises(ManifestError, match=message):
        spec_of(read(content)[0])


def test_crossplanes_fields_and_other_kinds_are_passed_over(read):
    peering, other = read(f"{CLEAN}  crossplane: {{compositionRef: {{name: a}}}}\n---\n{HEAD}")
    assert spec_of(peering).peer_owner_id == "111122223333"
    assert spec_of(other) is None
