PYTHON ?= python3
BIN := .venv/bin

# Modules are compiled on first use rather than all at install, and the tests start many processes.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-servers test-programs schemas model

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev,s3,slurm]'
	touch $@

demo: install
	$(BIN)/lexiphylo demo --out runs/demo

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# Needs SLURM, SeaweedFS and others on PATH: see docs/contributing.md.
test-servers: install
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[kubernetes]'
	$(BIN)/pytest -m servers

# Needs Debian's mrbayes, beast2-mcmc, iqtree, figtree and r-cran-ape.
test-programs: install
	$(BIN)/pytest -m programs tests/programs

schemas: install
	$(BIN)/python -m lexiphylo.workflow.contracts

# Retrains the packaged pair HMM. DATA=DIR uses that folder instead of fetching the sources.
model: install
	$(BIN)/lexiphylo run jobs/pretrained.toml $(if $(DATA),--data '$(DATA)') --out runs/pretrained --until train
	$(BIN)/python -m lexiphylo.workflow.package_model runs/pretrained
