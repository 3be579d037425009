"""Each sample is outlined whole, and each of its definitions is then looked up by name."""

import pytest

from sourcebook_indexer import open_bundle
from sourcebook_indexer.languages.model import Name
from sourcebook_indexer.symbols.lookup import find_definitions, outline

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
}

OUTLINES = {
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
    "14 method Kettle.fmt, 16 macro brew, 17 module inner, 18 variable inner.COUNT, 21 function boil",
    "Kettle.java": "3 class Kettle, 4 constant Kettle.LIMIT, 4 field Kettle.spare, 6 method Kettle.Kettle, "
    "9 method Kettle.boil, 13 type Kettle.State, 13 member Kettle.State.COLD, 13 member Kettle.State.WARM, "
    "14 class Kettle.Cup, 14 field Kettle.Cup.size, 15 type Kettle.Pourer, 15 method Kettle.Pourer.pour",
    "kettle.c": "1 macro LIMIT, 2 macro MAX, 5 type state, 6 member state.COLD, 7 member state.WARM, "
    "10 type kettle, 11 field kettle.lid, 12 field kettle.pour, 16 field cup_t.name, 17 type cup_t, "
    "19 type whistle_fn, 20 variable count, 21 variable lock, 22 variable spin, 23 function find, "
    "27 function boil",
    "kettle.h": "1 module tea.house, 6 class tea.house.Kettle, 8 method tea.house.Kettle.Kettle, "
    "9 method tea.house.Kettle.~Kettle, 10 type tea.house.Kettle.Cup, 11 method tea.house.Kettle.boil, "
    "13 field tea.house.Kettle.size_, 16 type tea.house.State, 16 member tea.house.State.Cold",
    "kettle.cc": "1 module tea, 3 method tea.Kettle.describe",
}


@pytest.fixture(scope="module")
def snapshot(make_bundle):
    return open_bundle(make_bundle(SAMPLES)).snapshot


@pytest.mark.parametrize("path", SAMPLES)
def test_outline(snapshot, path):
    found = [f"{each.line} {each.kind} {each.qualified_name}" for each in outline(snapshot, path)]
    assert found == OUTLINES[path].split(", ")


@pytest.mark.parametrize("path", SAMPLES)
def test_a_look_up_finds_what_the_outline_shows(snapshot, path):
    for wanted in outline(snapshot, path):
        found = find_definitions(snapshot, Name.read(wanted.qualified_name), under=path)
        assert (wanted.line, wanted.signature) in [(each.line, each.signature) for each in found], wanted


@pytest.mark.parametrize(
    "name", ["from_docstring", "FromString", "fromComment", "local", "plain", "path", "os", "out", "Base"]
)
def test_text_locals_and_imports_are_not_definitions(snapshot, name):
    assert list(find_definitions(snapshot, Name.read(name))) == []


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
def test_signature(snapshot, path, name, signature):
    assert next(find_definitions(snapshot, Name.read(name), under=path)).signature == signature
