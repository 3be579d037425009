"""Imports a package and says what `inspect` finds in it. Run with the package on PYTHONPATH.

`python_view.py PACKAGE` prints each public name's definition and parameters. `python_view.py --has` reads a
list of names, and prints those that import.
"""

import inspect
import json
import pkgutil
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path


def modules(name):
    with suppress(Exception):
        yield (module := import_module(name))
        for inner in pkgutil.iter_modules(getattr(module, "__path__", ())):
            if not inner.name.startswith(("_", "tests")):
                yield from modules(f"{name}.{inner.name}")


def entry(value, defined_at):
    if not inspect.isfunction(function := getattr(value, "__func__", value)):
        return {"defined_at": defined_at}
    is_written_in_python = inspect.isfunction(inspect.unwrap(function))
    parameters = inspect.signature(function, follow_wrapped=is_written_in_python).parameters.values()
    named = (each.name for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))
    return {"defined_at": defined_at, "parameters": [each for each in named if each not in ("self", "cls")]}


def view(package):
    def is_own(value):
        return str(getattr(value, "__module__", "")).partition(".")[0] == package

    found = {}
    for module in modules(package):
        found[module.__name__] = {"defined_at": module.__name__}
        source = Path(module.__file__).read_text(errors="replace") if module.__file__ else ""
        for name in getattr(module, "__all__", None) or [each for each in vars(module) if each[0] != "_"]:
            value, whole = getattr(module, name, None), f"{module.__name__}.{name}"
            if inspect.isclass(value) or inspect.isfunction(value):
                is_offered = hasattr(module, "__path__") or hasattr(module, "__all__")
                if not is_own(value) or not (is_offered or value.__module__ == module.__name__):
                    continue
                found[whole] = entry(value, f"{value.__module__}.{value.__qualname__}")
            elif f"\n{name} =" in source and type(value).__name__ not in ("TypeVar", "ParamSpec"):
                found[whole] = {"defined_at": whole}
            for base in filter(is_own, value.__mro__[::-1] if inspect.isclass(value) else ()):
                for member, held in vars(base).items():
                    if member[0] != "_" or member == "__init__":
                        found[f"{whole}.{member}"] = entry(
                            held, f"{base.__module__}.{base.__qualname__}.{member}"
                        )
    return found


def imports(name):
    with suppress(Exception):
        pkgutil.resolve_name(name)
        return True
    return False


warnings.simplefilter("ignore")
if sys.argv[1] == "--has":
    print(json.dumps([name for name in json.load(sys.stdin) if imports(name)]))
else:
    print(json.dumps(view(sys.argv[1])))
