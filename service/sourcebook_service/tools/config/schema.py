"""`docs__get_config_schema`: what a project's JSON Schema says about one configuration key."""

import textwrap
from typing import Annotated, Any

import msgspec

from sourcebook_indexer.base.errors import NotFound
from sourcebook_service.appconfig.bundled import schema_of
from sourcebook_service.appconfig.schema import ANY_NAME, Key, as_list
from sourcebook_service.appconfig.schema_paths import find_key
from sourcebook_service.settings.values import as_text
from sourcebook_service.tools.paging import Offset, byte_length, clip, page_entries
from sourcebook_service.tools.tool import SHORT_REPLY_BYTES, Command, Context, ProjectArguments, Result, Tool

LIMITS = (
    *("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "pattern", "format"),
    *("minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties", "propertyNames"),
)
OPEN_TYPES = {str: {"string"}, int: {"integer", "number"}, float: {"number"}}
SUMMARY_CHARACTERS = 140
LINE_CHARACTERS = 1000


class SchemaArguments(ProjectArguments, frozen=True, kw_only=True):
    path: Annotated[str, msgspec.Meta(description="Dotted key, like models.*.ttl; empty for the top")] = ""
    offset: Offset = 1


class KeyFacts(msgspec.Struct, kw_only=True):
    name: str
    types: list[str]
    required: bool
    default: Any | msgspec.UnsetType
    allowed: list[Any]
    allows_others: bool
    """Whether `allowed` is only part of what the key takes."""
    limits: dict[str, list[Any]]
    examples: list[Any]
    deprecated: bool
    description: str


class KeyDescription(Result, kw_only=True):
    key: KeyFacts
    lines: list[str]
    """The part of the description that this reply holds."""
    children: list[KeyFacts]


def describe_key(context: Context, arguments: SchemaArguments) -> KeyDescription:
    bundle = context.projects.pick(arguments.project)
    schema = schema_of(bundle)
    if schema is None:
        raise NotFound(
            f"{bundle.label} has no configuration schema. To add one, put config-schema.json at the "
            "project's root, or name it as config.schema in sourcebook.yaml, and index it again. "
            f"Meanwhile, try {context.spell('docs__search_docs')}."
        )
    path, key, required = find_key(schema.top, arguments.path)
    facts = _facts(path or "(top level)", key, required)
    below, listed = _listed_under(key)
    children = _children(listed, below)
    lines, notice = page_entries(
        [*_own_lines(facts), *(["", "keys:"] if children else []), *map(_child_line, children)],
        "lines",
        offset=arguments.offset,
        limit=context.room(),
        room=context.room(SHORT_REPLY_BYTES),
        size=lambda line: byte_length(line) + 1,
    )
    return KeyDescription(project=bundle.label, notice=notice, key=facts, lines=lines, children=children)


def _listed_under(key: Key) -> tuple[str, Key]:
    """For a map or a list of records, the record's keys are what the caller is after."""
    inner = key.entry() or key.item
    return (f"{ANY_NAME}.", inner) if inner and inner.children and not key.children else ("", key)


def _children(key: Key, prefix: str) -> list[KeyFacts]:
    children = [_facts(prefix + name, child, name in key.required) for name, child in key.children.items()]
    inner = key.entry() or key.item
    return [*children, _facts(prefix + ANY_NAME, inner, False)] if inner else children


def _facts(name: str, key: Key, required: bool) -> KeyFacts:
    texts = key.values("description") or key.values("markdownDescription") or key.values("title")
    limits = {keyword: _unique(key.values(keyword)) for keyword in LIMITS}
    limits["patternProperties"] = list(key.patterns)
    limits["defined outside this schema"] = key.unresolved
    allowed = [value for found in key.values("enum") for value in as_list(found)] + key.values("const")
    kinds = OPEN_TYPES.keys() & map(type, allowed)
    return KeyFacts(
        name=name,
        types=_types(key),
        required=required,
        default=next(iter(key.values("default")), msgspec.UNSET),
        allowed=_unique(allowed),
        allows_others=any(key.is_open_to(OPEN_TYPES[kind]) for kind in kinds),
        limits={keyword: values for keyword, values in limits.items() if values},
        examples=[example for found in key.values("examples") for example in as_list(found)],
        deprecated=True in key.values("deprecated"),
        description="\n".join(_unique([text.strip() for text in texts if isinstance(text, str)])),
    )


def _types(key: Key, *, nested: bool = False) -> list[str]:
    types = _unique([str(name) for found in key.values("type") for name in as_list(found)])
    if key.children and "object" not in types:
        types.append("object")
    types = types or (["object"] if key.entry() else ["array"] if key.item else [])
    if not nested:
        for name, label, inner in (("array", "array", key.item), ("object", "map", key.entry())):
            if name in types and inner and not key.children and (held := _types(inner, nested=True)):
                types[types.index(name)] = f"{label} of {'|'.join(held)}"
    return types


def _unique(values: list[Any]) -> list[Any]:
    return list({_json(value): value for value in values}.values())


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _limit(value: Any) -> str:
    """A pattern may hold line breaks."""
    return as_text(value).replace("\r", r"\r").replace("\n", r"\n")


def _own_lines(facts: KeyFacts) -> list[str]:
    others = ", or others" if facts.allows_others else ""
    fields = {
        "type": " or ".join(facts.types) or "any",
        "required": "yes" if facts.required else "",
        "deprecated": "yes" if facts.deprecated else "",
        "default": "" if facts.default is msgspec.UNSET else _json(facts.default),
        "allowed values": ", ".join(map(_json, facts.allowed)) + others,
        **{keyword: " or ".join(map(_limit, values)) for keyword, values in facts.limits.items()},
        "examples": ", ".join(map(_json, facts.examples)),
        "description": facts.description,
    }
    text = "\n".join([facts.name, *(f"{label}: {value}" for label, value in fields.items() if value)])
    return [piece for line in text.split("\n") for piece in _pieces(line)]


def _pieces(line: str) -> list[str]:
    """A line in parts that each fit a reply, broken at spaces where it has any."""
    return (
        textwrap.wrap(line, LINE_CHARACTERS, break_on_hyphens=False)
        if len(line) > LINE_CHARACTERS
        else [line]
    )


def _child_line(facts: KeyFacts) -> str:
    notes = [" or ".join(facts.types) or "any"]
    notes += [word for word in ("required", "deprecated") if getattr(facts, word)]
    if facts.default is not msgspec.UNSET:
        notes.append(f"default {_brief(_json(facts.default))}")
    if facts.allowed:
        listed = _brief("|".join(map(_json, facts.allowed)))
        notes.append(f"such as {listed}" if facts.allows_others else f"one of {listed}")
    summary = _brief(" ".join(facts.description.split()))
    return clip(
        f"- {facts.name} ({', '.join(notes)})" + (f": {summary}" if summary else ""), SHORT_REPLY_BYTES // 4
    )


def _brief(text: str) -> str:
    return text if len(text) <= SUMMARY_CHARACTERS else f"{text[:SUMMARY_CHARACTERS].rstrip()}…"


GET_CONFIG_SCHEMA = Tool(
    name="docs__get_config_schema",
    description=(
        "Look up a configuration key in the project's schema: type, default, allowed values and child keys. "
        "Call it before suggesting a setting."
    ),
    arguments=SchemaArguments,
    run=describe_key,
    render=lambda description: "\n".join(description.lines),
    command=Command(
        "[KEY]",
        "Describe a configuration key, such as 'models.*.ttl'.\n\n"
        "Prints its type, default, allowed values, limits and child keys. Without KEY, lists the top level.",
        {"path": "KEY"},
    ),
)
