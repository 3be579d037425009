"""Answers a jq query on the redacted configuration, as YAML, or says why it will not."""

import json
import re
import threading
from collections.abc import Sequence

import msgspec

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.appconfig.effective import Shown
from sourcebook_service.appconfig.jq_process import OUTPUT_CHARACTERS, run_jq
from sourcebook_service.appconfig.yaml_writer import write_yaml
from sourcebook_service.settings.values import Value, plain

RESULT_BYTES = 32_000
NO_ENVIRONMENT = "env and $ENV are not available. Query the configuration itself, starting with keys"
# Whatever comes first also makes `import`, `include` and `module` syntax errors.
_PROLOGUE = f'def env: error("{NO_ENVIRONMENT}"); {{}} as $ENV |\n'
# As text, since the binding would round an integer above 2^53.
_EPILOGUE = "\n| tojson"

_BLOCK_OF_TEXT = re.compile(r"\|\d?\+?\n")
_STEP = re.compile(r'\.([A-Za-z_]\w*+)|\."([^"\\\0-\x1f]*)"|\.?\["([^"\\\0-\x1f]*)"\]', re.ASCII)
_PLAIN_PATH = re.compile(rf"(?P<path>(?=\.)(?:{_STEP.pattern})+|\.)(?P<keys> *\| *keys)?", re.ASCII)


def answer(query: str, shown: Shown, cancelled: threading.Event | None) -> str:
    query = query.strip() or "."
    results = follow_path(query, shown.value)
    if results is None:
        results = _evaluate(query, shown.json, cancelled)
    if len(msgspec.json.encode(results)) > OUTPUT_CHARACTERS:
        raise _too_large(results)
    return _render(results) or "# The query produced no results."


def follow_path(query: str, value: Value) -> list[Value] | None:
    """The result of `.a["b"]` or `.a | keys`, which need no process; None for a query that needs jq."""
    if not (found := _PLAIN_PATH.fullmatch(query)):
        return None
    for step in _STEP.findall(found["path"]):
        if not isinstance(value, dict | None):
            return None
        value = value.get("".join(step)) if value else None
    if found["keys"]:
        return [[*sorted(value)]] if isinstance(value, dict) else None
    return [value]


def _evaluate(query: str, data: bytes, cancelled: threading.Event | None) -> list[Value]:
    if "\0" in query:
        raise SourcebookError("the query has a NUL character. Remove it.")
    if re.search(r"\$ENV\b", query):
        raise SourcebookError(f"{NO_ENVIRONMENT}.")
    if re.match(r"(import|include|module)\b", query):
        raise SourcebookError("import, include and module are not available. Write the query in full.")
    match run_jq(_PROLOGUE + query + _EPILOGUE, data, cancelled):
        case {"results": texts}:
            return [_decoded(text) for text in texts]
        case {"invalid": message}:
            raise SourcebookError(
                f"the query is not valid jq: {_syntax_fault(message, query)}. "
                "A path starts with a dot, and a key with dashes or dots needs brackets, "
                'as in .models["qwen3-8b"].'
            )
        case {"failed": message}:
            hint = (
                ""
                if NO_ENVIRONMENT in message
                else " To see what is there, end a path with | keys or | type."
            )
            raise SourcebookError(f"the query failed: {message}.{hint}")
    raise _too_large()


def _decoded(text: str) -> Value:
    try:
        return plain(json.loads(text))
    except (ValueError, RecursionError, SourcebookError):
        raise SourcebookError("the result is nested too deeply to show. Ask for something flatter.") from None


def _syntax_fault(message: str, query: str) -> str:
    """jq's first complaint, placed in the query as it was given."""
    fault = message.removeprefix("jq: error: ").partition("\n")[0]
    found = re.fullmatch(r"(.*) at <top-level>, line (\d+)(?:, column (\d+))?:", fault)
    if not found:
        return fault[:300]
    line = int(found[2]) - 1
    if line > query.count("\n") + 1:
        return "it ends too soon"
    return f"{found[1][:300]} at line {line}" + (f", column {found[3]}" if found[3] else "")


def _render(results: Sequence[Value]) -> str:
    text = "---\n".join(map(write_yaml, results))
    if len(text.encode()) > RESULT_BYTES:
        raise _too_large(results)
    # The final line break may be part of a value.
    return text if _BLOCK_OF_TEXT.search(text) else text.removesuffix("\n")


def _too_large(results: Sequence[Value] = ()) -> SourcebookError:
    hint = "Add | keys to see what is there, then select one key or a slice such as .[:20]."
    if len(results) == 1 and isinstance(results[0], dict):
        names = ", ".join(json.dumps(name[:60], ensure_ascii=False) for name in list(results[0])[:30])
        hint = f"Select one of its {len(results[0])} keys: {names}{', ...' if len(results[0]) > 30 else '.'}"
    return SourcebookError(f"the result is larger than {RESULT_BYTES // 1000} KB. Narrow the query. {hint}")
