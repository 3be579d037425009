"""The schemas that bundles hold, each parsed once."""

from weakref import WeakKeyDictionary

from sourcebook_indexer.bundle import Bundle
from sourcebook_service.appconfig.schema import Schema
from sourcebook_service.settings.files import blaming, parse

_parsed: WeakKeyDictionary[Bundle, Schema | None] = WeakKeyDictionary()


def schema_of(bundle: Bundle) -> Schema | None:
    if bundle not in _parsed:
        text = bundle.config_schema
        with blaming(f"the configuration schema of {bundle.label}"):
            root = parse(text.encode(), ".json" if text.lstrip()[:1] in "{/" else ".yaml") if text else None
        _parsed[bundle] = Schema(root) if isinstance(root, dict) else None
    return _parsed[bundle]
