"""Each language's sample is outlined whole."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sourcebook_indexer.languages.registry import LANGUAGES, language_of, parse
from sourcebook_indexer.project.file_types import FileType, type_of

SAMPLES = {
    "kettle.py": '''\
import os
LIMIT = 100
low, high = 1, 2
type Litres[T] = float

class Kettle(Base):
    """Use it so:

def from_docstring():
    pass
"""
    volume: int = 1

    def __init__(self):
        self.lid = local = None

    @property
    async def boil(self,  # hot
                   degrees: int = 100,
    ) -> bool:
        def inner(): pass

    class Spout: pass

try:
    def brew(): pass
except ImportError:
    thé = None
''',
    "kettle.go": """\
package kettle

const (
	Cold State = iota
	Warm
)

var ErrDry, ErrFull = errors.New("dry"), errors.New("full")

const template = `
func Before() {
}

func FromString() {
}
`

type Kettle[T any] struct {
	io.Reader
	Lid, Spout bool
}

type Pourer interface {
	Pour(cups int) error
}

func (k *Kettle[T]) Boil(
	degrees int,
) error {
	var local = 1
	return nil
}

func tiny() {}

var (
	Late = 1
)
""",
    "kettle.js": """\
const path = require("path");
export const LIMIT = 100, spare = 1;
export const brew = async (leaves) => {
  const local = 1;
  function steep() {}
};
export default class Kettle extends Base {
  static count = 0;
  constructor() {
    this.lid =
      true;
  }
  async *boil(degrees) {}
  #drain() {}
}
function Cup() {}
Cup.prototype.fill = function (amount) {};
exports.$pour = 1;
const tray = { carry() {}, size: 3 };
(function () {
  function wrapped() {}
})();
/*
}
function fromComment() {
}
*/
""",
    "kettle.ts": """\
export interface Options {
  readonly volume?: number;
  onBoil(degrees: number): void;
}
export type Result = { hot: boolean };
export enum State { Cold, Warm = 2 }
declare namespace Tea.House {
  function serve(): void;
}
export abstract class Kettle<T> {
  constructor(private readonly lid: Lid, plain: number) {}
  protected abstract boil(): void;
}
""",
    "kettle.tsx": """\
export function Tray({
  cups,
}: Props) {
  return <ul>{cups}</ul>;
}
export const Cup = () => <li />;
""",
    "kettle.rs": """\
pub const LIMIT: u8 = 100;
pub struct Kettle<T> {
    pub(crate) lid: T,
}
enum State {
    Cold,
    Warm { degrees: u8 },
}
pub trait Pour {
    type Cup;
    fn pour(&self);
}
impl<T> fmt::Debug for Kettle<T> {
    fn fmt(&self) { let local = 1; }
}
macro_rules! brew { () => {} }
mod inner {
    static mut COUNT: u8 = 0;
}
cfg_async! {
    pub async fn boil() {}
}
cfg_if::cfg_if! {
    if #[cfg(unix)] {
        fn on_unix() {}
    } else if #[cfg(all(a, b = "c"))] {
        fn on_other() { if a { } else { use b; } }
    } else {
        fn elsewhere() {}
    }
}
wrap! {
    struct Wrapped;
}
const _: () = {
    impl Pour for Wrapped { fn pour(&self) {} }
};
""",
    "Kettle.java": """\
package tea;

public class Kettle<T> extends Base {
    private static final int LIMIT = 100, spare = 1;

    public Kettle() {}

    @Override
    public List<T> boil(int degrees) throws Dry {
        int local = 1;
    }

    enum State { COLD, WARM }
    record Cup(int size) {}
    interface Pourer { void pour(); }
}
""",
    "kettle.c": """\
#define LIMIT 100
#define MAX(a, b) \\
	((a) > (b) ? (a) : (b))

enum state {
	COLD,
	WARM = 2
};

struct kettle {
	int lid:1;
	int (*pour)(struct kettle *self);
} __packed;

typedef struct {
	char name[8];
} cup_t;

