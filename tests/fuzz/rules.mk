# make fuzz runs each libFuzzer target; make fuzz-NAME runs one. docs/failures.md describes them.

FUZZ_CC ?= clang
FUZZ_FLAGS ?= -max_total_time=60
FUZZ := $(BUILD)/fuzz
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SOURCES := $(filter-out userspace/agent/% userspace/launch/% userspace/loader/% \
	userspace/cli/%,$(CORE_SOURCES)) tests/fuzz/folder.c \
	$(addprefix userspace/cli/,catch_up.c export.c options.c page_file.c query.c report.c selection.c)

$(FUZZ)/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(PTS_CFLAGS) -w $(CPPFLAGS) $(SANITIZE) -O0 -fsanitize=fuzzer-no-link -MMD -MP \
		-c $< -o $@

$(FUZZ)/core.a: $(FUZZ_SOURCES:%.c=$(FUZZ)/%.o)
	@rm -f $@
	$(AR) qcs $@ $^

$(FUZZ_NAMES:%=$(FUZZ)/fuzz_%): $(FUZZ)/%: $(FUZZ)/tests/fuzz/%.o $(FUZZ)/core.a
	$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) $^ $(LIBRARIES) -o $@

.PHONY: fuzz fuzzers $(FUZZ_NAMES:%=fuzz-%)
fuzzers: $(FUZZ_NAMES:%=$(FUZZ)/fuzz_%)
fuzz: $(FUZZ_NAMES:%=fuzz-%)
$(FUZZ_NAMES:%=fuzz-%): fuzz-%: $(FUZZ)/fuzz_%
	@mkdir -p $(FUZZ)/corpus-$*
	@head -c 50000 /dev/urandom | split -b 250 - $(FUZZ)/corpus-$*/random-
	$< -len_control=0 -max_len=512 -timeout=25 -close_fd_mask=3 -artifact_prefix=$(FUZZ)/$*- \
		$(FUZZ_FLAGS) $(FUZZ)/corpus-$*
