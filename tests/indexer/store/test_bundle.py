import json
import os
import random
import shutil

import pytest

from sourcebook_indexer import SourcebookError, open_bundle
from sourcebook_indexer.base.errors import DamagedBundle
from sourcebook_indexer.store.parts import BLOCK, open_parts, seal
from tests.support import not_on_windows, sourcebook

FILLER = "".join(f"leaf_{number} = {number}\n" for number in range(20_000))


@pytest.fixture(scope="module")
def sound(make_bundle):
    return make_bundle({"docs/brew.md": "# Brew\n\nSteep the leaves.\n", "pot.py": FILLER + "spout = 1\n"})


@pytest.fixture
def bundle(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "moved")


def stored_files(bundle):
    return [path for path in sorted(bundle.rglob("*")) if path.is_file() and path.stat().st_size]


def part_holding(bundle, text):
    return next(path for path in stored_files(bundle) if text in path.read_bytes())


def test_a_moved_bundle_answers(bundle):
    assert sourcebook("grep", "spout", "--index", bundle).stdout == "pot.py:20001: spout = 1\n"


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: data[: len(data) // 2], id="truncated"),
        pytest.param(lambda data: data + b"x", id="extended"),
        pytest.param(lambda data: data[:-1] + bytes([data[-1] ^ 1]), id="altered"),
    ],
)
def test_damage_to_any_file_is_named(bundle, damage):
    files = stored_files(bundle)
    assert len(files) > 5
    for path in files:
        data = path.read_bytes()
        path.write_bytes(damage(data))
        with pytest.raises(DamagedBundle, match=f"{path.name}.*Rebuild"):
            open_bundle(bundle).verify()
        path.write_bytes(data)


def test_a_missing_file_is_named(bundle):
    path = part_holding(bundle, b"spout = 1")
    path.unlink()
    assert f"{path.name} is missing" in sourcebook("grep", "spout", "--index", bundle, status=2).stderr


def test_an_altered_block_is_never_answered_from(bundle):
    path = part_holding(bundle, b"spout = 1")
    path.write_bytes(path.read_bytes().replace(b"spout = 1", b"spout = 2"))
    done = sourcebook("grep", "spout", "--index", bundle, status=2)
    assert done.stdout == ""
    assert path.name in done.stderr


def test_an_edited_manifest_is_refused(bundle):
    manifest = bundle / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"dev"', '"9.9"'))
    with pytest.raises(DamagedBundle, match=r"manifest\.json"):
        open_bundle(bundle)


def test_a_later_format_names_both_versions(bundle):
    manifest = bundle / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(SourcebookError, match=r"format 99.*up to format 2\. Upgrade"):
        open_bundle(bundle)


@pytest.mark.parametrize("cut", [False, pytest.param(True, marks=not_on_windows("it cuts no mapped file"))])
def test_a_write_to_an_open_bundle_is_noticed(bundle, cut):
    opened = open_bundle(bundle)
    opened.verify()
    path = part_holding(bundle, b"spout = 1")
    with path.open("r+b") as file:
        file.truncate(BLOCK) if cut else file.write(b"ruined")
    os.utime(path, ns=(0, 0))
    for _ in range(2):
        with pytest.raises(DamagedBundle, match=path.name):
            opened.notice_changes()


def test_gathering_meets_the_damage_in_its_own_ranges_and_no_other(tmp_path):
    chance, data = random.Random(1), bytes(range(256)) * (8 * BLOCK // 256)
    (tmp_path / "part").write_bytes(data)
    sealed = seal(tmp_path)
    (tmp_path / "part").write_bytes(data[: 5 * BLOCK] + b"!" + data[5 * BLOCK + 1 :])
    for _ in range(200):
        part = open_parts(tmp_path, *sealed)["part"]
        for block in chance.sample([0, 1, 2, 3, 4, 6, 7], chance.randint(0, 7)):
            part.verify(block * BLOCK, (block + 1) * BLOCK)
        edges = sorted(chance.sample(range(0, len(data) + 1, BLOCK // 4), 2 * chance.randint(1, 5)))
        starts, ends = edges[::2], edges[1::2]
        ranges = list(zip(starts, ends, strict=True))
        if any(start < 6 * BLOCK and end > 5 * BLOCK for start, end in ranges):
            with pytest.raises(DamagedBundle):
                part.gather(starts, ends)
        else:
            assert part.gather(starts, ends) == b"".join(data[start:end] for start, end in ranges)


@not_on_windows("it deletes no mapped file")
def test_an_open_bundle_outlives_its_files(bundle):
    opened = open_bundle(bundle)
    shutil.rmtree(bundle)
    opened.notice_changes()
    assert opened.snapshot.text("pot.py").endswith("spout = 1\n")
    assert opened.docs.document("brew").title == "Brew"


def test_a_missing_bundle_says_how_to_build_one(tmp_path):
    message = sourcebook("search", "tea", "--index", tmp_path / "none", status=2).stderr
    assert "no bundle at" in message
    assert "sourcebook index" in message
