"""What a file is, by its name; and for `.txt` and `.html`, by how it starts."""

from enum import Enum, auto

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.formats.extensions import DOCUMENT_EXTENSIONS
from sourcebook_indexer.formats.readers import markup_of_text
from sourcebook_indexer.project.reading import peek, peek_text


class FileType(Enum):
    SOURCE = auto()
    MANIFEST = auto()
    DOCUMENT = auto()
    TEXT = auto()
    """A document or a stray file, by where it is and how it starts."""
    HTML = auto()
    """A page or a template."""
    BARE = auto()
    """It has no extension, and may be a script."""
    DATA = auto()
    KEY = auto()
    MINIFIED = auto()
    BINARY = auto()
    OTHER = auto()


_SOURCE_EXTENSIONS = """
    c h cc cpp cxx c++ hh hpp hxx h++ inl ipp tcc inc cppm ixx cu cuh m mm s asm ld lds dts dtsi dtso asn1
    py pyi pyw pyx pxd pxi go rs zig nim d v odin cr mojo java kt kts scala sc sbt groovy gradle clj cljs cljc
    cs fs fsi fsx vb swift dart js jsx mjs cjs ts tsx mts cts vue svelte astro coffee elm res purs
    rb rake php phtml pl pm raku lua luau tcl r jl hs lhs ml mli ex exs erl hrl gleam lean agda idr
    lisp cl el scm rkt f for f77 f90 f95 f03 pas pp ada adb ads cob cbl sol move hx gd vala
    sh bash zsh fish ksh csh nu ps1 psm1 bat cmd awk sed vim nix cocci
    sql psql prisma graphql gql proto thrift capnp fbs idl wit smithy y yy l ll g4 peg pest lark
    css scss sass less styl j2 jinja jinja2 tmpl tpl gotmpl hbs mustache ejs erb haml slim pug njk liquid twig
    jsp cshtml razor xaml heex eex xsl xslt qml glsl hlsl wgsl vert frag metal sv svh vh vhd vhdl wat
    tf bicep rego cue jsonnet libsonnet dhall cmake mk mak am ac m4 bzl star bazel ninja just dockerfile
"""
_MANIFEST_EXTENSIONS = "gemspec podspec rockspec cabal opam nimble csproj fsproj vbproj vcxproj sln"
_DATA_EXTENSIONS = """
    yaml yml json jsonc json5 jsonl ndjson toml ini cfg conf config cnf env properties xml plist hcl tfvars
    tfstate csv tsv lock sum log
"""
_KEY_EXTENSIONS = "pem key p8 p12 pfx pkcs12 jks keystore ppk gpg pgp kdbx keytab ovpn"
_BINARY_EXTENSIONS = """
    png jpg jpeg gif webp avif ico icns bmp tif tiff psd pdf doc docx xls xlsx ppt pptx mp3 mp4 mov webm
    wav ogg ttf otf woff woff2 eot zip gz bz2 xz zst tar tgz 7z rar jar war whl egg so dylib dll exe a o obj
    lib syso class pyc pyo pyd wasm bin dat db sqlite sqlite3 mo npy npz pkl pt onnx safetensors gguf parquet
"""
_BY_EXTENSION = {
    extension: file_type
    for file_type, extensions in {
        FileType.SOURCE: _SOURCE_EXTENSIONS,
        FileType.MANIFEST: _MANIFEST_EXTENSIONS,
        FileType.DOCUMENT: " ".join(extension.rpartition(".")[2] for extension in DOCUMENT_EXTENSIONS),
        FileType.TEXT: "txt",
        FileType.HTML: "html htm",
        FileType.DATA: _DATA_EXTENSIONS,
        FileType.KEY: _KEY_EXTENSIONS,
        FileType.BINARY: _BINARY_EXTENSIONS,
    }.items()
    for extension in extensions.split()
}

_MANIFESTS = """
    pyproject.toml setup.py setup.cfg pipfile manifest.in package.json deno.json tsconfig.json jsconfig.json
    cargo.toml go.mod go.work pom.xml build.xml build.gradle build.gradle.kts build.sbt project.clj deps.edn
    gemfile rakefile podfile composer.json mix.exs rebar.config gleam.toml pubspec.yaml package.swift
    package.yaml stack.yaml dune dune-project project.toml build.zig build.zig.zon vcpkg.json conanfile.txt
    makefile gnumakefile cmakelists.txt meson.build meson_options.txt sconstruct sconscript kbuild kconfig
    build workspace justfile dockerfile containerfile jenkinsfile vagrantfile
"""
_KEY_FILES = """
    .netrc _netrc .pgpass .git-credentials .htpasswd .npmrc .pypirc credentials credentials.json kubeconfig
"""
_BY_NAME = dict.fromkeys(_MANIFESTS.split(), FileType.MANIFEST) | dict.fromkeys(
    _KEY_FILES.split(), FileType.KEY
)

_WELL_KNOWN_PAGES = (
    "readme|changelog|changes|history|news|release[-_]?notes|install|installation|contributing|hacking|faq|"
    "usage|guide|user[-_]?guide|manual|tutorial|howto|quickstart|getting[-_]started|upgrading|doc"
)
# For names whose extension says too little.
_BY_PATTERN = lazy_regex(
    r"(?P<KEY>id_(?:rsa|dsa|ecdsa|ed25519)(?!.*\.pub$).*|ssh_host_\w+_key)"
    rf"|(?P<DOCUMENT>.*\.rst\.txt|(?:{_WELL_KNOWN_PAGES})(?:\.txt)?)"
    r"|(?P<MANIFEST>(?:.*[-_])?(?:requirements|constraints)(?:[-_.].*)?\.(?:txt|in))"
    r"|(?P<SOURCE>(?:makefile|dockerfile|containerfile|kconfig|kbuild)[.-].*|.*\.(?:h|c|py|cmake)\.in"
    r"|(?:licen[cs]e|copying|notice)(?:[-_.].*)?)"
)

