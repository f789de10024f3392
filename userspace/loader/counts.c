#include "loader/counts.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

int pts_counts_make_room(struct bpf_object *object, uint32_t per_thread)
{
	struct bpf_map *events = bpf_object__find_map_by_name(object, "pts_events");
	struct bpf_map *slots = bpf_object__find_map_by_name(object, "pts_event_slots");
	uint32_t threads = per_thread ? PTS_BPF_COUNTED_THREADS : 1;

	return bpf_map__set_max_entries(events, threads * (per_thread ?: 1))
		       ?: bpf_map__set_max_entries(slots, threads);
}

static int check(const struct pts_counts *counts, const struct pts_loader_count *request,
		 struct pts_err *err)
{
	if (request->slot >= PTS_BPF_COUNTED_THREADS || request->event >= counts->per_thread)
		return pts_fail(err, -EINVAL, "there is no such place for a counter");
	return 0;
}

/* The kernel takes nothing but a perf event, which whoever holds it could read anyway. */
int pts_counts_add(const struct pts_counts *counts, const struct pts_loader_count *request,
		   int event_fd, struct pts_err *err)
{
	uint32_t index = request->slot * counts->per_thread + request->event;
	int rc = check(counts, request, err);

	if (rc)
		return rc;
	rc = bpf_map_update_elem(counts->events_fd, &index, &event_fd, BPF_ANY);
	/* Only with its last event does a thread become known, so that all start together. */
	if (!rc && request->event + 1 == counts->per_thread)
		rc = bpf_map_update_elem(counts->slots_fd, &request->tid, &request->slot, BPF_ANY);
	return rc ? pts_fail(err, rc, "cannot have a counter read at each sample: %m") : 0;
}

int pts_counts_remove(const struct pts_counts *counts, const struct pts_loader_count *request,
		      struct pts_err *err)
{
	uint32_t slot;
	int rc = check(counts, request, err);

	if (rc)
		return rc;
	/* The tid may be another thread's by now. */
	if (!bpf_map_lookup_elem(counts->slots_fd, &request->tid, &slot) && slot == request->slot)
		bpf_map_delete_elem(counts->slots_fd, &request->tid);
	for (uint32_t i = 0; i < counts->per_thread; i++)
		bpf_map_delete_elem(counts->events_fd,
				    &(uint32_t){ request->slot * counts->per_thread + i });
	return 0;
}
