# docs/performance.md describes the benchmarks. BENCH passes options, as in BENCH='--repeats 3 empty'.

TEST_PYTHON ?= /usr/bin/python3

.PHONY: bench
bench: all generator
	BUILD=$(BUILD) PYTHONPATH=tests/e2e $(TEST_PYTHON) tests/bench/bench.py $(BENCH)

# The recordings that it writes name its own functions, by its build ID and debug information.
GENERATE := $(BUILD)/tests/bench/generate
.PHONY: generator
generator: $(GENERATE)
$(BUILD)/obj/tests/bench/generate_program.o: PTS_CFLAGS += -g
$(GENERATE): $(call objects,$(wildcard tests/bench/generate*.c)) $(CORE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--build-id $^ $(LIBRARIES) -o $@
