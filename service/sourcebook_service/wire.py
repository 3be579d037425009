"""Decodes a caller's JSON within the limits that every transport shares."""

from codecs import BOM_UTF8
from typing import Any

import msgspec

from sourcebook_indexer.base.errors import SourcebookError

MAX_MESSAGE_BYTES = 1024 * 1024
MAX_NESTING = 64


class UnreadableJson(SourcebookError):
    status = 400


class TooLarge(UnreadableJson):
    status = 413

    def __init__(self, limit: int = MAX_MESSAGE_BYTES) -> None:
        super().__init__(f"the request is larger than the limit of {limit:,} bytes. Send less at a time.")


def decode_message(data: bytes | bytearray) -> Any:
    try:
        value = msgspec.json.decode(data.removeprefix(BOM_UTF8))
        # Counting brackets spares nearly every message the walk.
        if data.count(b"{") + data.count(b"[") <= MAX_NESTING or not _nests_too_deeply(value):
            return value
    except RecursionError:
        pass
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise UnreadableJson(f"the request is not JSON in UTF-8 ({error}).") from None
    raise UnreadableJson(f"the request nests deeper than the limit of {MAX_NESTING} levels. Flatten it.")


def _nests_too_deeply(value: object) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
    return any(isinstance(child, dict | list) for child in level)
