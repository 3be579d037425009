"""Documents as MCP resources, at `sourcebook://docs/<name@version>/<id>`."""

from collections.abc import Iterator
from urllib.parse import unquote

from sourcebook_indexer.base.errors import NotFound, quoted
from sourcebook_service.mcp.cursors import page
from sourcebook_service.mcp.messages import Json
from sourcebook_service.tools.docs.addresses import document_address, document_at
from sourcebook_service.tools.tool import Context

ROOT = "sourcebook://docs/"
TEMPLATE = {
    "uriTemplate": ROOT + "{project}/{+id}",
    "name": "document",
    "description": "A whole document, by its project (name or name@version) and its id",
}
MEDIA_TYPES = {
    "markdown": "text/markdown",
    "mdx": "text/markdown",
    "rst": "text/x-rst",
    "asciidoc": "text/asciidoc",
    "yaml": "application/yaml",
}


def list_resources(context: Context, first: str) -> Json:
    return page("resources", _resources(context, first), "uri", first)


def _resources(context: Context, first: str) -> Iterator[Json]:
    """From the one whose URI is `first`. The bundles before it stay unopened."""
    skipping = bool(first)
    for bundle in context.projects.bundles:
        root = ROOT + document_address(bundle, "")
        if skipping and not first.startswith(root):
            continue
        bundle.notice_changes()
        first_id = unquote(first.removeprefix(root))
        prefix = f"{bundle.label}/" if context.projects.several else ""
        for entry in bundle.docs.entries:
            skipping = skipping and entry.id != first_id
            if not skipping:
                uri = ROOT + document_address(bundle, entry.id)
                resource = {"uri": uri, "name": prefix + entry.id, "title": entry.title}
                yield resource | ({"description": entry.summary} if entry.summary else {})


def read_resource(context: Context, uri: str) -> Json:
    if not uri.startswith(ROOT):
        raise NotFound(f"no resource {quoted(uri)}. Those that resources/list gives start with {ROOT}.")
    document = document_at(context, unquote(uri.removeprefix(ROOT)))
    media_type = MEDIA_TYPES.get(document.markup, "text/plain")
    return {"contents": [{"uri": uri, "mimeType": media_type, "text": document.text}]}
