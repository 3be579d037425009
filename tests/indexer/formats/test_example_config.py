import pytest

from sourcebook_indexer.formats.as_markdown import sections_as_markdown
from sourcebook_indexer.formats.example_config import read_example_config

YAML = """# The file's header.

# port: where to listen
# - optional
# default: 80
port: 8080  \t

# store: keeps the history
# store:
#   path: tea.db

# Note: pots are named freely.
pots:
  green:
    # How long to wait.
    ttl: 3

  # black:
  #   ttl: 5

#debug: true
"quoted key": |
  text: not a key
"""


def texts(path, text):
    documents = read_example_config(path, text)
    for document in documents:
        assert [text.split("\n")[line - 1] for line in document.lines] == document.text.split("\n")
    return {document.id.removeprefix("reference/config/"): document.text for document in documents}


def test_each_key_keeps_its_comments_byte_for_byte():
    assert texts("config.example.yaml", YAML) == {
        "port": "# port: where to listen\n# - optional\n# default: 80\nport: 8080  \t",
        "store": "# store: keeps the history\n# store:\n#   path: tea.db",
        "pots": YAML[YAML.index("# Note") : YAML.index("\n\n#debug")],
        "debug": "#debug: true",
        "quoted key": '"quoted key": |\n  text: not a key',
    }


def test_a_key_is_a_searchable_document():
    port, _, pots, *_ = read_example_config("config.example.yaml", YAML)
    assert (port.kind, port.title, port.summary) == ("config", "port", "where to listen")
    assert pots.sections[0].defines == ["pots", "ttl"]
    assert sections_as_markdown(port) == [f"```yaml\n{port.text}\n```"]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.yml", "a: 1\n# b: 2\n# c: two words\n", {"a": "a: 1", "b": "# b: 2", "c": "# c: two words"}),
        ("a.yml", "a: 1\nb: 2\n\n# a: 3", {"a": "a: 1\n# a: 3", "b": "b: 2"}),
        (
            "a.yml",
            "a:\n- x\n#  - y\n# modes:\n#   x: fast\nb: x",
            {"a": "a:\n- x\n#  - y", "b": "# modes:\n#   x: fast\nb: x"},
        ),
        (
            "a.yml",
            "# See https://x.org\n# https://y.org\na: 1",
            {"a": "# See https://x.org\n# https://y.org\na: 1"},
        ),
        ("a.yml", "# Nothing here\n", {}),
        (
            "config.toml.example",
            '# Name.\nname = """\n[no]\n"""\n# debug = true\n\n'
            "# Pots.\n[pots.a]\nsize = 1\n# lid = 2\n\n[cups]\n[[pots.b]]",
            {
                "name": '# Name.\nname = """\n[no]\n"""',
                "debug": "# debug = true",
                "pots": "# Pots.\n[pots.a]\nsize = 1\n# lid = 2\n\n[[pots.b]]",
                "cups": "[cups]",
            },
        ),
        (
            "config.example.json",
            '{\n  // Pots.\n  "pots": {\n    "a": "}"\n  },\n  // "debug": true,\n  "port": 1\n}\n',
            {
                "pots": '  // Pots.\n  "pots": {\n    "a": "}"\n  },',
                "debug": '  // "debug": true,',
                "port": '  "port": 1',
            },
        ),
    ],
)
def test_spellings(path, text, expected):
    assert texts(path, text) == expected
