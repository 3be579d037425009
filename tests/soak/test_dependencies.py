"""Two `serve --deps` on one library build packages under load, while an installer keeps replacing them."""

import json
import random
import re
import shutil
import time

from sourcebook_indexer import open_bundle
from sourcebook_indexer.store.home import bundle_folders
from tests.soak.editions import editions_in
from tests.soak.load import Load, assert_no_growth, footprint
from tests.support import eventually, serving, write_tree

DIRECT = "kettle", "cup"
PACKAGES = *DIRECT, "spoon"
MODULES = 12
# All that a caller may be told instead of an answer, and only while the installer is at work on a package.
INSTALLING = re.compile(r"Error: .*(is loaded or installed|an installer|no package is ready)")


def release(name, edition):
    """In the order of a tarball, which starts with its manifest."""
    filler = " ".join(f"leaf{word}" for word in range(300))
    return {
        "package.json": json.dumps({"name": name, "version": f"1.0.{edition}"}),
        "README.md": f"# The {name}\n\n" + f"It pours edition{edition}. " * 8,
    } | {
        f"lib/pour{number}.js": f"export function pour{number}(edition{edition}) {{}}\n// {filler}\n"
        for number in range(MODULES)
    }


class Upgrades(Load):
    chance = random.Random(0)

    def upgrade(self, times, calls_each):
        """Calls wait for builds, so few would be made unless each edition stayed a while."""
        for _ in range(times):
            self.churn_until(0)
            enough = self.calls + calls_each
            eventually(lambda enough=enough: self.latest_is_served() and self.calls >= enough, 120)

    def change_everything(self):
        """Now and then a second install follows the first, while its builds are under way."""
        if self.edition % 3 == 2:
            self._install()
            time.sleep(self.chance.uniform(0.1, 1))
            self.edition += 1
        self._install()

    def _install(self):
        """As npm does it: each old folder is moved away, and the new one is unpacked in its place."""
        modules = self.folder / "node_modules"
        write_tree(self.folder, {"package.json": json.dumps({"dependencies": dict.fromkeys(DIRECT, "1")})})
        for name in PACKAGES:
            if (modules / name).exists():
                shutil.rmtree((modules / name).rename(modules / f".{name}-retired"))
            for path, text in release(name, self.edition).items():
                write_tree(modules / name, {path: text})
                time.sleep(0.01)
        write_tree(modules, {".package-lock.json": "{}"})

    def call(self, connection, number):
        name, module = PACKAGES[number % len(PACKAGES)], number // 5 % MODULES
        tool, arguments = [
            ("docs__search_docs", {"query": f"{name} pours", "project": name}),
            ("code__grep", {"pattern": r"edition\d+", "project": name}),
            ("code__read", {"path": f"lib/pour{module}.js", "project": name}),
            ("code__symbols", {"name": f"pour{module}", "project": name}),
            ("docs__list_projects", {}),
        ][number % 5]
        reply = connection.call(tool, **arguments)
        if not arguments or INSTALLING.match(reply):
            assert "crashed" not in reply, reply
            return set()
        named = re.match(rf"\[{name}@1\.0\.(\d+)\]", reply)
        assert named and editions_in(reply) == {int(named[1])}, reply
        return editions_in(reply)


def test_every_answer_and_every_bundle_is_the_release_that_it_names(tmp_path, long):
    library = tmp_path / "library"
    load = Upgrades(tmp_path / "cafe")
    arguments, env = ("--deps", load.folder), {"SOURCEBOOK_HOME": str(library), "VIRTUAL_ENV": ""}
    with serving(*arguments, env=env) as one, serving(*arguments, env=env) as two:
        with load.against([one.url, two.url], pause=0 if long else 0.02):
            load.upgrade(times=10 if long else 1, calls_each=500 if long else 10)
            early = [footprint(one), footprint(two)]
            load.upgrade(times=15 if long else 0, calls_each=500)
            late = [footprint(one), footprint(two)]
        for server in one, two:
            for name in PACKAGES:
                reply = server.call("code__grep", pattern=r"edition\d+", project=name)
                assert editions_in(reply) == {load.edition}, reply
    bundles = [open_bundle(folder) for folder in bundle_folders(library)]
    for bundle in bundles:
        bundle.verify()
        files = release(bundle.manifest.name, int(bundle.manifest.version.removeprefix("1.0.")))
        del files["package.json"]
        assert {path: bundle.snapshot.text(path) for path in files if path in bundle.snapshot} == files
    print(
        f"\n{load.calls} calls, {load.edition} installs, {len(bundles)} bundles; "
        f"private bytes and open files: {early}, then {late}"
    )
    if long:
        assert_no_growth(early, late)
