#include "agent/counting_sets.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "counters/perf_events.h"

/* The ring holds the readings of so long. They are totals, so an overflow loses no count. */
#define RING_NS (PTS_NS_PER_S / 5)

/* The words of a sample. */
enum {
	HEADER,
	TIME,
	MEMBERS,
	ENABLED,
	RUNNING,
	CLOCK_VALUE,
	VALUES,
	MOST_WORDS = VALUES + PTS_EVENTS_PER_SET
};

static int open_set(struct pts_counting_sets *all, bool exclude_kernel, pid_t tid)
{
	const struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = all->period_ns,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_READ,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.exclude_kernel = exclude_kernel,
	};
	PTS_AUTO(fd) int fd = pts_perf_events_open(clock, tid, -1, -1);

	if (fd < 0)
		return fd;
	for (all->ring_size = getpagesize();
	     all->ring_size < RING_NS / all->period_ns * MOST_WORDS * sizeof(uint64_t);)
		all->ring_size *= 2;

	void *ring = mmap(NULL, getpagesize() + all->ring_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			  fd, 0);

	if (ring == MAP_FAILED)
		return -ENOBUFS;
	all->sets[all->count] = (struct pts_counting_set){ pts_move_fd(&fd), ring,
							   all->count * PTS_EVENTS_PER_SET };
	all->count++;
	return 0;
}

int pts_counting_sets_add(struct pts_counting_sets *all, const struct perf_event_attr *event,
			  pid_t tid)
{
	bool has_room = all->count && all->sets[all->count - 1].count < PTS_EVENTS_PER_SET;
	int rc = has_room ? 0 : open_set(all, event->exclude_kernel, tid);

	if (rc)
		return rc;
	struct pts_counting_set *set = &all->sets[all->count - 1];

	set->count++;
	return pts_perf_events_open(*event, tid, -1, set->clock);
}

void pts_counting_sets_start(const struct pts_counting_sets *all)
{
	for (size_t i = 0; i < all->count; i++)
		ioctl(all->sets[i].clock, PERF_EVENT_IOC_ENABLE, 0);
}

void pts_counting_sets_pace(struct pts_counting_sets *all, uint64_t period_ns)
{
	if (period_ns <= all->period_ns)
		return;
	all->period_ns = period_ns;
	for (size_t i = 0; i < all->count; i++)
		ioctl(all->sets[i].clock, PERF_EVENT_IOC_PERIOD, &period_ns);
}

/* Of the ring's first record. No aligned word wraps around. */
static const void *word(const struct perf_event_mmap_page *ring, size_t index)
{
	return (const char *)ring + ring->data_offset +
	       (ring->data_tail + index * sizeof(uint64_t)) % ring->data_size;
}

static uint64_t number(const struct perf_event_mmap_page *ring, size_t index)
{
	return *(const uint64_t *)word(ring, index);
}

static int read_set(const struct pts_counting_set *set, int64_t until,
		    struct pts_event_totals *totals)
{
	struct perf_event_mmap_page *ring = set->ring;
	/* Acquire: the records below the head are complete. */
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	int readings = 0;

	while (ring->data_tail < head) {
		const struct perf_event_header *header = word(ring, HEADER);

		if (header->type == PERF_RECORD_SAMPLE) {
			if ((int64_t)number(ring, TIME) > until)
				break;
			for (size_t i = 0; i < set->count; i++)
				totals[set->first + i] =
					(struct pts_event_totals){ number(ring, VALUES + i),
								   number(ring, ENABLED),
								   number(ring, RUNNING) };
			readings++;
		}
		/* Release: we are done with the record before the kernel reuses its place. */
		__atomic_store_n(&ring->data_tail, ring->data_tail + header->size,
				 __ATOMIC_RELEASE);
	}
	return readings;
}

int pts_counting_sets_read(const struct pts_counting_sets *all, int64_t until,
			   struct pts_event_totals *totals)
{
	int readings = 0;

	for (size_t i = 0; i < all->count; i++)
		readings += read_set(&all->sets[i], until, totals);
	return readings;
}

void pts_counting_sets_release(struct pts_counting_sets *all)
{
	for (size_t i = 0; i < all->count; i++) {
		munmap(all->sets[i].ring, getpagesize() + all->ring_size);
		close(all->sets[i].clock);
	}
	all->count = 0;
}
