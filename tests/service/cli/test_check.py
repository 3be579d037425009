"""`sourcebook check` reports each kind of fault at its line, and nothing that it cannot know."""

import json
import os
import subprocess

from tests.support import SOURCEBOOK, sourcebook, write_tree

CODE = {
    "pyproject.toml": '[project]\nname = "tea"\n',
    "tea/__init__.py": "from tea.pots import Pot, Urn\nfrom metal import Tin\n",
    "tea/pots.py": """
from metal import Vessel
class Base:
    def rinse(self): ...
class Pot(Base):
    def pour(self):
        self.is_empty = True
class Urn(Vessel):
    def tap(self): ...
""",
}
SOUND = """# Guide

[a](pots.md#sizes) [b](../tea/pots.py#L3) [c](../../../issues) [d](https://example.com/gone.md) [e](made.md)
[f]({{ base }}/x.md) [g](pots.md#by-hand) ![h](pot.svg) [i](#guide) `[j](code.md)` [k](../tea/)

`tea.Pot.pour()`, `Pot.rinse()`, `Pot.is_empty`, `Urn.inherited()`, `tea.Tin.open()`, `tea.toml`, `os.gone()`.

`Pot.steep()` was removed.

```yaml
jobs: {build: {}}
```
"""
STALE = """# Stale

A [page](gone.md), and
a [section](pots.md#colours).

Call `tea.Pot.steep()`. ![picture](gone.png)

--8<-- "gone.txt"

::: tea.Kettle

::: metal.Tin

```yaml
heat: 1
pots:
  - size: 1
    lid: true
```
"""


def test_markdown(tmp_path):
    schema = {"properties": {"heat": {}, "pots": {"items": {"properties": {"size": {}}}}}}
    files = {
        "mkdocs.yml": "site_name: Tea\nmarkdown_extensions: [pymdownx.snippets]\n",
        ".gitignore": "made.md\n",
        "CHANGELOG.md": "# Changelog\n\n[Gone](gone.md) `tea.Pot.steep()`\n",
        "config-schema.json": json.dumps(schema),
        "config.example.yaml": "# Heat\nheat: 1\nsteam: 2\n",
        "docs/pots.md": '# Pots\n\n## Sizes\n\n<p id="by-hand">Text</p>\n',
        "docs/pot.svg": "<svg/>",
        "docs/sound.md": SOUND,
        "docs/stale.md": STALE,
    }
    assert sourcebook("check", cwd=write_tree(tmp_path, CODE | files), status=1).stdout.splitlines() == [
        "config.example.yaml:3: the schema has no setting steam",
        "docs/stale.md:3: dead link gone.md",
        "docs/stale.md:4: dead anchor pots.md#colours",
        "docs/stale.md:6: dead link gone.png",
        "docs/stale.md:6: the code has no tea.Pot.steep",
        "docs/stale.md:8: include gone.txt is not in the project",
        "docs/stale.md:10: unfilled stub: the code has no tea.Kettle",
        "docs/stale.md:18: the schema has no setting pots.lid",
    ]


def test_sphinx(tmp_path):
    page = """Tea
===

.. currentmodule:: tea

.. toctree::

   self
   absent

:meth:`Pot.pour`, :class:`dict`, :func:`os.getcwd`, :meth:`Urn.inherited`, :doc:`python:index`.
:meth:`~Pot.steep` and
:func:`brew` and
:ref:`nowhere`.

.. autoclass:: Kettle

.. automodule:: tea.pans
"""
    write_tree(tmp_path, CODE | {"docs/conf.py": "project = 'Tea'\n", "docs/index.rst": page})
    problems = json.loads(sourcebook("check", tmp_path, "--json", status=1).stdout)["problems"]
    assert [(each["line"], each["kind"]) for each in problems] == [
        (9, "link"),
        (12, "name"),
        (13, "name"),
        (14, "link"),
        (16, "stub"),
        (18, "stub"),
    ]


def test_problems_fail_the_check_even_if_nobody_reads_them(tmp_path):
    write_tree(tmp_path, {"README.md": "# Tea\n\n[Lids](lids.md)\n"})
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        done = subprocess.run([SOURCEBOOK, "check", tmp_path], stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"")
