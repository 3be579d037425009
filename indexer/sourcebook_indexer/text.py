"""The one place where a file's bytes become text."""

import logging

from bs4.dammit import UnicodeDammit

# It would warn of every empty file, without naming it.
logging.getLogger("bs4.dammit").disabled = True


def decode(data: bytes) -> str:
    """Text with `\\n` line ends, from UTF-8, Windows-1252 or any Unicode form with a byte-order mark."""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    # Looking for one character is thirty times as quick as looking for two.
    return text.replace("\r\n", "\n") if "\r" in text else text