typedef void (*whistle_fn)(int);
static int count __read_mostly = 1;
static DEFINE_MUTEX(lock);
DEFINE_SPINLOCK(spin);
struct kettle *find(void);

#ifdef HOT
static int __init
boil(struct kettle *self)
{
	int local;
out:
	return 0;
}
#endif

struct urn {
  POT_FIELDS
  URN_FIELDS
};
enum {
  ONLY_ONE
};
TEA_PUBLIC(static void rinse(int times)) {
}
""",
    "kettle.h": """\
namespace tea::house {

BEGIN_DECLARATIONS

template <typename T>
class TEA_EXPORT Kettle final : public Base {
 public:
  explicit Kettle(int size) : size_(size) {}
  ~Kettle();
  using Cup = std::vector<T>;
  const T& boil() const LOCKS_EXCLUDED(mutex);
 private:
  int size_ = 0;
};

enum class State { Cold };

}
""",
    "kettle.cc": """\
namespace tea {
template <typename T>
std::string Kettle<T>::describe(int depth) const {
  return "";
}
}
""",
    "Kettle.cs": """\
namespace Tea.House;

public sealed class Kettle<T> : Base {
    public const int Limit = 100, Spare = 1;
    public int Volume { get; set; } = 1;
#if HOT
    public void Boil(int degrees)
#else
    public void Boil()
#endif
    { }
#if OLD
    void Pour() { }
#else
    void Serve() { }
#endif
    enum State { Cold }
    record Cup(int Size);
}
""",
    "kettle.rb": """\
module Tea
  LIMIT = 100
  class House::Kettle < Base
    attr_reader :lid, :spout
    def self.fill(litres) end
    def hot?
      local = 1
    end
    alias warm? hot?
    class << self
      def empty; end
    end
  end
  Cup = Struct.new(:size) do
    def drink; end
  end
end
""",
    "Kettle.php": """\
<?php
namespace Tea;
define('LIMIT', 100);
final class Kettle extends Base {
    const SPARE = 1;
    private ?int $lid = null;
    public function __construct(private int $volume, $plain) {}
}
enum State: int { case Cold = 1; }
if (!function_exists('brew')) {
    function brew() {}
}
""",
    "Kettle.kt": """\
package tea

@Deprecated("no")
annotation class Hot

class Kettle<T>
    internal constructor(val volume: Int, plain: Int) : Base() {
    fun boil(suspend: () -> Unit) {
        suspend()
    }
    companion object {
        const val LIMIT = 100
    }
}
enum class State {
    COLD,
}
fun Kettle<Int>.pour() = 1
class Urn(pot: Pot) : Pot by pot {
    fun tap() {}
}
""",
    "Kettle.vue": """\
<template>
  <p>function fromTemplate() {}</p>
