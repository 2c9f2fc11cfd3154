# Each target first sets up what it needs in .venv. All it takes is Python 3.11+ and make.
PYTHON ?= python3
EXTRAS ?= dev
BIN := .venv/bin
INSTALLED := .venv/installed-$(EXTRAS)
# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all lint minimums provider install constraints

demo: .venv/installed  ## Watch a job converge. With ARGS=--exit, print the result and stop.
	$(BIN)/ulam demo $(ARGS)

test: $(INSTALLED) provider  ## Run all but the tests that are marked slow.
	$(BIN)/pytest -n 2 -m 'not slow' $(ARGS)

test-all: $(INSTALLED) provider
	$(BIN)/pytest -n 2 $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

minimums: $(INSTALLED)  ## Serve, label and train on the oldest versions that pyproject.toml allows.
	$(BIN)/python -m tests.minimums

provider: .venv-provider/bin/oidc-provider-mock

# The OpenID provider that the tests sign in at. It needs an older Authlib than Ulam does.
.venv-provider/bin/oidc-provider-mock:
	$(PYTHON) -m venv .venv-provider
	.venv-provider/bin/pip install --quiet --no-compile oidc-provider-mock==0.3.4 'authlib==1.6.*'

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

constraints:  ## Pin the newest versions that pyproject.toml allows.
	$(PYTHON) -m venv --clear .venv-pins
	.venv-pins/bin/pip install --quiet --editable '.[dev,embeddings]'
	.venv-pins/bin/pip freeze --exclude-editable > constraints.txt
	rm -r .venv-pins
