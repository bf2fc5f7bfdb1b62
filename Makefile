# Every target sets up what it needs, in .venv and .tools.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
TOOLS := $(abspath .tools)

.PHONY: demo test coverage test-wide wide-tools test-pythons test-clients lint docs bench

demo: $(VENV)/.user
	PATH="$(BIN):$$PATH" sh docs/demo.sh

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist worksteal

coverage: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist worksteal --cov

# Everything again on the newest Python and a current git, with the slow tests, husky, lefthook, git-lfs,
# actionlint, zsh, fish, formatters and a browser. Needs npm, micromamba and Chromium.
# The embedding model is tested in .venv, since onnxruntime has no build for that Python.
test-wide: wide-tools $(VENV)/.dev
	PATH="$(TOOLS)/conda/bin:$(TOOLS)/node_modules/.bin:$(TOOLS)/formatters/node_modules/.bin:$$PATH" \
		$(TOOLS)/python3.15/bin/pytest -q -n auto --dist worksteal -m 'not clients'
	$(BIN)/pytest -q -m tools tests/search

wide-tools: $(TOOLS)/python3.15/.done $(TOOLS)/.done $(TOOLS)/formatters/.done

test-pythons: $(foreach version,3.12 3.13 3.14,$(TOOLS)/python$(version)/.done)
	for done in $^; do $${done%.done}bin/pytest -q -n auto || exit; done

# Five real coding agents against a scripted model, in a network namespace, and the hook entries
# under PowerShell. Linux only. Needs npm and micromamba.
test-clients: $(VENV)/.dev $(TOOLS)/clients/.done $(TOOLS)/powershell/.done
	$(BIN)/pytest -q -m clients tests/clients tests/setup

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/shellcheck hooks/* docs/*.sh .ci/run
	$(BIN)/lint-imports --no-cache
	$(BIN)/git-reflect check

docs: $(VENV)/.user
	$(BIN)/python docs/generate.py

# DATA and COMMANDS are folders in the form that benchmarks/README.md describes. Without them, speed is
# measured on made-up text and calls, and ranking on benchmarks/short alone.
# The package is installed as users have it, since an editable install slows the baseline.
bench: $(TOOLS)/peers/.done $(TOOLS)/guards/.done
	$(PYTHON) -m venv $(TOOLS)/bench
	$(TOOLS)/bench/bin/pip install -q '.[semantic]'
	$(TOOLS)/bench/bin/pip uninstall -qy setuptools
	$(TOOLS)/bench/bin/python -m benchmarks.speed --peers $(TOOLS)/peers $(if $(DATA),--data $(DATA))
	$(TOOLS)/bench/bin/python -m benchmarks.tool_calls $(COMMANDS) --peers $(TOOLS)/guards
	$(TOOLS)/bench/bin/python -m benchmarks.history
	$(if $(DATA),$(TOOLS)/bench/bin/python -m benchmarks.ranking $(DATA) --peers $(TOOLS)/peers --semantic)
	$(TOOLS)/bench/bin/python -m benchmarks.ranking benchmarks/short $(if $(DATA),--semantic)

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.user: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.dev: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ $(VENV)/.user

# Without --ignore-scripts, lefthook would install itself into this checkout.
$(TOOLS)/.done:
	micromamba create -q -y -p $(TOOLS)/conda -c conda-forge 'git>=2.54' git-lfs actionlint zsh fish
	npm install --silent --no-save --ignore-scripts --prefix $(TOOLS) husky@9 lefthook@2
	touch $@

$(TOOLS)/formatters/.done:
	npm install --silent --no-save --ignore-scripts --prefix $(@D) prettier@3.10 oxfmt@0.83 \
		@biomejs/biome@2.6 biome1@npm:@biomejs/biome@1 dprint@0.65 @dprint/json @dprint/markdown \
		markdownlint-cli@0.48 markdownlint-cli2@0.22
	touch $@

$(TOOLS)/python%/.done: pyproject.toml
	micromamba create -q -y -p $(@D)-base -c conda-forge python=$*
	$(@D)-base/bin/python -m venv $(@D)
	$(@D)/bin/pip install -q -e '.[dev]'
	touch $@

$(TOOLS)/clients/.done:
	npm install --silent --no-save --prefix $(@D) node@24 @anthropic-ai/claude-code@2.1.358 \
		@openai/codex@0.177.3 @github/copilot@1.0.102 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
	touch $@

$(TOOLS)/powershell/.done:
	micromamba create -q -y -p $(@D) -c conda-forge powershell
	touch $@

$(TOOLS)/peers/.done:
	npm install --silent --no-save --prefix $(@D) bun node@22 @os-eco/mulch-cli@0.10 @tobilu/qmd@2.8
	touch $@

$(TOOLS)/guards/.done:
	npm install --silent --no-save --ignore-scripts --prefix $(@D) cc-safety-net@2.4.5
	$(PYTHON) -m venv $(@D)/callusguard
	$(@D)/callusguard/bin/pip install -q callusguard==0.5.0
	$(@D)/callusguard/bin/pip uninstall -qy setuptools
	touch $@
