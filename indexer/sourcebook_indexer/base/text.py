"""The one place where a file's bytes become text."""

from w3lib.encoding import html_to_unicode


def decode(data: bytes) -> str:
    return decode_with_encoding(data)[1]


def decode_with_encoding(data: bytes) -> tuple[str, str]:
    """The encoding that a browser would choose, and the text with `\\n` line ends."""
    encoding, text = html_to_unicode(None, data)
    # Looking for one character is thirty times as quick as looking for two.
    return encoding, text.replace("\r\n" if "\n" in text else "\r", "\n") if "\r" in text else text
