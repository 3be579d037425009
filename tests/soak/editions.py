"""A project whose every file names its edition, so that a mixed answer shows."""

import re

from sourcebook_indexer import open_bundle
from tests.support import write_tree

PAGES = 40


def write_edition(root, edition):
    # Long enough to be a search's snippet.
    files, opening = {}, f"The kettle of edition{edition}. " * 8
    for page in range(PAGES):
        filler = " ".join(f"leaf{page}x{word}" for word in range(300))
        files[f"docs/page{page}.md"] = f"# Kettle {page}\n\n{opening}\n\n{filler}\n"
        files[f"src/pot{page}.go"] = (
            f"package pot\n\nfunc Pour{page}() {{}} // edition{edition}\n// {filler}\n"
        )
    return write_tree(root, files)


def editions_in(text):
    return {int(number) for number in re.findall(r"edition(\d+)", text)}


def whole_edition(folder):
    """The one edition that a bundle holds, in full."""
    bundle = open_bundle(folder)
    bundle.verify()
    texts = [bundle.snapshot.text(path) for path in bundle.snapshot.paths()]
    texts += [bundle.docs.document(entry.id).text for entry in bundle.docs.entries]
    assert len(texts) == 4 * PAGES
    (edition,) = editions_in("".join(texts))
    return edition
