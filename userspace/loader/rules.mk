$(eval $(call program,$(PRIVATE)/ptsample-loader,userspace/loader))

# programs.c embeds the BPF object, which the assembler finds on its include path.
LOADER_OBJECTS := $(addprefix $(BUILD)/,$(addsuffix /userspace/loader/programs.o,obj sanitized))
$(LOADER_OBJECTS): $(BUILD)/generated/programs.bpf.o
$(LOADER_OBJECTS): PTS_CFLAGS += -Wa,-I$(BUILD)/generated

PROBE_OBJECTS := $(call objects_of_every_build,userspace/loader/probes.c)
$(PROBE_OBJECTS): $(BUILD)/generated/probes.bpf.o
$(PROBE_OBJECTS): PTS_CFLAGS += -Wa,-I$(BUILD)/generated
