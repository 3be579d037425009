"""Writes a bcryptprimitives.dll, which Wine 8 lacks and every wheel built from Rust loads.

They want only `ProcessPrng`, so the library has no code, only an export table that forwards to
RtlGenRandom. The layout is that of Microsoft's "PE Format".
"""

import struct
import sys
from pathlib import Path

PAGE = 0x1000


def export_section():
    directory = struct.Struct("<12x7I")
    library, function, target = b"bcryptprimitives.dll\0", b"ProcessPrng\0", b"advapi32.SystemFunction036\0"
    tables = PAGE + directory.size
    strings = tables + struct.calcsize("<IIH")
    # An address inside this section names another library's function.
    return (
        directory.pack(strings, 1, 1, 1, tables, tables + 4, tables + 8)
        + struct.pack("<IIH", strings + len(library + function), strings + len(library), 0)
        + library
        + function
        + target
    )


def library():
    exports = export_section()
    amd64, is_dll, pe32_plus, console, relocatable, readable_data = (
        0x8664,
        0x2022,
        0x20B,
        3,
        0x160,
        0x40000040,
    )
    optional = struct.pack("<H22xQII", pe32_plus, 0x1_8000_0000, PAGE, PAGE)
    optional += struct.pack("<H6xH6xII4xHH36xI", 6, 6, 2 * PAGE, PAGE, console, relocatable, 16)
    optional += struct.pack("<II120x", PAGE, len(exports))
    headers = struct.pack("<2s58xI4sHH12xHH", b"MZ", 64, b"PE", amd64, 1, len(optional), is_dll) + optional
    headers += struct.pack("<8s4I12xI", b".edata", len(exports), PAGE, PAGE, PAGE, readable_data)
    return headers.ljust(PAGE, b"\0") + exports.ljust(PAGE, b"\0")


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(library())
