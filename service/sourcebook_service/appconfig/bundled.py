"""The schemas that bundles hold, each parsed once."""

from weakref import WeakKeyDictionary

from sourcebook_indexer.bundle import Bundle
from sourcebook_service.appconfig.schema import Schema
from sourcebook_service.settings.files import blaming, parse

_parsed: WeakKeyDictionary[Bundle, Schema | None] = WeakKeyDictionary()


def schema_of(bundle: Bundle) -> Schema | None:
    if bundle not in _parsed:
        text = bundle.config_schema
        _parsed[bundle] = read_schema(text, bundle.label) if text else None
    return _parsed[bundle]


def read_schema(text: str, owner: str) -> Schema | None:
    with blaming(f"the configuration schema of {owner}"):
        root = parse(text.encode(), ".json" if text.lstrip()[:1] in "{/" else ".yaml")
    return Schema(root) if isinstance(root, dict) else None
