from tests.references import pages

for name in pages.BLOCKS:
    (pages.DOCS / name).write_text(pages.current(name), encoding="utf-8")
