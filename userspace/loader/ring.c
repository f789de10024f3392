#include "loader/ring.h"

#include <bpf/bpf.h>

#include "base/cleanup.h"

/* Half a second of samples with 10 KiB of stack each; the agent drains every tenth. */
#define BYTES_PER_CPU_HZ 5120
#define SMALLEST (4 << 20)
#define LARGEST (256 << 20)

uint32_t pts_loader_ring_size(int cpus, uint32_t rate_hz)
{
	uint64_t wanted = (uint64_t)cpus * rate_hz * BYTES_PER_CPU_HZ;
	uint32_t size = SMALLEST;

	while (size < wanted && size < LARGEST)
		size *= 2;
	return size;
}

/* Sizes only double, so a caller who keeps every ring has less than twice the largest. */
int pts_loader_ring_grow(struct pts_loader_ring *ring, uint32_t size, struct pts_err *err)
{
	if (size <= ring->size || size > ring->largest || size & (size - 1))
		return pts_fail(err, -EINVAL, "the ring can only double, up to %u bytes",
				ring->largest);
	PTS_AUTO(fd) int fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "pts_records", 0, 0, size, NULL);

	if (fd < 0 || bpf_map_update_elem(ring->holder_fd, &(uint32_t){ 0 }, &fd, BPF_ANY))
		return pts_fail(err, -errno, "cannot enlarge the BPF ring buffer: %m");
	close(ring->fd);
	ring->fd = pts_move_fd(&fd);
	ring->size = size;
	return 0;
}
