"""The extensions of documents, and the markup that each stands for."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sourcebook_indexer.formats.document import Markup

_MARKUPS: "dict[str, Markup]" = {
    ".rst.txt": "rst",
    ".md": "markdown",
    ".markdown": "markdown",
    ".rmd": "markdown",
    ".qmd": "markdown",
    ".mdoc": "markdown",
    ".mdx": "mdx",
    ".rst": "rst",
    ".rest": "rst",
    ".adoc": "asciidoc",
    ".asciidoc": "asciidoc",
}
HTML_EXTENSIONS = ".html", ".htm"
DOCUMENT_EXTENSIONS = (*_MARKUPS, ".txt", *HTML_EXTENSIONS, ".ipynb")
_ALSO_STRIPPED = ".org", ".pod", ".rd", ".rdoc", ".tex", ".texi", ".texinfo", ".txi"
"""An id keeps `.1`, `.yaml` and `.pdf`, since `tea.pdf` is not the page `tea`."""


def strip_extension(path: str) -> str:
    return path[: len(path) - len(extension_of(path))]


def markup_of_path(path: str) -> "Markup | None":
    return _MARKUPS.get(extension_of(path))


def extension_of(path: str) -> str:
    name = path.rpartition("/")[2].lower()
    return next(
        (each for each in DOCUMENT_EXTENSIONS + _ALSO_STRIPPED if name.endswith(each) and name != each), ""
    )
