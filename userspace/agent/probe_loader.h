/* The agent's side of a loader that sets probes. It is another than the eBPF sampler's. */
#ifndef PTS_AGENT_PROBE_LOADER_H
#define PTS_AGENT_PROBE_LOADER_H

#include <stdbool.h>

#include "agent/bpf_ring.h"
#include "loader/probe_protocol.h"

/* All zeros is a stopped one. Its breakpoints go when it stops, or when we die. */
struct pts_probe_loader {
	struct pts_probe_slot *slots; /* PTS_PROBE_SLOTS of them, which outlast a lost loader. */
	struct pts_bpf_ring visits;
	struct pts_probe_prices prices;
	int socket; /* -1 once it is lost. */
	uint32_t last_id;
};

/* Fails, with cause and cure, where probes do not work. Stop it even then. */
PTS_MUST_CHECK int pts_probe_loader_start(struct pts_probe_loader *loader, struct pts_err *err);
void pts_probe_loader_stop(struct pts_probe_loader *loader);
bool pts_probe_loader_is_lost(struct pts_probe_loader *loader);

/* Sets request->id. The breakpoints count nothing until the caller writes that id to its slot. */
PTS_MUST_CHECK int pts_probe_loader_set(struct pts_probe_loader *loader,
					struct pts_probe_request *request, int file,
					struct pts_err *err);
/* They stop counting at once. The slot keeps its figures until the next one is set. */
void pts_probe_loader_clear(struct pts_probe_loader *loader, uint32_t id);

static inline volatile struct pts_probe_slot *pts_probe_slot(const struct pts_probe_loader *loader,
							     uint32_t id)
{
	return &loader->slots[id % PTS_PROBE_SLOTS];
}

#endif
