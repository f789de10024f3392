/* What the running kernel offers to the BPF programs. */
#ifndef PTS_LOADER_KERNEL_FEATURES_H
#define PTS_LOADER_KERNEL_FEATURES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "loader/tallies.h"

#define PTS_KERNEL_BTF "/sys/kernel/btf/vmlinux"

struct pts_kernel_features {
	uint32_t gaps;	     /* Of enum pts_bpf_gap. */
	bool shows_dumpable; /* In one of the places where bpf/access.h looks. */
	struct pts_drop_reasons drop_reasons;
};

struct btf;

/* Also writes to types_fd what the programs need of the kernel's types. */
PTS_MUST_CHECK int pts_kernel_features_probe(const struct btf *programs, int types_fd,
					     struct pts_kernel_features *out, struct pts_err *err);
/* The gap that is left without this tracepoint's program; 0 for any other section. */
uint32_t pts_kernel_features_gap_of(const char *section);

#endif
