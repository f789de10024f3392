/* What a loader hears and says after PTS_LOADER_SERVE_PROBES. It then does nothing else. */
#ifndef PTS_LOADER_PROBE_PROTOCOL_H
#define PTS_LOADER_PROBE_PROTOCOL_H

#include <stdint.h>

#include "base/error.h"
#include "bpf/probes/shared.h"

#define PTS_MAX_BREAKPOINTS 512

enum pts_probe_verb {
	PTS_PROBE_GET_SLOTS, /* The reply carries the map's descriptor. */
	PTS_PROBE_GET_RING,
	PTS_PROBE_SET,	 /* Carries the file. */
	PTS_PROBE_CLEAR, /* The reply does not wait for the kernel. */
};

struct pts_breakpoint {
	uint64_t offset; /* In the file. */
	uint64_t role;	 /* Of enum pts_probe_role. */
};

struct pts_probe_request {
	uint32_t verb, id;
	int32_t pid;
	uint32_t count;
	struct pts_breakpoint breakpoints[PTS_MAX_BREAKPOINTS];
};

/* What one hit takes from a thread. */
struct pts_probe_prices {
	int64_t emulated_ns, stepped_ns;
};

/* The first comes unasked, and tells whether probes work. */
struct pts_probe_reply {
	int32_t status; /* 0 or -errno. */
	struct pts_probe_prices prices;
	struct pts_err err;
};

#endif
