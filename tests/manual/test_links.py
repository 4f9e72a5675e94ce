"""Each link to a file of the project leads to that file, and to its heading."""

import re

import pytest

from tests.examples.recording import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])
SOURCES = [
    path for folder in ("function", "package", "examples") for path in (ROOT / folder).rglob("*")
]


def _prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.S | re.M)


def _is_there(file, anchor):
    if not (file.exists() and anchor):
        return file.exists()
    headings = re.findall(r"^#+ (.*)", _prose(file), re.M)
    slugs = [re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings]
    # A heading that is repeated gets a number.
    return anchor in (f"{s}-{n}" if (n := slugs[:i].count(s)) else s for i, s in enumerate(slugs))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", _prose(page))

    assert [(to, at) for to, at in links if not _is_there(page.parent / (to or page), at)] == []


def test_so_do_those_in_messages_comments_and_alerts():
    texts = (path.read_text() for path in SOURCES if path.suffix in (".py", ".yaml", ".txt", ".tf"))
    links = {link for text in texts for link in re.findall(r"(docs/[\w-]+\.md)#?([\w-]*)", text)}

    assert links
    assert [(to, at) for to, at in sorted(links) if not _is_there(ROOT / to, at)] == []
