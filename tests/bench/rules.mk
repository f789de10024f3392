# docs/performance.md describes the benchmarks. BENCH passes options, as in BENCH='--repeats 3 empty'.

TEST_PYTHON ?= /usr/bin/python3

.PHONY: bench
bench: all
	BUILD=$(BUILD) PYTHONPATH=tests/e2e $(TEST_PYTHON) tests/bench/bench.py $(BENCH)
