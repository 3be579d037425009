import json
import re

import pytest

from sourcebook_indexer import open_bundle
from sourcebook_indexer.base.errors import NotFound, SourcebookError
from sourcebook_indexer.library.projects import Projects
from sourcebook_service.tools.config.schema import GET_CONFIG_SCHEMA, SchemaArguments
from sourcebook_service.tools.tool import Context
from tests.support import sourcebook

TTL = {"type": "integer", "minimum": -1, "default": -1, "description": "Seconds until unloading."}
SCHEMA = {
    "type": "object",
    "required": ["models"],
    "$defs": {
        "model": {"properties": {"ttl": TTL, "cmd": {"type": "string"}}, "additionalProperties": True},
        "tree": {"properties": {"size": {"type": "number"}, "child": {"$ref": "#/$defs/tree"}}},
        "a/b c": {"enum": ["low", "high"], "default": "low"},
        "loop": {"allOf": [{"$ref": "#/$defs/loop"}]},
        "named": {"$anchor": "named", "type": "boolean"},
    },
    "properties": {
        "models": {"type": "object", "additionalProperties": {"$ref": "#/$defs/model"}},
        "tree": {"$ref": "#/$defs/tree"},
        "level": {"$ref": "#/$defs/a~1b%20c", "default": "high"},
        "loop": {"$ref": "#/$defs/loop"},
        "anchored": {"$ref": "#named"},
        "remote": {"$ref": "https://schemas.example/other.json"},
        "servers": {"type": "array", "items": {"properties": {"port": {"type": "integer"}}}},
        "store": {
            "oneOf": [{"const": "memory", "type": "string"}, {"properties": {"path": {"type": "string"}}}]
        },
        "editor.fontSize": {"type": "integer", "deprecated": True},
        "hooks": {"patternProperties": {"^on_": {"type": "string"}}, "additionalProperties": False},
        "anything": True,
        "shell": {"anyOf": [{"enum": ["bash"]}, {"type": "string", "pattern": "[\n]"}]},
        "size": {"oneOf": [{"const": "auto"}, {"type": "integer"}]},
        "depth": {"type": "integer"},
        "odd": {
            "type": 3,
            "properties": [],
            "enum": 1,
            "required": True,
            "description": {},
            "items": 2,
            "$ref": 4,
        },
        "wide": {"properties": {f"key{n}": {"description": "é" * 200} for n in range(300)}},
    },
    "allOf": [
        {
            "if": {"required": ["tree"]},
            "then": {"properties": {"depth": {"const": 1}, "leaf": {"type": "integer"}}},
        }
    ],
}


@pytest.fixture(scope="module")
def folder(make_bundle):
    return make_bundle({"README.md": "# Tea", "config-schema.json": "\ufeff" + json.dumps(SCHEMA)})


def describe(folder, path, offset=1):
    context = Context(projects=Projects([open_bundle(folder)]))
    result = GET_CONFIG_SCHEMA.run(context, SchemaArguments(path=path, offset=offset))
    return GET_CONFIG_SCHEMA.render(result), result.notice


@pytest.mark.parametrize(
    "path", ["models.*.ttl", "models.qwen.ttl", "models.qwen2.5-7b.ttl", '.models["a.b"].ttl']
)
def test_a_key_of_a_map_s_entries(folder, path):
    lines = [
        "models.*.ttl",
        "type: integer",
        "default: -1",
        "minimum: -1",
        "description: Seconds until unloading.",
    ]
    assert describe(folder, path)[0].split("\n") == lines


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("", "- models (map of object, required)"),
        ("", '- level (any, default "high", one of "low"|"high")'),
        ("models", "- *.ttl (integer, default -1): Seconds until unloading."),
        ("models.qwen2.5-7b", "- cmd (string)"),
        ("tree.child.child.child.size", "type: number"),
        ("level", 'allowed values: "low", "high"'),
        ("loop", "type: any"),
        ("anchored", "type: boolean"),
        ("remote", "defined outside this schema: https://schemas.example/other.json"),
        ("servers", "type: array of object"),
        *(
            (path, "servers.*.port")
            for path in ("servers.*.port", "servers[0].port", "servers[].port", "servers.port")
        ),
        ("store", "type: string or object"),
        ("store.path", "type: string"),
        ("editor.fontSize", "deprecated: yes"),
        ("hooks.on_start", "type: string"),
        ("anything", "type: any"),
        ("odd", "allowed values: 1"),
        ("leaf", "type: integer"),
        ("depth", "allowed values: 1, or others"),
        ("shell", 'allowed values: "bash", or others'),
        ("shell", r"pattern: [\n]"),
        ("", '- shell (string, such as "bash")'),
        ("size", 'allowed values: "auto"'),
    ],
)
def test_descriptions(folder, path, line):
    assert line in describe(folder, path)[0].split("\n")


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("modles", "at the top level. Did you mean one of: models"),
        ("models.*.tll", r'under "models.\*".*The keys there are: ttl, cmd.'),
        ("models.qwen.tll", "The keys there are: ttl, cmd."),
        ("servers.host", "The keys there are: port."),
        ("hooks.start", "must match \\^on_"),
        ("level.x", "lists no keys"),
    ],
)
def test_an_unknown_key_lists_its_siblings(folder, path, message):
    with pytest.raises(NotFound, match=message):
        describe(folder, path)


def test_following_the_notices_yields_every_key_once(folder):
    offset, names = 1, []
    while offset:
        text, notice = describe(folder, "wide", offset)
        assert len(text.encode()) < 8000
        names += re.findall(r"^- (\w+)", text, re.MULTILINE)
        offset = notice and notice.resume["offset"]
    assert names == list(SCHEMA["properties"]["wide"]["properties"])


def test_a_file_of_definitions_is_browsed_by_their_names(make_bundle):
    folder = make_bundle({"README.md": "# Tea", "config-schema.json": json.dumps({"$defs": SCHEMA["$defs"]})})
    assert "- model (object)" in describe(folder, "")[0]
    assert "default: -1" in describe(folder, "model.ttl")[0]


def test_a_missing_or_broken_schema(make_bundle):
    with pytest.raises(NotFound, match=r"put config-schema\.json"):
        describe(make_bundle({"README.md": "# Tea"}), "")
    with pytest.raises(SourcebookError, match="not valid JSON at line 1"):
        describe(make_bundle({"README.md": "# Tea", "config-schema.json": "{oops"}), "")


def test_the_command(folder):
    assert "default: -1" in sourcebook("schema", "models.*.ttl", "--index", folder).stdout
    result = json.loads(sourcebook("schema", "wide", "--json", "--index", folder).stdout)
    assert len(result["children"]) == 300 and "default" not in result["key"]
    assert "Did you mean" in sourcebook("schema", "modles", "--index", folder, status=1).stderr
