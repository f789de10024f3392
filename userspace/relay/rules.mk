# A relay for each MPI that the shim has a back end for. It looks for the MPI's library in
# LD_LIBRARY_PATH, then beside the mpi.h that it was built with, then in the system's folders.

RELAYS := $(SHIM_ABIS:%=$(PRIVATE)/ptsample-relay-%)
RELAY_RPATH = -Wl,--enable-new-dtags $(patsubst %,-Xlinker -rpath=%/../lib,$(filter /%,$(MPI_CFLAGS_$*:-I%=%)))

all: $(RELAYS)
$(RELAYS): $(PRIVATE)/ptsample-relay-%: userspace/relay/main.c $(wildcard userspace/relay/*.h) \
		$(SHIM_GENERATED)/%.i
	@mkdir -p $(@D)
	$(CC) $(PTS_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(MPI_CFLAGS_$*) $(LDFLAGS) $(RELAY_RPATH) $< -ldl -o $@

tidy/userspace/relay/main.c: userspace/relay/main.c | all
	$(foreach abi,$(SHIM_ABIS),$(TIDY) $< -- $(TIDY_FLAGS) $(MPI_CFLAGS_$(abi)) &&) true
