PYTHON ?= python3
BIN := .venv/bin

.PHONY: install install-all demo test lint docs model neo4j bench quality

install: .venv/.default
install-all: .venv/.all

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.default: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.all: pyproject.toml $(wildcard scripts/install-*.sh) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[all]'
	for script in scripts/install-*.sh; do sh $$script $(BIN)/python || exit; done
	@touch $@ .venv/.default

.venv/.dev: .venv/.all
	$(BIN)/python -m pip install --quiet --editable '.[all,dev]'
	@touch $@

demo: install
	$(BIN)/kb ingest --library --db demo.kb
	$(BIN)/kb induce --db demo.kb
	$(BIN)/kb show "riding on a bus" --db demo.kb
	$(BIN)/kb before "take a seat" --scenario "riding on a bus" --db demo.kb

test: .venv/.dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# mypy can't follow the package's folder mapping in a checkout, so it reads a built copy.
lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	rm -rf build
	$(BIN)/python -m pip install --quiet --no-deps --target build/typed .
	cp -r training build/typed
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache \
		kb training
	cd build/typed && ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache

# Rewrites the manual's pages on commands, methods and results from the code.
docs: install
	$(BIN)/python -m scripts.reference

# Trains the encoder, the order prior and the question parser, and refits the parameters that rest on them.
model: .venv/.dev
	$(BIN)/python -m training.model
	$(BIN)/python -m training.reference
	$(BIN)/python -m training.parser
	$(BIN)/python -m training.fit

neo4j: install
	$(BIN)/python -m tests.neo4j_server

# These two rewrite their sections of docs/figures.md. They need the corpora in KB_DATA.
quality: .venv/.dev
	for name in quality review links trust encoder systems checking options questions stories prose general library settling; do \
		$(BIN)/python -m benchmarks.$$name || exit; done

bench: .venv/.dev .venv-peers/.installed .venv-released/.installed
	for name in speed interfaces scale load crashes; do \
		$(BIN)/python -m benchmarks.$$name || exit; done

.venv-peers/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	@touch $@

# The release that `benchmarks.speed` compares with.
.venv-released/.installed:
	$(PYTHON) -m venv .venv-released
	git archive --prefix=released/ --output=.venv-released/source.tar be62890
	.venv-released/bin/python -m pip install --quiet .venv-released/source.tar
	@touch $@
