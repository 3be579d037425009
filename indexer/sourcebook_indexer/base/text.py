"""The one place where a file's bytes become text."""

import codecs
import logging

from bs4.dammit import UnicodeDammit

# It would warn of every empty file, without naming it.
logging.getLogger("bs4.dammit").disabled = True


class _Decoded(UnicodeDammit):
    # Browsers read Latin-1 as Windows-1252, and a page whose declaration is legible is not in UTF-16.
    CHARSET_ALIASES = UnicodeDammit.CHARSET_ALIASES | dict.fromkeys(
        ["iso-8859-1", "latin1", "us-ascii", "utf-16"], "windows-1252"
    )


def decode(data: bytes) -> str:
    return decode_with_encoding(data)[1]


def decode_with_encoding(data: bytes) -> tuple[str, str]:
    """The encoding, and the text with `\\n` line ends."""
    first = ["utf-8"] if b"charset" in data.lower() else ["utf-8", "windows-1252"]
    decoded = _Decoded(data, user_encodings=first, is_html=True)
    text = decoded.unicode_markup or ""
    return codecs.lookup(decoded.original_encoding or "utf-8").name, text.replace("\r\n", "\n")
