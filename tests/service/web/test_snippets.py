import re

import pytest

from sourcebook_service.web.snippets import readable


@pytest.mark.parametrize(
    ("snippet", "shown"),
    [
        ("Use [the `tea` flag](a.md#b) **now**.", "Use the tea flag now."),
        ("A :class:`~tea` or :ref:`a cup <cup>`, ``*tea*``.", "A tea or a cup, *tea*."),
        ("See `green tea <https://example.com>`_, *hot*.", "See green tea, hot."),
        ("```python\ntea[0](x, *a, **b) * 2\n```", "\ntea[0](x, *a, **b) * 2\n"),
        ("_All hot_ tea, __init__, _lid, a_b_ and `_c_`", "All hot tea, __init__, _lid, a_b_ and _c_"),
        ("`uv add <tea>` and `**kw**`", "uv add <tea> and **kw**"),
        ("| a | b |\n|--|:-:|\n| tea | c |", "  a · b ·\n\n  tea · c"),
        ("word " * 60 + "tea", "…" + " word" * 8 + " tea"),
    ],
)
def test_markup_goes_and_the_matches_stay_marked(snippet, shown):
    text, spans = readable(snippet, [match.span() for match in re.finditer("tea", snippet)])
    assert text == shown
    assert spans == [match.span() for match in re.finditer("tea", shown)]
