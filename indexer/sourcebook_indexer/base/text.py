"""The one place where a file's bytes become text."""

import logging

from bs4.dammit import UnicodeDammit

# It would warn of every empty file, without naming it.
logging.getLogger("bs4.dammit").disabled = True


class _Decoded(UnicodeDammit):
    # Browsers read Latin-1 as Windows-1252, and a page whose declaration is legible is not in UTF-16.
    CHARSET_ALIASES = UnicodeDammit.CHARSET_ALIASES | dict.fromkeys(
        ["iso-8859-1", "latin1", "us-ascii", "utf-16"], "windows-1252"
    )


def decode(data: bytes, *, is_html: bool = False) -> str:
    """Text with `\\n` line ends, from UTF-8, Windows-1252 or any Unicode form with a byte-order mark.

    An HTML page that is not UTF-8 is read in the charset that it declares.
    """
    # The library tries these, then a declared charset, and then any guesser that happens to be installed.
    first = ["utf-8"] if is_html and b"charset" in data.lower() else ["utf-8", "windows-1252"]
    text = _Decoded(data, user_encodings=first, is_html=is_html).unicode_markup or ""
    # Looking for one character is thirty times as quick as looking for two.
    return text.replace("\r\n", "\n") if "\r" in text else text
