PYTHON ?= python3
BIN := .venv/bin

# Python compiles what it imports, once, which is quicker than pip compiling everything.
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check --no-compile
# The development tools are 2 GB, which uv installs in under half of pip's time.
UV_INSTALL := "$(CURDIR)/$(BIN)/uv" pip install --quiet --python
unexport PYTHONDONTWRITEBYTECODE
# A run holds NumPy and scikit-learn to one thread. So do the tests, whose workers would spin against each other.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo test quick lint types installed

demo: .venv/product
	$(BIN)/boresight demo

test: .venv/dev
	$(PYTEST)

# One thread for each worker is quicker on small data. `test` runs the threaded paths.
quick: .venv/dev
	POLARS_MAX_THREADS=1 $(PYTEST) -m "not (spark or browser or simulation)"

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy finds the `boresight` namespace through a link of that name to the checkout.
types: .venv/dev
	folder=$$(mktemp -d) && trap 'rm -r "$$folder"' EXIT && ln -s "$(CURDIR)" "$$folder/boresight" && cd "$$folder" && \
	"$(CURDIR)/$(BIN)/mypy" --config-file "$(CURDIR)/pyproject.toml" --cache-dir "$(CURDIR)/.mypy_cache" \
		-p boresight.pipeline -p boresight.checks -p boresight.sql

# The demo from a wheel, outside the checkout and without the development tools.
# The wheel is built from a copy, since `.venv/dev` may be building in the checkout meanwhile.
installed: $(BIN)/uv
	folder=$$(mktemp -d) && trap 'rm -r "$$folder"' EXIT && mkdir "$$folder/source" && \
	cp -R pyproject.toml README.md checks pipeline sql "$$folder/source" && \
	$(BIN)/uv build --quiet --out-dir "$$folder" "$$folder/source" && \
	$(PYTHON) -m venv --without-pip "$$folder/env" && cd "$$folder" && $(UV_INSTALL) env/bin/python ./*.whl && \
	env/bin/boresight demo >/dev/null

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml | $(BIN)/python
	$(BIN)/python $(PIP_INSTALL) --editable .
	touch $@

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python $(PIP_INSTALL) "uv>=0.13,<0.14"

.venv/dev: pyproject.toml | $(BIN)/uv
	$(UV_INSTALL) $(BIN)/python --editable ".[dev]"
	touch $@ .venv/product
