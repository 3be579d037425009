import threading

from sourcebook_indexer.base.platform import flush_to_disk, when_not_in_use
from tests.support import write_tree


def test_flushing_changes_no_byte(tmp_path):
    # In text mode, Windows would cut off the Ctrl-Z.
    file = write_tree(tmp_path, {"part": b"a\r\n\x1a"}) / "part"
    flush_to_disk(file)
    flush_to_disk(tmp_path)
    assert file.read_bytes() == b"a\r\n\x1a"


def test_a_file_is_replaced_though_a_reader_has_it_open(tmp_path):
    write_tree(tmp_path, {"current": "old", "next": "new"})
    with (tmp_path / "current").open("rb") as reader:
        threading.Timer(0.2, reader.close).start()
        when_not_in_use(lambda: (tmp_path / "next").replace(tmp_path / "current"))
    assert (tmp_path / "current").read_bytes() == b"new"
