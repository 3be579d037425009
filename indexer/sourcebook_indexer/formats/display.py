"""A document's sections as the Help page's reader shows them."""

from sourcebook_indexer.formats.blocks import Close, Entry, Heading
from sourcebook_indexer.formats.commonmark import fenced
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.formats.example_config import config_language
from sourcebook_indexer.formats.readers import scan
from sourcebook_indexer.formats.rendition import Rendition


def sections_as_markdown(document: Document) -> list[str]:
    """Each section's body, without its heading, as CommonMark with GitHub's tables and alerts.

    It holds no raw HTML. Links to the project have the targets that `LinkResolver` takes.
    """
    starts = [section.row for section in document.sections]
    if document.markup == "yaml":
        rows = document.text.split("\n")
        language = config_language(document.path)
        spans = zip(starts, [*starts[1:], len(rows)], strict=True)
        return [fenced("\n".join(rows[start:end]).strip("\n"), language) for start, end in spans]
    page = scan(document.markup, document.text)
    rendition = Rendition(page.inline)
    bodies: list[str] = []
    for block in page.blocks:
        while (
            not isinstance(block, Close)
            and len(bodies) + 1 < len(starts)
            and block.row >= starts[len(bodies) + 1]
        ):
            bodies.append(rendition.take())
        if isinstance(block, Heading | Entry) and block.row == starts[len(bodies)]:
            rendition.add_below_heading(block)
        else:
            rendition.add(block)
    bodies.append(rendition.take())
    return bodies + [""] * (len(starts) - len(bodies))
