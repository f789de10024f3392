/*
 * The few types of the kernel that the BPF programs read. Given all of them, libbpf would hold a
 * second copy of many megabytes, and search it once for each of our structs.
 */
#ifndef PTS_LOADER_KERNEL_TYPES_H
#define PTS_LOADER_KERNEL_TYPES_H

#include <bpf/btf.h>

#include "base/cleanup.h"
#include "base/error.h"

PTS_DEFINE_DROP(btf, struct btf, btf__free)

/* Writes to fd, as BTF, the kernel's namesakes of the programs' types, and all that they embed. */
PTS_MUST_CHECK int pts_kernel_types_write(const struct btf *kernel, const struct btf *programs,
					  int fd, struct pts_err *err);

#endif
