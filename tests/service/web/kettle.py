"""The project that the Help page's tests browse."""

import json

from tests.support import WINDOWS

MODEL_KEY = "model-key-for-tests"
CONFIG = "helpagent:\n  url: {}\n  model: tea-7b\n  apiKey: {}\n"

SCRIPT = "<img src=x onerror=alert(1)>"
# Windows allows none of <>"? in a name.
ODD_NAME = "'a&b' #1 50%" if WINDOWS else f'{SCRIPT} "a&b" #1 50%?'
FILLER = "Water comes to the boil in its own time, and watching does not help.\n\n" * 40

HOSTILE = f"""\
---
title: '</title><script>alert(1)</script>'
summary: '{SCRIPT}'
category: '"><script>alert(2)</script>'
---
<script>alert(3)</script>

poison `{SCRIPT}` &lt;script&gt;alert(4)&lt;/script&gt;

## `{SCRIPT}` {{#ui:main}}

[one](javascript:alert(5)) [two](JaVaScRiPt:alert(6)) [three](data:text/html,x) <javascript:alert(7)>
[four](https://example.invalid/"onmouseover="alert(8)) <a href="javascript:alert(9)">five</a>
![tracker](https://example.invalid/pixel.png) <iframe src="https://example.invalid/"></iframe>

```"><script>alert(10)</script> title="{SCRIPT}"
</code></pre><script>alert(11)</script>
```

> [!NOTE] "><script>alert(12)</script>

| a | b |
|--:|:-:|
| {SCRIPT} | <style>body {{display: none}}</style> |
"""

NOTEBOOK = {
    "nbformat": 4,
    "metadata": {"language_info": {"name": "python"}},
    "cells": [
        {"cell_type": "markdown", "source": ["# Timing\n\nSee [descaling](../guides/descaling.md#vinegar)."]},
        {"cell_type": "code", "source": ["import kettle"], "outputs": []},
    ],
}

FILES = {
    "docs/index.md": "# Teapot\n\nStart with [descaling](guides/descaling.md), not [this](gone.md).\n\n"
    "See [the heater](../src/heat/) and [its line](../src/heat/element.py?plain=1#L4).\n",
    "docs/guides/descaling.md": (
        f"# Descaling the kettle\n\n{FILLER}## Vinegar\n\nSoak the limescale overnight, then go on to "
        "[the temperatures](../reference/brewing.rst#oolong) or [the code](../../src/kettle.py#L5).\n\n"
        f"```python\nimport kettle\n```\n\n{FILLER}## Rinsing\n\n{FILLER}"
    ),
    "docs/reference/brewing.rst": (
        "Brewing\n=======\n\nHard water leaves limescale. See :doc:`../guides/descaling`.\n\n"
        ".. code-block:: python\n\n   import kettle\n\nOolong\n------\n\nSteep it at 90 degrees.\n"
    ),
    "docs/formats/cups.mdx": (
        "import Cup from 'cup'\n\n# Cups\n\n<Cup />\n\nSee [descaling](../guides/descaling.md).\n\n"
        "```python\nimport kettle\n```\n"
    ),
    "docs/formats/saucers.adoc": (
        "= Saucers\n\nSee link:../guides/descaling.md[descaling].\n\n"
        "[source,python]\n----\nimport kettle\n----\n"
    ),
    "docs/formats/spoons.html": (
        '<!doctype html><html><body><h1>Spoons</h1><p>See <a href="../guides/descaling.md">descaling</a>.</p>'
        '<pre><code class="language-python">import kettle</code></pre></body></html>'
    ),
    "docs/formats/timing.ipynb": json.dumps(NOTEBOOK),
    "docs/hostile.md": HOSTILE,
    f"docs/{ODD_NAME}.md": "# Oddly named\n\nA poison name.\n",
    "docs/long.md": "# Long\n\n" + "".join(f"## Part {number}\n\n{FILLER}" for number in range(1, 61)),
    "config.example.yaml": "# How long to steep.\nsteep: 3\n",
    "src/kettle.py": "from heat.element import heat_water\n\n\ndef boil():\n    return heat_water(100)\n",
    "src/heat/element.py": '"""Heating."""\n\n\ndef heat_water(degrees):\n    return degrees\n',
    "src/heat/grill.py": "".join(f"class Grill{n}:\n    def warm(self): ...\n" for n in range(12))
    + "def heat_water(degrees): ...\ndef use(grill):\n    grill.warm()\n",
    "src/app/[slug].tsx": "export const slug = 1;\n",
    "src/long.py": "".join(f"LEAF_{number} = {number}\n" for number in range(1, 3001)),
    f"src/{ODD_NAME}.py": f'POISON = "</code></pre>{SCRIPT}"\n',
}
