# `make` leaves build/bin/ptsample, which runs in place. README.md lists the other targets.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PYTHON ?= python3

# CI adds -Werror here; a user's newer compiler must not stop the build with a new warning.
WERROR ?=
WARNINGS := -Wall -Wextra -Wshadow -Wno-missing-field-initializers $(WERROR)
INCLUDES := -I. -Iuserspace -I$(BUILD)/generated
PTS_CFLAGS := -std=gnu11 -D_GNU_SOURCE $(WARNINGS) $(INCLUDES)
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
LIBRARIES ?= -Wl,--as-needed $(shell $(PKG_CONFIG) --libs libbpf libdw libelf libzstd sqlite3 \
	jansson hwloc inih zlib) -lpfm -lZydis -liberty -lm

PRIVATE := $(BUILD)/lib/ptsample
# A command that prints a file as the items of a C array.
as_bytes = od -An -v -tu1 $(1) | sed 's/[0-9][0-9]*/&,/g'
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
objects_of_every_build = $(foreach build,obj sanitized fuzz,$(BUILD)/$(build)/$(1:.c=.o))

# Everything but the programs' main files goes in one archive; each program takes what it uses.
CORE_SOURCES := $(filter-out %/main.c,$(wildcard symbolizer/*.c userspace/*/*.c reports/*.c \
	reports/*/*.c))
CORE := $(BUILD)/obj/core.a
SANITIZED_CORE := $(BUILD)/sanitized/core.a

.PHONY: all clean unit-tests
.DELETE_ON_ERROR:
.SECONDARY:
all:

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PTS_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/sanitized/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PTS_CFLAGS) $(CPPFLAGS) $(SANITIZE) -MMD -MP -c $< -o $@

$(CORE): $(call objects,$(CORE_SOURCES))
$(SANITIZED_CORE): $(CORE_SOURCES:%.c=$(BUILD)/sanitized/%.o)
$(CORE) $(SANITIZED_CORE):
	@rm -f $@
	$(AR) qcs $@ $^

# $(call program,OUTPUT,FOLDER) builds a program from FOLDER/main.c.
define program
all: $(1)
$(1): $(call objects,$(2)/main.c) $(CORE)
	@mkdir -p $$(@D)
	$$(CC) $$(CFLAGS) $$(LDFLAGS) $$^ $$(LIBRARIES) -o $$@
endef

# Each tests/unit/test_*.c is a program; the other C files there are shared by all.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))
unit-tests: $(UNIT_TESTS)
$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/sanitized/%.o $(UNIT_SUPPORT:%.c=$(BUILD)/sanitized/%.o) \
		$(SANITIZED_CORE)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $(LDFLAGS) $^ $(LIBRARIES) -lcmocka -o $@

# Parts with rules of their own.
include $(wildcard */rules.mk userspace/*/rules.mk tests/*/rules.mk)

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -type f -name '*.d' 2>/dev/null)
