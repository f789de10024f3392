#include "agent/perf_rings.h"

#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/cleanup.h"

static int open_event(struct perf_event_attr *event, pid_t tid, int cpu)
{
	event->size = sizeof(*event);
	event->use_clockid = 1;
	event->clockid = CLOCK_MONOTONIC;
	event->exclude_kernel = event->exclude_hv = 1; /* As an ordinary user must. */
	return syscall(SYS_perf_event_open, event, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int refuse(struct pts_err *err, int code)
{
	if (code == -EMFILE)
		return pts_fail(err, code, "cannot open perf events: %m; raise ulimit -Hn");
	return pts_fail(err, code,
			"cannot open perf events: %m; set kernel.perf_event_paranoid to 2 or less");
}

int pts_perf_rings_open(struct pts_perf_rings *rings, size_t data_size, struct pts_err *err)
{
	rings->data_size = data_size;
	for (int cpu = 0, cpus = sysconf(_SC_NPROCESSORS_CONF); cpu < cpus; cpu++) {
		/* An idle event of our own holds the ring: it outlives every process of the job. */
		struct perf_event_attr holder = { .type = PERF_TYPE_SOFTWARE,
						  .config = PERF_COUNT_SW_DUMMY,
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
			return pts_fail(err, -errno, "cannot map perf events: %m; raise ulimit -l");
		}
		*ring = (struct pts_perf_ring){ cpu, pts_move_fd(&fd), memory };
	}
	return 0;
}

void pts_perf_rings_release(struct pts_perf_rings *rings)
{
	PTS_EACH(event, &rings->events)
		pts_drop_fd(event);
	PTS_EACH(ring, &rings->rings) {
		munmap(ring->control, getpagesize() + rings->data_size);
		close(ring->fd);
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

void pts_perf_rings_drain(struct pts_perf_rings *rings,
			  void (*take)(void *context, const struct perf_event_header *record),
			  void *context)
{
	uint64_t unwrapped[(UINT16_MAX + 1) / sizeof(uint64_t)];

	PTS_EACH(ring, &rings->rings) {
		const char *data = (const char *)ring->control + getpagesize();
		/* Acquire: the records below the head are complete. */
		uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);

		for (uint64_t tail = ring->control->data_tail; tail < head;) {
			size_t at = tail & (rings->data_size - 1), room = rings->data_size - at;
			const struct perf_event_header *record = (const void *)(data + at);

			tail += record->size;
			if (record->size > room) {
				memcpy(mempcpy(unwrapped, record, room), data, record->size - room);
				record = (const void *)unwrapped;
			}
			take(context, record);
			/* Release: we are done with the record before the kernel reuses its place.
			 */
			__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
		}
	}
}
