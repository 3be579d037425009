"""Reads a file into the one form that a bundle stores: UTF-8, `\\n` line ends, secrets masked."""

from sourcebook_indexer.project.model import Omission, ProjectFile
from sourcebook_indexer.secrets import mask_secrets


def read_file(file: ProjectFile) -> bytes | Omission:
    from sourcebook_indexer.text import decode  # slow to import, and an unchanged project reads nothing

    try:
        with open(file.location, "rb", buffering=0) as stream:
            text = decode(stream.read())
    except OSError:
        return Omission(file.path, "unreadable")
    if "\0" in text:
        return Omission(file.path, "binary")
    return mask_secrets(text.encode(errors="replace"))
