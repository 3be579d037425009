from hypothesis import given
from hypothesis import strategies as st

from sourcebook_service.tools.paging import Line, page_entries, page_lines

TEXTS = st.lists(st.text("aé茶🍵", max_size=30), min_size=1, max_size=12)


@given(TEXTS, st.integers(1, 5), st.integers(10, 60))
def test_following_the_notices_yields_every_character_once(texts, limit, room):
    lines = [Line(number, text) for number, text in enumerate(texts, 1)]
    seen, resume = [""] * len(texts), {"offset": 1}
    while resume:
        rest, column = lines[resume["offset"] - 1 :], resume.get("column", 1)
        page, notice = page_lines(rest, last_line=len(lines), column=column, limit=limit, room=room, margin=3)
        assert 0 < len(page) <= limit
        assert sum(len(line.text.encode()) + 3 for line in page) <= room
        for line in page:
            seen[line.number - 1] += line.text
        resume = notice and notice.resume
    assert seen == texts


@given(TEXTS, st.integers(1, 5), st.integers(1, 60))
def test_following_the_notices_yields_every_entry_once(entries, limit, room):
    seen, resume = [], {"offset": 1}
    while resume:
        page, notice = page_entries(entries, "teas", limit=limit, room=room, size=len, **resume)
        seen += page
        resume = notice and notice.resume
    assert seen == entries
