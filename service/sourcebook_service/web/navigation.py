"""The trees in the side panels. A page has only the open branches; the rest are fetched when opened."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sourcebook_service.tools.docs.listing import ListedDocument
from sourcebook_service.web.contents import Folder
from sourcebook_service.web.urls import Urls

BRANCH_ENTRIES = 400


class SidebarNode(NamedTuple):
    """A link, or a branch whose entries are either here or at `address`."""

    label: str
    address: str
    is_current: bool = False
    is_branch: bool = False
    entries: Sequence["SidebarNode"] = ()


def branch(
    count: int, current: int, node: Callable[[int], SidebarNode], everything: str
) -> list[SidebarNode]:
    """All `count` entries, or those around the current one and a link to `everything`."""
    first = max(min(current - BRANCH_ENTRIES // 2, count - BRANCH_ENTRIES), 0)
    more = [SidebarNode(f"All {count:,} entries…", everything)] if count > BRANCH_ENTRIES else []
    return [*map(node, range(count)[first : first + BRANCH_ENTRIES]), *more]


def document_nodes(
    urls: Urls, folder: Folder, trail: Sequence[Folder] = (), id: str = ""
) -> list[SidebarNode]:
    """A folder's entries, with the branches in `trail` open and the document `id` marked."""
    entries = folder.entries

    def leads_on(entry: Folder | ListedDocument) -> bool:
        return entry in trail if isinstance(entry, Folder) else entry.id == id

    def node(number: int) -> SidebarNode:
        if not isinstance(entry := entries[number], Folder):
            return SidebarNode(entry.title or entry.id, urls.document(entry.id), entry.id == id)
        inner = document_nodes(urls, entry, trail, id) if leads_on(entry) else []
        return SidebarNode(
            entry.label, urls.help("api/contents", folder=entry.key), is_branch=True, entries=inner
        )

    current = next((number for number, entry in enumerate(entries) if leads_on(entry)), 0)
    return branch(len(entries), current, node, urls.help(folder=folder.key))
