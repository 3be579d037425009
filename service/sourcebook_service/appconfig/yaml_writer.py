"""Writes plain data as YAML that readers of version 1.1 and of 1.2 both understand."""

import re
from collections.abc import Iterator

import yaml

from sourcebook_service.settings.values import Value, as_text

_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_MAY_NOT_BE_TEXT = re.compile(
    r"|~|<<|=|null|true|false|yes|no|on|off|[-+]?\.(?:inf|nan)|[-+]?[0-9.][0-9_.:]*(?:e[-+]?[0-9]+)?"
    r"|[-+]?0[xob][0-9a-f_]+|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[t \t].*)?",
    re.IGNORECASE,
)
_NO_WRAPPING = 1 << 30


def write_yaml(value: Value) -> str:
    """Emits events, which is several times quicker than `yaml.dump` and its graph of nodes."""
    events = [yaml.StreamStartEvent(), yaml.DocumentStartEvent(), *_events(value)]
    events += yaml.DocumentEndEvent(), yaml.StreamEndEvent()
    text: str = yaml.emit(events, Dumper=_Dumper, allow_unicode=True, width=_NO_WRAPPING)
    return text[:-4] if text.endswith("\n...\n") else text


def _events(value: Value) -> Iterator[yaml.Event]:
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True)
        for key, item in value.items():
            yield _scalar(key)
            yield from _events(item)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list):
        yield yaml.SequenceStartEvent(None, None, True)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    else:
        yield _scalar(value)


def _scalar(value: Value) -> yaml.ScalarEvent:
    if isinstance(value, str):
        style = "|" if "\n" in value else '"' if _MAY_NOT_BE_TEXT.fullmatch(value) else None
        return yaml.ScalarEvent(None, None, (True, True), value, style=style)
    # YAML 1.1 takes an exponent only with a sign, and after a point.
    text = re.sub(r"^(-?\d+)e", r"\1.0e", repr(value)) if isinstance(value, float) else as_text(value)
    return yaml.ScalarEvent(None, None, (True, False), text)
