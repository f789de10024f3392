# What ptsample calibrate has the launcher start: a program that picks the MPI, and one for each
# MPI, which finds its library as the relay does.

$(eval $(call program,$(PRIVATE)/ptsample-gauge,userspace/gauge))

GAUGES := $(SHIM_ABIS:%=$(PRIVATE)/ptsample-gauge-%)
GAUGE_SOURCES := $(wildcard userspace/gauge/abi/*.c)
GAUGE_OBJECTS := $(call objects,$(addprefix userspace/,analysis/machine.c analysis/machine_keys.c \
	analysis/machine_write.c base/error.c base/quantity.c gauge/speed.c gauge/timings.c))

all: $(GAUGES)
$(GAUGES): $(PRIVATE)/ptsample-gauge-%: $(GAUGE_SOURCES) $(GAUGE_OBJECTS) $(SHIM_GENERATED)/%.i \
		$(wildcard userspace/gauge/*.h userspace/gauge/abi/*.h) userspace/relay/mpi_library.h
	@mkdir -p $(@D)
	$(CC) $(PTS_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(MPI_CFLAGS_$*) $(LDFLAGS) $(RELAY_RPATH) \
		$(filter %.c %.o,$^) -ldl -lm -o $@

$(GAUGE_SOURCES:%=tidy/%): tidy/%: % | all
	$(foreach abi,$(SHIM_ABIS),$(TIDY) $< -- $(TIDY_FLAGS) $(MPI_CFLAGS_$(abi)) &&) true
