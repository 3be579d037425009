import json

import pytest

from sourcebook_indexer.formats.readers import read_document

NOTEBOOK = {
    "cells": [
        {
            "cell_type": "markdown",
            "source": ["# Tea Data\n", "\n", "Plots ![p](data:image/png;base64,BLOB) it"],
        },
        {
            "cell_type": "code",
            "outputs": [{"data": {"image/png": "BLOB"}, "source": "BLOB"}],
            "source": ["# a comment\n", "plot()"],
        },
        {"cell_type": "markdown", "source": "## Results\nGood \ud800"},
    ],
    "metadata": {"language_info": {"name": "python"}},
}


def test_cells_become_markdown_with_the_files_lines():
    text = json.dumps(NOTEBOOK, indent=1)
    document = read_document("a.ipynb", text)
    assert document.text == (
        "# Tea Data\n\nPlots ![p](data:) it\n\n```python\n# a comment\nplot()\n```\n\n## Results\nGood \ufffd"
    )
    assert [section.anchor for section in document.sections] == ["Tea-Data", "Results"]
    for row, words in ((0, "# Tea Data"), (6, "plot()"), (9, "## Results")):
        assert words in text.split("\n")[document.line(row) - 1]


def test_a_minified_notebook_keeps_its_sections():
    document = read_document("a.ipynb", json.dumps(NOTEBOOK))
    assert (len(document.sections), set(document.lines)) == (2, {1})


def test_a_fence_left_open_ends_with_its_cell():
    cells = [{"cell_type": "markdown", "source": source} for source in ("```sh\nls", "# Next")]
    assert read_document("a.ipynb", json.dumps({"cells": cells})).title == "Next"


def test_a_broken_notebook_says_so():
    assert "not valid JSON" in read_document("a.ipynb", '{"cells": [\n<<<<<<< HEAD').summary


@pytest.mark.parametrize("text", ["[]", '{"cells": [1, {"source": [2, null]}], "metadata": 3}', "[" * 5000])
def test_other_json_is_an_empty_notebook(text):
    assert read_document("a.ipynb", text).title == "a"
