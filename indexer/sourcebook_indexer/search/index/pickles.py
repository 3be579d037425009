"""The only way a bundle's pickles are loaded. Whoosh stores pickles, and a pickle can run any code.

Nothing in Whoosh is patched: its own `pickle.load` is simply never given a bundle's bytes.
"""

import array
import io
import pickle
from typing import Any


class Attributes:
    """Takes the place of a Whoosh object whose attributes are all that is needed."""


ALLOWED: dict[tuple[str, str], object] = {
    ("array", "_array_reconstructor"): vars(array)["_array_reconstructor"],
    ("array", "array"): array.array,
    ("whoosh.codec.whoosh3", "W3Codec"): Attributes,
    ("whoosh.codec.whoosh3", "W3Segment"): Attributes,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str, /) -> object:
        if allowed := ALLOWED.get((module, name)):
            return allowed
        raise pickle.UnpicklingError(f"it refers to {module}.{name}, which an index never does")


def unpickle(file: io.BytesIO) -> Any:
    return _Unpickler(file).load()
