# The shim: a front, and a back end for each MPI whose mpi.h is found. To choose one, set MPICC to
# its compiler wrapper, or OPENMPI_CFLAGS or MPICH_CFLAGS to its flags; empty flags leave it out.

find_mpi = $(shell MPICC='$(MPICC)' CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' mpi-shim/find-mpi $(1))
ifeq ($(origin OPENMPI_CFLAGS),undefined)
OPENMPI_CFLAGS := $(call find_mpi,openmpi)
endif
ifeq ($(origin MPICH_CFLAGS),undefined)
MPICH_CFLAGS := $(call find_mpi,mpich)
endif
MPI_CFLAGS_openmpi := $(OPENMPI_CFLAGS)
MPI_CFLAGS_mpich := $(MPICH_CFLAGS)
SHIM_ABIS := $(foreach abi,openmpi mpich,$(if $(MPI_CFLAGS_$(abi)),$(abi)))

SHIM_GENERATED := $(BUILD)/generated/mpi-shim
SHIM_NUMBERING := $(SHIM_GENERATED)/numbering.h
# Samples and exceptions unwind through the shim. A vector load of fields that were just stored
# one by one stalls for longer than all the rest of a wrapper takes.
SHIM_COMPILE = $(CC) $(PTS_CFLAGS) $(CPPFLAGS) $(CFLAGS) -fPIC -fvisibility=hidden \
	-fasynchronous-unwind-tables -fno-tree-slp-vectorize -MMD -MP -c $< -o $@
SHIM_LINK = $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F) -Wl,--as-needed \
	$(filter %.o,$^) -pthread -ldl -o $@
shim_objects = $(patsubst mpi-shim/%,$(BUILD)/shim/$(1)%.o,$(basename $(wildcard $(2))))
SHIM_COMMON := $(call shim_objects,,mpi-shim/*.c) $(BUILD)/shim/message.o

# The agent and the launcher tell ranks apart as the shim does.
$(CORE): $(call objects,mpi-shim/identity.c)
$(SANITIZED_CORE): $(BUILD)/sanitized/mpi-shim/identity.o

# Rewritten only when the choice of MPIs changes.
.PHONY: shim-choice
$(SHIM_GENERATED)/choice: shim-choice
	@mkdir -p $(@D)
	@echo '$(OPENMPI_CFLAGS);$(MPICH_CFLAGS)' | cmp -s - $@ || { \
		echo '$(OPENMPI_CFLAGS);$(MPICH_CFLAGS)' > $@; \
		for abi in $(filter-out $(SHIM_ABIS),openmpi mpich); do \
			rm -f $(PRIVATE)/libptsample-$$abi.so $(PRIVATE)/ptsample-*-$$abi; \
			echo "No mpi.h of $$abi: its calls will not be recorded. To add it, set MPICC."; \
		done; }

$(SHIM_GENERATED)/%.i: mpi-shim/abi/library.h $(SHIM_GENERATED)/choice
	$(CC) -I. $(MPI_CFLAGS_$*) -E -P -MD -MP -MT $@ -MF $@.d $< -o $@

$(SHIM_NUMBERING): $(SHIM_ABIS:%=$(SHIM_GENERATED)/%.i) $(SHIM_GENERATED)/choice \
		$(wildcard mpi-shim/generator/*.py)
	$(PYTHON) -B mpi-shim/generator/generate.py $(@D) $(filter %.i,$^)

$(BUILD)/shim/%.o: mpi-shim/%.c
	@mkdir -p $(@D)
	$(SHIM_COMPILE)

$(BUILD)/shim/%.o: mpi-shim/%.S
	@mkdir -p $(@D)
	$(SHIM_COMPILE)

SHIM_FRONT := $(call shim_objects,,mpi-shim/front/*.[cS] mpi-shim/launchers/*.c)
SHIM_TIMER := $(call shim_objects,,mpi-shim/timer/*.c)
SHIM_FRONT += $(SHIM_TIMER) $(call shim_objects,,mpi-shim/markers/*.c)
$(BUILD)/shim/message.o: userspace/base/message.c
	@mkdir -p $(@D)
	$(SHIM_COMPILE)
$(SHIM_FRONT): $(SHIM_NUMBERING)
all: $(PRIVATE)/libptsample-mpi.so
# Lazy binding would take kilobytes of a signal handler's stack.
$(PRIVATE)/libptsample-mpi.so: $(SHIM_FRONT) $(SHIM_COMMON) mpi-shim/front/exports.map
	@mkdir -p $(@D)
	$(SHIM_LINK) -Wl,-z,now -Wl,--version-script=mpi-shim/front/exports.map

# What programs compile with, to name their regions.
all: $(patsubst mpi-shim/%,$(BUILD)/%,$(wildcard mpi-shim/include/*))
$(BUILD)/include/%: mpi-shim/include/%
	install -D -m 644 $< $@

define shim_backend
$(BUILD)/shim/$(1)/%.o: mpi-shim/%.c $(SHIM_GENERATED)/$(1).i
	@mkdir -p $$(@D)
	$$(SHIM_COMPILE) $(MPI_CFLAGS_$(1))

$(SHIM_GENERATED)/wrappers_$(1).c: $(SHIM_NUMBERING) ;
$(BUILD)/shim/$(1)/wrappers.o: $(SHIM_GENERATED)/wrappers_$(1).c $(SHIM_NUMBERING)
	@mkdir -p $$(@D)
	$$(SHIM_COMPILE) $(MPI_CFLAGS_$(1)) -Wno-deprecated-declarations -Wno-misleading-indentation

all: $(PRIVATE)/libptsample-$(1).so
$(PRIVATE)/libptsample-$(1).so: $(BUILD)/shim/$(1)/wrappers.o $(SHIM_COMMON) \
		$(call shim_objects,$(1)/,mpi-shim/abi/*.c) $(call shim_objects,,mpi-shim/core/*.c)
	@mkdir -p $$(@D)
	$$(SHIM_LINK)
endef
$(foreach abi,$(SHIM_ABIS),$(eval $(call shim_backend,$(abi))))

# These tests look at the rows on their way to the log.
$(BUILD)/tests/unit/test_rank_reader: override LDFLAGS += -Wl,--wrap=pts_writer_append \
	-Wl,--wrap=pts_writer_append_events
$(BUILD)/tests/unit/test_marker_reader: override LDFLAGS += -Wl,--wrap=pts_writer_append
