#include "agent/bpf_ring.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "bpf/records.h"

/* The kernel repeats the data after its end. Each mapped page is resident, so we take only this. */
#define LARGEST_RECORD ((size_t)(PTS_BPF_MAX_PIECES + 4) * PTS_BPF_PAGE)
#define BYTES_PER_RANK (1 << 20)
/* Two and a half drains: a ring that holds so much is not half full at the next one. */
#define HELD_NS (250 * PTS_NS_PER_MS)

int pts_bpf_ring_open(struct pts_bpf_ring *ring, int fd, struct pts_err *err)
{
	struct bpf_map_info info = { 0 };
	uint32_t info_size = sizeof(info);
	size_t page = getpagesize();

	if (bpf_obj_get_info_by_fd(fd, &info, &info_size))
		return pts_fail(err, -errno, "cannot query the BPF ring buffer: %m");
	size_t mapped = page + info.max_entries + LARGEST_RECORD;
	void *consumer = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	void *producer = consumer == MAP_FAILED
				 ? MAP_FAILED
				 : mmap(NULL, mapped, PROT_READ, MAP_SHARED, fd, (off_t)page);

	if (producer == MAP_FAILED) {
		int rc = pts_fail(err, -errno,
				  "cannot map the BPF ring buffer: %m; raise ulimit -v");

		if (consumer != MAP_FAILED)
			munmap(consumer, page);
		return rc;
	}
	*ring = (struct pts_bpf_ring){ consumer, producer, info.max_entries, mapped };
	return 0;
}

void pts_bpf_ring_close(struct pts_bpf_ring *ring)
{
	if (!ring->consumer)
		return;
	munmap(ring->consumer, getpagesize());
	munmap((void *)ring->producer, ring->mapped);
	*ring = (struct pts_bpf_ring){ 0 };
}

void pts_bpf_ring_begin(struct pts_bpf_ring *ring)
{
	/* Acquire: each record before it has its header. */
	ring->end = __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE);
}

const void *pts_bpf_ring_next(struct pts_bpf_ring *ring, size_t *size)
{
	const char *data = (const char *)ring->producer + getpagesize();

	while (ring->position < ring->end) {
		const char *header = data + (ring->position & (ring->size - 1));
		/* Acquire: a record that is no longer busy is complete. */
		uint32_t word = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);

		if (word & BPF_RINGBUF_BUSY_BIT)
			return NULL;
		*size = word & ~BPF_RINGBUF_DISCARD_BIT;
		ring->position += (BPF_RINGBUF_HDR_SZ + *size + 7) & ~(size_t)7;
		if (!(word & BPF_RINGBUF_DISCARD_BIT) && *size < LARGEST_RECORD)
			return header + BPF_RINGBUF_HDR_SZ;
	}
	return NULL;
}

void pts_bpf_ring_give_back(struct pts_bpf_ring *ring)
{
	/* Release: we are done with the records before the kernel reuses their place. */
	__atomic_store_n(ring->consumer, ring->position, __ATOMIC_RELEASE);
}

/* By the pace at which it filled: an agent that was held up once needs no larger ring for good. */
size_t pts_bpf_ring_fitting_size(size_t size, size_t largest, struct pts_ring_load load)
{
	uint64_t wanted = (uint64_t)load.ranks * BYTES_PER_RANK;

	if (load.bytes > size / 2)
		wanted = MAX(wanted, load.bytes * HELD_NS / MAX(load.ns, PTS_NS_PER_MS));
	while (size < wanted && size < largest)
		size *= 2;
	return size;
}
