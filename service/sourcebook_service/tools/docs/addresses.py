"""A document's address, `<name@version>/<id>`, as resource URIs and the links of `/llms.txt` end."""

from urllib.parse import quote

from sourcebook_indexer.base.errors import DamagedBundle, NotFound, SourcebookError, did_you_mean, quoted
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.formats.document import Document
from sourcebook_service.tools.tool import Context


def document_address(bundle: Bundle, id: str) -> str:
    """Percent-encoded."""
    return quote(f"{bundle.label}/{id}", safe="/@")


def document_at(context: Context, address: str) -> Document:
    """Takes a decoded address, whose project may also be a bare name. Raises `NotFound`."""
    # A name or a version may hold slashes of its own, as in `@scope/kit@release/2`.
    names = (name for bundle in context.projects.bundles for name in (bundle.label, bundle.manifest.name))
    starts = (name for name in names if address.startswith(f"{name}/"))
    project = max(starts, key=len, default=address.partition("/")[0])
    id = address[len(project) + 1 :]
    try:
        bundle = context.projects.pick(project)
    except DamagedBundle:
        raise
    except SourcebookError as error:
        raise NotFound(error) from None
    ids = [entry.id for entry in bundle.docs.entries]
    if id not in ids:
        raise NotFound(f"no document with id {quoted(id)} in {bundle.label}.{did_you_mean(id, ids)}")
    return bundle.docs.document(id)