</template>
<!-- <script>function fromComment() {}</script> -->
<script setup lang="ts" generic="T extends A<B>">
function boil(degrees: number) {}
</script>
<script>
export default { methods: { pour() {} } }
</script>
""",
    "Kettle.svelte": "<h1>Tea</h1>\n<script>\n  export let volume = 1;\n</script>\n",
    "bin/brew": "#!/usr/bin/env -S python3.12 -u\ndef main(): pass\n",
    "bin/pour": "#!/usr/local/bin/node\nfunction main() {}\n",
}

OUTLINES = {
    "Kettle.cs": "3 class Kettle, 4 constant Kettle.Limit, 4 constant Kettle.Spare, 5 field Kettle.Volume, "
    "7 method Kettle.Boil, 13 method Kettle.Pour, 15 method Kettle.Serve, 17 type Kettle.State, "
    "17 member Kettle.State.Cold, 18 class Kettle.Cup, 18 field Kettle.Cup.Size",
    "kettle.rb": "1 module Tea, 2 constant Tea.LIMIT, 3 class Tea.House.Kettle, "
    "4 field Tea.House.Kettle.lid, "
    "4 field Tea.House.Kettle.spout, 5 method Tea.House.Kettle.fill, 6 method Tea.House.Kettle.hot?, "
    "9 method Tea.House.Kettle.warm?, 11 method Tea.House.Kettle.empty, 14 class Tea.Cup, "
    "15 method Tea.Cup.drink",
    "Kettle.php": "3 constant LIMIT, 4 class Kettle, 5 constant Kettle.SPARE, 6 field Kettle.lid, "
    "7 method Kettle.__construct, 7 field Kettle.volume, 9 type State, 9 member State.Cold, 11 function brew",
    "Kettle.kt": "4 class Hot, 6 class Kettle, 7 field Kettle.volume, 8 method Kettle.boil, "
    "12 constant Kettle.LIMIT, 15 type State, 16 member State.COLD, 18 function Kettle.pour, "
    "19 class Urn, 20 method Urn.tap",
    "Kettle.vue": "6 function boil, 9 method pour",
    "Kettle.svelte": "3 variable volume",
    "bin/brew": "2 function main",
    "bin/pour": "2 function main",
    "kettle.py": "2 constant LIMIT, 3 variable low, 3 variable high, 4 type Litres, 6 class Kettle, "
    "12 field Kettle.volume, 14 method Kettle.__init__, 15 field Kettle.lid, 18 method Kettle.boil, "
    "21 function Kettle.boil.inner, 23 class Kettle.Spout, 26 function brew, 28 variable thé",
    "kettle.go": "4 constant Cold, 5 constant Warm, 8 variable ErrDry, 8 variable ErrFull, "
    "10 constant template, 18 type Kettle, 20 field Kettle.Lid, 20 field Kettle.Spout, 23 type Pourer, "
    "24 method Pourer.Pour, 27 method Kettle.Boil, 34 function tiny, 37 variable Late",
    "kettle.js": "2 constant LIMIT, 2 constant spare, 3 function brew, 5 function brew.steep, "
    "7 class Kettle, 8 field Kettle.count, 9 method Kettle.constructor, 10 field Kettle.lid, "
    "13 method Kettle.boil, 14 method Kettle.drain, 16 function Cup, 17 method Cup.fill, 18 variable $pour, "
    "19 constant tray, 19 method tray.carry, 21 function wrapped",
    "kettle.ts": "1 type Options, 2 field Options.volume, 3 method Options.onBoil, 5 type Result, "
    "5 field Result.hot, 6 type State, 6 member State.Cold, 6 member State.Warm, 7 module Tea.House, "
    "8 function Tea.House.serve, 10 class Kettle, 11 method Kettle.constructor, 11 field Kettle.lid, "
    "12 method Kettle.boil",
    "kettle.tsx": "1 function Tray, 6 function Cup",
    "kettle.rs": "1 constant LIMIT, 2 type Kettle, 3 field Kettle.lid, 5 type State, 6 member State.Cold, "
    "7 member State.Warm, 7 field State.Warm.degrees, 9 type Pour, 10 type Pour.Cup, 11 method Pour.pour, "
    "14 method Kettle.fmt, 16 macro brew, 17 module inner, 18 variable inner.COUNT, 21 function boil, "
    "25 function on_unix, 27 function on_other, 29 function elsewhere, 33 type Wrapped, "
    "36 method Wrapped.pour",
    "Kettle.java": "3 class Kettle, 4 constant Kettle.LIMIT, 4 field Kettle.spare, 6 method Kettle.Kettle, "
    "9 method Kettle.boil, 13 type Kettle.State, 13 member Kettle.State.COLD, 13 member Kettle.State.WARM, "
    "14 class Kettle.Cup, 14 field Kettle.Cup.size, 15 type Kettle.Pourer, 15 method Kettle.Pourer.pour",
    "kettle.c": "1 macro LIMIT, 2 macro MAX, 5 type state, 6 member state.COLD, 7 member state.WARM, "
    "10 type kettle, 11 field kettle.lid, 12 field kettle.pour, 16 field cup_t.name, 17 type cup_t, "
    "19 type whistle_fn, 20 variable count, 21 variable lock, 22 variable spin, 23 function find, "
    "27 function boil, 35 type urn, 40 member ONLY_ONE, 42 function rinse",
    "kettle.h": "1 module tea.house, 6 class tea.house.Kettle, 8 method tea.house.Kettle.Kettle, "
    "9 method tea.house.Kettle.~Kettle, 10 type tea.house.Kettle.Cup, 11 method tea.house.Kettle.boil, "
    "13 field tea.house.Kettle.size_, 16 type tea.house.State, 16 member tea.house.State.Cold",
    "kettle.cc": "1 module tea, 3 method tea.Kettle.describe",
}


def symbols_of(path):
    return parse(path, SAMPLES[path].encode()).symbols


@pytest.mark.parametrize("path", SAMPLES)
def test_outline(path):
    found = [f"{each.line} {each.kind} {each.qualified_name}" for each in symbols_of(path)]
    assert found == OUTLINES[path].split(", ")


@pytest.mark.parametrize(
    ("path", "name", "signature"),
    [
        ("kettle.py", "boil", "async def boil(self, degrees: int = 100) -> bool"),
        ("kettle.py", "Kettle", "class Kettle(Base)"),
        ("kettle.go", "Boil", "func (k *Kettle[T]) Boil(degrees int) error"),
        ("kettle.go", "Kettle", "type Kettle[T any] struct"),
        ("kettle.js", "brew", "export const brew = async (leaves) =>"),
        ("kettle.tsx", "Tray", "export function Tray({ cups }: Props)"),
        ("kettle.rs", "boil", "pub async fn boil()"),
        ("Kettle.java", "boil", "public List<T> boil(int degrees) throws Dry"),
        ("kettle.c", "boil", "static int __init boil(struct kettle *self)"),
        ("kettle.c", "cup_t", "typedef struct {…} cup_t"),
        ("kettle.c", "LIMIT", "#define LIMIT 100"),
        ("kettle.cc", "describe", "std::string Kettle<T>::describe(int depth) const"),
    ],
)
def test_signature(path, name, signature):
    assert next(each for each in symbols_of(path) if each.name == name).signature == signature


@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_broken_source_gives_only_definitions_on_their_own_lines(path, data):
    text = SAMPLES[path]
    for _ in range(3):
        start = data.draw(st.integers(0, len(text)))
        added = data.draw(st.sampled_from(["", "\n", "{", "}", "(", "/*", '"', "é", "#", "@", "\\\n"]))
        text = text[:start] + added + text[start + data.draw(st.integers(0, 12)) :]
    lines = text.split("\n")
    for symbol in parse(path, text.encode()).symbols:
        assert symbol.name.partition("\n")[0] in lines[symbol.line - 1]
        assert symbol.first_line <= symbol.line <= symbol.last_line <= len(lines)
        assert symbol.name and "\n" not in symbol.signature


def test_deep_nesting_does_not_overflow_the_stack():
    source = "namespace a {" * 3000 + "int deepest;" + "}" * 3000
    assert parse("a.cc", source.encode()).symbols[0].name == "a"


def test_a_long_python_comment_keeps_the_lines_after_it():
    source = "class A:\n    a = 1\n" + "    # def old(): pass\n" * 20_000 + "    b = 2\n"
    found = parse("a.py", source.encode()).symbols
    assert [(each.qualified_name, each.line) for each in found] == [("A", 1), ("A.a", 2), ("A.b", 20_003)]


def test_every_extension_that_is_read_counts_as_source():
    for extension in " ".join(each.extensions for each in LANGUAGES.values()).split():
        assert type_of(f"kettle.{extension}") in (FileType.SOURCE, FileType.MANIFEST), extension


@pytest.mark.parametrize(("path", "head"), [("go", b""), ("a/.c", b""), ("brew", b"#!/bin/sh\npython x")])
def test_other_files_have_no_language(path, head):
    assert language_of(path, head) is None
