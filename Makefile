# Each target sets up what it needs: .venv has rushlight and no PyTorch; .venv-parity has both.

PYTHON ?= python3
# A Python with PyTorch 2.13 and all else that .venv-parity has. Yours is used as it is.
REF = .venv-parity/bin/python
# The workloads that `make bench` times.
ONLY = .

PY := .venv/bin/python
PYTEST := pytest --quiet --numprocesses 2
REF_READY := $(if $(filter file,$(origin REF)),.venv-parity/ready)

.PHONY: demo test parity bench lint stubs
# Two installers must not write to one venv at once, nor anything run beside a benchmark.
.NOTPARALLEL:

demo: .venv/ready-plot
	$(PY) -m rushlight demo

test: .venv/ready-test
	$(PY) -m $(PYTEST) tests
	RUSHLIGHT_SHORTCUTS=0 $(PY) -m $(PYTEST) tests/ops/test_values.py tests/autograd \
		-k "not long_chain"
	$(PY) -m rushlight run -m $(PYTEST) tests/acceptance

parity: $(REF_READY)
	"$(REF)" -m $(PYTEST) tests/parity

# The pattern travels in the environment, where neither make nor the shell reads its `$` and `|`.
bench: export BENCH_ONLY := $(if $(filter file,$(origin ONLY)),$(ONLY),$(value ONLY))
bench: .venv/ready-test .venv-peers/ready $(REF_READY)
	$(PY) -m compileall -q src
	status=0; \
	$(PY) benchmarks/speed --reference "$(REF)" --subject "$(REF)" --only "$$BENCH_ONLY" \
		|| status=1; \
	$(PY) benchmarks/speed --peers --reference .venv-peers/bin/python --subject "$(REF)" \
		|| status=1; \
	$(PY) benchmarks/compiled.py --reference "$(REF)" || status=1; \
	$(PY) benchmarks/data_parallel.py --reference "$(REF)" || status=1; \
	$(PY) benchmarks/serving.py --reference "$(REF)" || status=1; \
	$(PY) benchmarks/products.py || status=1; \
	$(PY) benchmarks/attention_memory.py || status=1; \
	$(PY) benchmarks/footprint.py --reference "$(REF)" || status=1; \
	$(PY) benchmarks/bandwidth.py || status=1; \
	$(PY) benchmarks/loading.py --reference "$(REF)" || status=1; \
	$(PY) benchmarks/checkpoints.py --reference "$(REF)" || status=1; \
	$(PY) benchmarks/control_flow.py || status=1; \
	$(PY) benchmarks/quantized.py || status=1; \
	"$(REF)" benchmarks/sweep || status=1; \
	exit $$status

lint: .venv/ready-lint
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) tools/write_stubs.py --check
	$(PY) -m mypy
	.venv/bin/lint-imports

stubs: .venv/ready-test
	$(PY) tools/write_stubs.py

.venv/bin/python .venv-parity/bin/python .venv-peers/bin/python:
	$(PYTHON) -m venv $(@:/bin/python=)

# One stamp for each extra in pyproject.toml.
.venv/ready-%: pyproject.toml | .venv/bin/python
	$(PY) -m pip install --quiet --editable ".[$*]"
	$(PY) -m compileall -q src  # as pip does for other installs, even where Python may not
	touch $@

.venv-peers/ready: | .venv-peers/bin/python
	$(@D)/bin/python -m pip install --quiet jax optax onnxruntime huggingface_hub
	touch $@

CLIENT_NEEDS := $(wildcard tests/clients/requirements-*.txt)
.venv-parity/ready: pyproject.toml $(CLIENT_NEEDS) | .venv-parity/bin/python
	$(@D)/bin/python -m pip install --quiet torch==2.13.0 expecttest hypothesis scipy gunicorn
	$(@D)/bin/python -m pip install --quiet --no-deps torchao==0.18.0
	$(@D)/bin/python -m pip install --quiet --editable ".[test]"
	$(@D)/bin/python -m pip install --quiet --no-deps $(addprefix -r ,$(CLIENT_NEEDS))
	touch $@
