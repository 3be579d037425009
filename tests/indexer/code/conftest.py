import pytest

from sourcebook_indexer.bundle.parts import open_unsealed
from sourcebook_indexer.code import snapshot_writer
from sourcebook_indexer.code.snapshot import Snapshot
from sourcebook_indexer.progress import silent
from sourcebook_indexer.project.model import ProjectFile, Role


@pytest.fixture(scope="session")
def make_snapshot(tmp_path_factory):
    """Of `{path: text}`. Small chunks give many borders, and signatures that rule out all they can."""

    def make(files, chunk_bytes=16):
        folder = tmp_path_factory.mktemp("snapshot")
        listed = [
            ProjectFile(path, Role.DOCUMENT if path.endswith(".md") else Role.SOURCE, "", len(text), 0)
            for path, text in files.items()
        ]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(snapshot_writer, "MAX_CHUNK_BYTES", chunk_bytes)
            patch.setattr(snapshot_writer, "BATCH_BYTES", 2000)
            snapshot_writer.write_snapshot(folder, listed, lambda file: files[file.path].encode(), silent)
        return Snapshot(open_unsealed(folder))

    return make
