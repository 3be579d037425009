PYTHON ?= python3
SRC ?= .
PORT ?= 8080
# Other tools export VENV too, so only the command line may set it.
VENV = .venv

BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint requirements.lock
# onnxruntime has no build for Python 3.15, where the semantic tests are skipped.
EXTRA = $(shell $(BIN)/python -c 'import sys; print("[semantic]" * (sys.version_info < (3, 15)))')
WINDOWS := $(VENV)/windows
WINE := WINDOWS=$(WINDOWS) tests/windows/run

.PHONY: index serve test bench conformance soak firefox llama windows bytecode lock clean

index: $(VENV)/.run
	$(BIN)/sourcebook index "$(SRC)" --out build

serve: index
	$(BIN)/sourcebook serve --index build --port $(PORT) $(if $(CONFIG),--config "$(CONFIG)")

test: $(VENV)/.test bytecode
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/sourcebook check
	$(BIN)/pytest --numprocesses auto

bench: $(VENV)/.bench bytecode
	$(BIN)/python -m tests.benchmarks $(ARGS)

conformance: $(VENV)/.test
	$(BIN)/python -m tests.conformance

soak: $(VENV)/.test
	$(BIN)/pytest tests/soak --long --capture=no

# Playwright 1.66 sends a command that Firefox ESR 153 lacks.
firefox: $(VENV)/.test
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target $(VENV)/firefox playwright==1.62.0
	TEST_BROWSER=firefox PYTHONPATH=$(VENV)/firefox $(BIN)/pytest tests/service/web/test_browser.py

llama: $(VENV)/.test $(VENV)/llama/model.gguf
	LLAMA=$(VENV)/llama $(BIN)/pytest tests/llama --capture=no

windows: $(VENV)/.test $(WINDOWS)/.test
	$(if $(ARGS),,WINDOWS=$(WINDOWS) $(BIN)/pytest tests/windows)
	$(WINE) python -m pytest $(or $(ARGS),--numprocesses auto) </dev/null

# Where PYTHONDONTWRITEBYTECODE is set, every command that a test starts would compile the source again.
bytecode: $(VENV)/.run
	$(BIN)/python -m compileall -q indexer service

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --universal --python-version 3.11 --all-extras \
		--group test --group bench --group llama --no-header --no-annotate --output-file requirements.lock

clean:
	rm -rf build .venv

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Sourcebook needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check uv

$(VENV)/.run: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.test: $(VENV)/.run
	$(INSTALL) --editable '.$(EXTRA)' --group test
	@touch $@

$(VENV)/.bench: $(VENV)/.test
	$(INSTALL) --group bench
	@touch $@

$(VENV)/llama/model.gguf: | $(VENV)/.test
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --channel conda-forge llama.cpp
	$(INSTALL) --group llama
	$(BIN)/python -m tests.llama.gguf_model $@

# Later Pythons call functions that Wine 8 lacks: CopyFile2, and WMI's.
$(WINDOWS)/venv:
	@command -v wine >/dev/null || { echo "make windows needs Wine. On Debian: apt-get install wine wine64"; exit 1; }
	@command -v micromamba >/dev/null || { echo "make windows needs micromamba, to fetch Python for Windows from conda-forge"; exit 1; }
	micromamba create --yes --quiet --prefix $(abspath $(@D))/python --platform win-64 --channel conda-forge python=3.11 nodejs
	@# On Windows this would be the same folder as Lib.
	rm -rf $(@D)/python/lib
	$(PYTHON) tests/windows/bcryptprimitives.py $(@D)/python/bcryptprimitives.dll
	$(WINE) winecfg -v win10
	$(WINE) python -m venv --without-pip $@ </dev/null

# uv fetches the wheels. pip, under Wine, makes sourcebook.exe and points it at this checkout.
$(WINDOWS)/.test: pyproject.toml requirements.lock | $(WINDOWS)/venv $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target $(@D)/venv/Lib/site-packages --python-platform windows --python-version 3.11 \
		--constraint requirements.lock --requirement pyproject.toml --extra semantic --group test editables hatchling pip
	$(WINE) python -m pip install --quiet --no-index --no-deps --no-build-isolation --editable . </dev/null
	@touch $@
