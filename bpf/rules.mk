CLANG ?= clang

# The BPF target has no include path of its own for <asm/types.h>; Debian keeps it per machine.
BPF_CFLAGS := -target bpf -mcpu=v3 -D__TARGET_ARCH_x86 -D__x86_64__ -O2 -g -I. \
	-idirafter /usr/include/$(shell $(CC) -print-multiarch) \
	$(shell $(PKG_CONFIG) --cflags libbpf) -Wall -Wextra -Wno-unused-parameter \
	-Wno-missing-field-initializers $(WERROR)
BPF_OBJECT := $(BUILD)/generated/programs.bpf.o

# One object holds all programs, so that they share their maps without a BPF linker.
$(BPF_OBJECT): $(wildcard bpf/*.c bpf/*.h)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) $(addprefix -include ,$(filter %.c,$^)) -c -x c /dev/null -o $@

# The probes are apart, so that a job without any does not load them.
$(BUILD)/generated/probes.bpf.o: bpf/probes/probes.bpf.c $(wildcard bpf/*.h bpf/probes/*.h)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -c $< -o $@
