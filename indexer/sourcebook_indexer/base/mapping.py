"""Files mapped into memory, and how a server outlives one that is cut short under it.

`cp` truncates a file before it writes it, and reading a page past the end of a mapped file raises SIGBUS.
The handler here puts blank pages in the map's place, so that the read ends. Whoever was reading must then
throw away what it found. Windows needs none of this, since it refuses to truncate a mapped file.
"""

import math
import mmap
import sys
import time
from functools import cache
from typing import ClassVar
from weakref import WeakValueDictionary

MAP_FIXED = 0x10
MAX_UNEXPLAINED_FAULTS = 1000

_maps: "WeakValueDictionary[int, FileMap]" = WeakValueDictionary()


class FileMap(mmap.mmap):
    is_blank = False
    last_blanked: ClassVar[float] = -math.inf
    """When any map last went blank, by the monotonic clock."""

    @classmethod
    def of(cls, descriptor: int) -> "FileMap":
        mapped = cls(descriptor, 0, access=mmap.ACCESS_READ)
        _maps[id(mapped)] = mapped
        return mapped


@cache
def survive_truncation() -> object:
    """Installs the handler. It is returned only so that the cache keeps it alive."""
    if sys.platform == "win32":
        return None
    import signal
    from ctypes import CDLL, CFUNCTYPE, c_int, c_size_t, c_void_p, py_object, pythonapi

    libc = CDLL(None)
    libc.signal.restype = c_void_p
    unexplained = 0

    def blank(mapped: FileMap) -> None:
        mapped.is_blank = True
        FileMap.last_blanked = time.monotonic()
        # Room for a Py_buffer, whose first member is the address.
        buffer = (c_void_p * 16)()
        pythonapi.PyObject_GetBuffer(py_object(mapped), buffer, 0)
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_FIXED
        libc.mmap(c_void_p(buffer[0]), c_size_t(len(mapped)), mmap.PROT_READ, flags, -1, c_size_t(0))
        pythonapi.PyBuffer_Release(buffer)

    def on_fault(number: int) -> None:
        """On return the read is tried again. A file that has grown back meanwhile needs no more than that."""
        nonlocal unexplained
        unexplained += 1
        for reference in _maps.valuerefs():
            if (mapped := reference()) and not mapped.is_blank and mapped.size() < len(mapped):
                blank(mapped)
                unexplained = 0
        if unexplained > MAX_UNEXPLAINED_FAULTS:
            libc.signal(number, c_void_p(previous))

    # A handler of Python's own would run only once the read had ended, which it never does.
    handler = CFUNCTYPE(None, c_int)(on_fault)
    previous = libc.signal(signal.SIGBUS, handler)
    return handler
