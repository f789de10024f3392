#include "agent/perf_rings.h"

#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/system.h"

static int open_event(struct perf_event_attr *event, pid_t tid, int cpu)
{
	event->size = sizeof(*event);
	event->use_clockid = 1;
	event->clockid = CLOCK_MONOTONIC;
	event->exclude_hv = 1;
	return syscall(SYS_perf_event_open, event, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int refuse(struct pts_err *err, int code)
{
	char paranoid[16];

	if (code == -EMFILE)
		return pts_fail(err, code, "cannot open perf events: %m; raise ulimit -Hn");
	pts_read_line(paranoid, sizeof(paranoid), "/proc/sys/kernel/perf_event_paranoid");
	if (strtol(paranoid, NULL, 10) > 2)
		return pts_fail(err, code,
				"cannot open perf events: %m; run sudo sysctl "
				"kernel.perf_event_paranoid=2");
	return pts_fail(err, code,
			"cannot open perf events: %m; allow perf_event_open in the container's "
			"seccomp profile or the security policy");
}

int pts_perf_event_try(struct perf_event_attr event, pid_t tid, struct pts_err *err)
{
	PTS_AUTO(fd) int fd = open_event(&event, tid, -1);

	return fd < 0 ? refuse(err, -errno) : 0;
}

/* Fails with -ENOBUFS if smaller rings might do. */
static int open_rings(struct pts_perf_rings *rings, size_t data_size, struct pts_err *err)
{
	rings->data_size = data_size;
	for (int cpu = 0, cpus = sysconf(_SC_NPROCESSORS_CONF); cpu < cpus; cpu++) {
		/* An idle event of our own holds the ring: it outlives every process of the job. */
		struct perf_event_attr holder = { .type = PERF_TYPE_SOFTWARE,
						  .config = PERF_COUNT_SW_DUMMY,
						  .exclude_kernel = 1,
						  .watermark = 1,
						  .wakeup_watermark = data_size / 2 };
		PTS_AUTO(fd) int fd = open_event(&holder, 0, cpu);

		if (fd < 0)
			return refuse(err, -errno);
		struct pts_perf_ring *ring = PTS_PUSH(&rings->rings);

		if (!ring)
			return pts_fail_memory(err);
		void *memory = mmap(NULL, getpagesize() + data_size, PROT_READ | PROT_WRITE,
				    MAP_SHARED, fd, 0);

		if (memory == MAP_FAILED) {
			rings->rings.count--;
			return pts_fail(
				err, -ENOBUFS,
				"too little locked memory for perf events; raise ulimit -l");
		}
		*ring = (struct pts_perf_ring){ cpu, pts_move_fd(&fd), memory };
		ring->unwrapped = malloc(UINT16_MAX);
		if (!ring->unwrapped)
			return pts_fail_memory(err);
	}
	return 0;
}

int pts_perf_rings_open(struct pts_perf_rings *rings, size_t largest, size_t smallest,
			struct pts_err *err)
{
	int rc = -ENOBUFS;

	for (size_t size = largest; rc == -ENOBUFS && size >= smallest; size /= 2) {
		rc = open_rings(rings, size, err);
		if (rc)
			pts_perf_rings_release(rings);
	}
	return rc;
}

void pts_perf_rings_release(struct pts_perf_rings *rings)
{
	PTS_EACH(event, &rings->events)
		pts_drop_fd(event);
	PTS_EACH(ring, &rings->rings) {
		munmap(ring->control, getpagesize() + rings->data_size);
		close(ring->fd);
		free(ring->unwrapped);
	}
	free(rings->events.items);
	free(rings->rings.items);
	*rings = (struct pts_perf_rings){ 0 };
}

int pts_perf_rings_follow(struct pts_perf_rings *rings, struct perf_event_attr event, pid_t tid,
			  struct pts_err *err)
{
	event.inherit = 1;
	PTS_EACH(ring, &rings->rings) {
		int *fd = PTS_PUSH(&rings->events);

		if (!fd)
			return pts_fail_memory(err);
		*fd = open_event(&event, tid, ring->cpu);
		if (*fd < 0 && errno == ESRCH)
			return 0;
		if (*fd < 0 || ioctl(*fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return refuse(err, -errno);
	}
	return 0;
}

void pts_perf_rings_enable(struct pts_perf_rings *rings, size_t first, bool is_on)
{
	for (size_t i = first; i < rings->events.count; i++)
		if (rings->events.items[i] >= 0)
			ioctl(rings->events.items[i],
			      is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void pts_perf_rings_close_events(struct pts_perf_rings *rings, size_t first, size_t count)
{
	if (!count)
		return;
	int *closed = rings->events.items + first;

	for (size_t i = 0; i < count; i++)
		pts_drop_fd(&closed[i]);
	rings->events.count -= count;
	memmove(closed, closed + count, (rings->events.count - first) * sizeof(*closed));
}

/* Acquire: the records below the head are complete. */
static uint64_t head_of(const struct pts_perf_ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/* What lies so far into the ring's first record. No aligned word wraps around. */
static const void *peek(const struct pts_perf_rings *rings, const struct pts_perf_ring *ring,
			size_t offset)
{
	return (const char *)ring->control + ring->control->data_offset +
	       ((ring->position + offset) & (rings->data_size - 1));
}

static void take_first(const struct pts_perf_rings *rings, struct pts_perf_ring *ring,
		       pts_perf_taker *take, void *context)
{
	const struct perf_event_header *record = peek(rings, ring, 0);
	size_t room = rings->data_size - (ring->position & (rings->data_size - 1));

	if (record->size > room) {
		memcpy(mempcpy(ring->unwrapped, record, room), peek(rings, ring, room),
		       record->size - room);
		record = ring->unwrapped;
	}
	take(context, ring->cpu, record);
	ring->position += record->size;
}

void pts_perf_rings_give_back(struct pts_perf_rings *rings)
{
	/* Release: we are done with the records before the kernel reuses their place. */
	PTS_EACH(ring, &rings->rings)
		__atomic_store_n(&ring->control->data_tail, ring->position, __ATOMIC_RELEASE);
}

void pts_perf_rings_drain(struct pts_perf_rings *rings, pts_perf_taker *take, void *context)
{
	PTS_EACH(ring, &rings->rings)
		for (uint64_t head = head_of(ring); ring->position < head;)
			take_first(rings, ring, take, context);
	pts_perf_rings_give_back(rings);
}

static int64_t first_time(const struct pts_perf_rings *rings, const struct pts_perf_ring *ring)
{
	if (ring->position >= head_of(ring))
		return INT64_MAX;
	const struct perf_event_header *record = peek(rings, ring, 0);
	size_t offset = record->type == PERF_RECORD_SAMPLE ? sizeof(*record) + 2 * sizeof(uint32_t)
							   : record->size - sizeof(int64_t);

	return *(const int64_t *)peek(rings, ring, offset);
}

/* Restores a heap with the earliest on top, in which the ring at index may be too late. */
static void sift_down(struct pts_perf_rings *rings, size_t index)
{
	struct pts_perf_ring *heap = rings->rings.items, sinking = heap[index];

	for (size_t child; (child = 2 * index + 1) < rings->rings.count; index = child) {
		if (child + 1 < rings->rings.count &&
		    heap[child + 1].next_time < heap[child].next_time)
			child++;
		if (sinking.next_time <= heap[child].next_time)
			break;
		heap[index] = heap[child];
	}
	heap[index] = sinking;
}

void pts_perf_rings_read_in_order(struct pts_perf_rings *rings, int64_t until, pts_perf_taker *take,
				  void *context)
{
	struct pts_perf_ring *top = rings->rings.items;

	for (size_t i = rings->rings.count; i-- > 0;) {
		top[i].next_time = first_time(rings, &top[i]);
		sift_down(rings, i);
	}
	while (top && top->next_time < until) {
		take_first(rings, top, take, context);
		top->next_time = first_time(rings, top);
		sift_down(rings, 0);
	}
}

bool pts_perf_rings_have_unread(const struct pts_perf_rings *rings)
{
	PTS_EACH(ring, &rings->rings)
		if (ring->position != head_of(ring))
			return true;
	return false;
}