EXAMPLE_CONFIG = lazy_regex(
    r"config[-_.](?:example|sample|template|dist)\.ya?ml|(?:example|sample)[-_.]config\.ya?ml"
    r"|config\.ya?ml[-_.](?:example|sample|template|dist)"
)
CONFIG_SCHEMA = lazy_regex(r"config[-_.]schema\.json")


_SECRETS = (
    r"secrets?|passwords?|passwd|credentials?|creds|tokens?|(?:recovery|backup)[-_]codes"
    r"|(?:api|access|secret|private|ssh)[-_]?keys?"
)
_SECRET_TEXT = lazy_regex(rf"(?i)(?:.*[-_.])?(?:{_SECRETS})(?:[-_.].*)?\.txt|keys?\.txt")
# `password_reset.py` is about passwords; `db_passwords.py` and `local_settings.py` hold them.
_SECRET_FILE = lazy_regex(
    rf"(?i)(?:.*[-_.])?(?:{_SECRETS}|keys)(?:[-_.](?:local|dev|prod|production|staging|\d+))?(?:\.\w+)?"
    r"|(?:.*[-_.]|set)?env(?:[-_.]\w+)?\.(?:sh|bash|zsh|fish|ps1|bat|cmd)|wp-config\.php"
    r"|(?:local|private)[-_.]?(?:settings|config)\..*|(?:settings|config|env)[-_.](?:local|private)\..*"
)
_LISTS = lazy_regex(r"(?i)(?:robots|llms(?:-full)?|runtime|version|.*word_?list|spelling.*|.*ignore)\.txt")
_TITLE = lazy_regex(rb"(?m)\S[ \r]*\n(?:={3,}|-{3,}|\*{3,}|#{3,}|~{3,})\s*$|\A= \w")
_MANUAL_PAGE = lazy_regex(r"(?:= )?\S+\(\d\w*\)\n")
_SENTENCE = lazy_regex(
    rb"(?:\b[a-z]{1,20},? ){3}[a-z]|(?:[\xd0-\xed][\x80-\xbf]{1,2}){8}"
)  # or other scripts

_SHOWN_AS_WRITTEN = lazy_regex(rb"(?is)<(pre|code|script|style|textarea)\b.*?(?:</\1|\Z)")
_TEMPLATE_SYNTAX = lazy_regex(rb"\{%|\{\{|<%|<\?php|\bth:text=|\*ng(?:If|For)=")
_CONTENT = lazy_regex(rb"(?i)<(?:h[1-6]|p|article|pre|dl)[\s>]")

TEXT_SAMPLE, PAGE_SAMPLE = 1024, 32 * 1024


def is_secret_text(name: str) -> bool:
    return _SECRET_TEXT.fullmatch(name) is not None


def may_hold_credentials(name: str) -> bool:
    """Too wide a net for a file that its project publishes, such as Python's `secrets.py`."""
    return _SECRET_FILE.fullmatch(name) is not None


def is_env_file(name: str) -> bool:
    return name.startswith(".env") or name.endswith(".env")


def type_of(name: str) -> FileType:
    name = name.lower()
    if file_type := _BY_NAME.get(name):
        return file_type
    stem, _, extension = name.rpartition(".")
    file_type = (
        _BY_EXTENSION.get(extension, FileType.OTHER)
        if stem
        else FileType.OTHER
        if name[0] == "."
        else FileType.BARE
    )
    if is_env_file(name) and file_type not in (FileType.KEY, FileType.DOCUMENT):
        return FileType.DATA
    if file_type is FileType.SOURCE:
        return (
            FileType.MINIFIED if stem.endswith((".min", "-min")) and extension in ("js", "css") else file_type
        )
    if file_type in (FileType.TEXT, FileType.BARE, FileType.OTHER) and (named := _BY_PATTERN.fullmatch(name)):
        return FileType[str(named.lastgroup)]
    return file_type


def names_a_list(name: str) -> bool:
    return _LISTS.fullmatch(name) is not None


def has_title(location: str) -> bool:
    return _TITLE.search(_sample(location, TEXT_SAMPLE)) is not None


def is_written_for_publishing(location: str, *, in_docs: bool) -> bool:
    """A title is not enough, since people give one to their lists of passwords too."""
    start = peek_text(location, PAGE_SAMPLE)
    return _MANUAL_PAGE.match(start) is not None or (in_docs and markup_of_text(start) != "plain")


def has_sentences(location: str) -> bool:
    return _SENTENCE.search(_sample(location, TEXT_SAMPLE)) is not None


def is_page(location: str) -> bool:
    """Whether HTML is there to be read, unlike a template or the empty shell of an application."""
    sample = _sample(location, PAGE_SAMPLE)
    if _TEMPLATE_SYNTAX.search(_SHOWN_AS_WRITTEN.sub(b"", sample)):
        return False
    # A long menu can fill the whole sample.
    return _CONTENT.search(sample) is not None or len(sample) == PAGE_SAMPLE


def _sample(location: str, size: int) -> bytes:
    # The patterns look for ASCII, which UTF-16 pads with zeros.
    return peek(location, size).replace(b"\0", b"")
