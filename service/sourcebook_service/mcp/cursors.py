"""Pagination. A cursor names the next page's first entry, so any replica can go on from it."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable
from itertools import dropwhile, islice
from typing import NoReturn

from sourcebook_service.mcp.messages import INVALID_PARAMS, Json, RpcError, RpcRequest

PAGE_ENTRIES = 200


def first_key(request: RpcRequest) -> str:
    """The key of the entry that the cursor names; empty for the first page."""
    if request.params.get("cursor") in (None, ""):
        return ""
    try:
        return urlsafe_b64decode(request.text("cursor")).decode() or _refuse()
    except ValueError:
        return _refuse()


def page(noun: str, entries: Iterable[Json], key: str, first: str) -> Json:
    found = list(islice(dropwhile(lambda entry: first and entry[key] != first, entries), PAGE_ENTRIES + 1))
    if first and not found:
        _refuse()
    if len(found) <= PAGE_ENTRIES:
        return {noun: found}
    return {noun: found[:-1], "nextCursor": urlsafe_b64encode(found[-1][key].encode()).decode()}


def _refuse() -> NoReturn:
    raise RpcError(INVALID_PARAMS, "unknown cursor; the list may have changed. List again without one.")
