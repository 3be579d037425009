"""The one place where a file's bytes become text."""

from bs4.dammit import UnicodeDammit


def decode(data: bytes) -> str:
    """Text with `\\n` line ends, from UTF-8, Windows-1252 or any Unicode form with a byte-order mark."""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n")
