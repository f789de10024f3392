#include "agent/probe_loader.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/message.h"
#include "base/system.h"
#include "loader/protocol.h"

#define PATIENCE_S 8 /* Less than that of a process that waits for us. */
#define SLOTS_BYTES (PTS_PROBE_SLOTS * sizeof(struct pts_probe_slot))

static int lose(struct pts_probe_loader *loader, struct pts_err *err)
{
	pts_drop_fd(&loader->socket);
	loader->socket = -1;
	return pts_fail(err, -EPIPE,
			"the loader of the probes died or stopped; if the kernel killed it, dmesg "
			"says why");
}

static int hear(struct pts_probe_loader *loader, int *fd, struct pts_err *err)
{
	struct pts_probe_reply reply;

	if (pts_message_receive(loader->socket, &reply, sizeof(reply), fd))
		return lose(loader, err);
	loader->prices = reply.prices;
	return reply.status ? pts_fail(err, reply.status, "%s", reply.err.text) : 0;
}

static int ask(struct pts_probe_loader *loader, const struct pts_probe_request *request, int fd,
	       int *reply_fd, struct pts_err *err)
{
	return pts_message_send(loader->socket, request, sizeof(*request), fd)
		       ? lose(loader, err)
		       : hear(loader, reply_fd, err);
}

static int map_slots_and_ring(struct pts_probe_loader *loader, struct pts_err *err)
{
	PTS_AUTO(fd) int slots = -1;
	PTS_AUTO(fd) int ring = -1;
	int rc = ask(loader, &(struct pts_probe_request){ PTS_PROBE_GET_SLOTS }, -1, &slots, err);

	rc = rc ?: ask(loader, &(struct pts_probe_request){ PTS_PROBE_GET_RING }, -1, &ring, err);
	rc = rc ?: pts_bpf_ring_open(&loader->visits, ring, err);
	if (rc)
		return rc;
	void *memory = mmap(NULL, SLOTS_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, slots, 0);

	if (memory == MAP_FAILED)
		return pts_fail(err, -errno, "cannot map the probes' counts: %m; raise ulimit -v");
	loader->slots = memory;
	return 0;
}

int pts_probe_loader_start(struct pts_probe_loader *loader, struct pts_err *err)
{
	const struct pts_loader_request request = { PTS_LOADER_SERVE_PROBES };
	const struct timeval patience = { PATIENCE_S };
	pid_t pid;
	int rc = pts_start_helper(PTS_LOADER_FILE, &pid, &loader->socket, err);

	if (rc)
		return rc;
	if (setsockopt(loader->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) ||
	    pts_message_send(loader->socket, &request, sizeof(request), -1))
		return lose(loader, err);
	/* The loader's trial had the first, and its breakpoints may linger. */
	loader->last_id = 1;
	return hear(loader, NULL, err) ?: map_slots_and_ring(loader, err);
}

void pts_probe_loader_stop(struct pts_probe_loader *loader)
{
	if (loader->slots)
		munmap(loader->slots, SLOTS_BYTES);
	pts_bpf_ring_close(&loader->visits);
	if (loader->socket > 0)
		close(loader->socket);
	*loader = (struct pts_probe_loader){ 0 };
}

bool pts_probe_loader_is_lost(struct pts_probe_loader *loader)
{
	/* It never speaks unasked. */
	return loader->socket < 0 || poll(&(struct pollfd){ loader->socket, POLLIN }, 1, 0) > 0;
}

int pts_probe_loader_set(struct pts_probe_loader *loader, struct pts_probe_request *request,
			 int file, struct pts_err *err)
{
	for (int tried = 0; tried < PTS_PROBE_SLOTS; tried++) {
		request->id = ++loader->last_id;
		if (!request->id || pts_probe_slot(loader, request->id)->id)
			continue;
		request->verb = PTS_PROBE_SET;
		*pts_probe_slot(loader, request->id) = (struct pts_probe_slot){ 0 };
		return ask(loader, request, file, NULL, err);
	}
	return pts_fail(err, -ENOSPC,
			"a node can have %d probes, counted in each process; probe fewer functions",
			PTS_PROBE_SLOTS);
}

void pts_probe_loader_clear(struct pts_probe_loader *loader, uint32_t id)
{
	struct pts_err ignored; /* The breakpoints of a lost loader are gone too. */

	pts_probe_slot(loader, id)->id = 0;
	ask(loader, &(struct pts_probe_request){ PTS_PROBE_CLEAR, id }, -1, NULL, &ignored);
}
