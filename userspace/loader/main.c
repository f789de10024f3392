/* The only part of ptsample that needs privileges. It serves one agent, and ends with it. */
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <sys/prctl.h>

#include "base/cleanup.h"
#include "base/message.h"
#include "loader/probes.h"
#include "loader/programs.h"

static int serve(struct pts_programs *programs, const struct pts_loader_request *request, int fd,
		 struct pts_loader_reply *reply)
{
	bool started = programs->ring.fd >= 0;

	if (!started && request->verb == PTS_LOADER_START)
		return pts_programs_start(request, programs, &reply->err);
	if (started && request->verb == PTS_LOADER_FOLLOW)
		return pts_programs_follow(programs, fd, &request->follow, &reply->err);
	if (started && request->verb == PTS_LOADER_WANT)
		return pts_programs_want(programs, request->want.tid, &request->want.wanted,
					 &reply->err);
	if (started && request->verb == PTS_LOADER_COUNT_LOSSES)
		return pts_programs_count_losses(programs, &reply->losses, &reply->err);
	if (started && request->verb == PTS_LOADER_THIN)
		return pts_tickers_thin(&programs->tickers, &request->pace, &reply->err);
	if (started && request->verb == PTS_LOADER_TAKE_TALLIES)
		return pts_tallies_take(&programs->tallies, request->is_first, &reply->tallies,
					&reply->err);
	if (started && request->verb == PTS_LOADER_TAKE_CENSUS)
		return pts_programs_take_census(programs, &reply->err);
	if (started && request->verb == PTS_LOADER_COUNT)
		return pts_counts_add(&programs->counts, &request->count, fd, &reply->err);
	if (started && request->verb == PTS_LOADER_STOP_COUNT)
		return pts_counts_remove(&programs->counts, &request->count, &reply->err);
	if (started && request->verb == PTS_LOADER_GROW_RING)
		return pts_loader_ring_grow(&programs->ring, request->ring_size, &reply->err);
	if (started && request->verb == PTS_LOADER_SET_RATE)
		return pts_programs_set_rate(programs, request->rate_hz, &reply->err);
	if (started && request->verb == PTS_LOADER_PAUSE)
		return pts_tickers_pause(&programs->tickers, request->is_paused, &reply->err);
	return pts_fail(&reply->err, -EPROTO, "the loader got a request out of turn");
}

/* With capabilities from setcap, all that this process inherits is an ordinary user's choice. */
static bool drop_inheritance(void)
{
	int fd;

	/* Else a BPF map could take the number of a closed stderr, and be written to. */
	do
		fd = open("/dev/null", O_RDWR);
	while (fd >= 0 && fd <= STDERR_FILENO);
	closefrom(STDERR_FILENO + 1);
	return fd >= 0 && !clearenv() && !chdir("/") && !prctl(PR_SET_DUMPABLE, 0);
}

int main(void)
{
	struct pts_programs programs = { .ring.fd = -1 };

	if (!drop_inheritance())
		return 1;
	libbpf_set_print(NULL);
	for (;;) {
		struct pts_loader_request request;
		struct pts_loader_reply reply = { 0 };
		PTS_AUTO(fd) int fd = -1;
		int rc = pts_message_receive(STDIN_FILENO, &request, sizeof(request), &fd);

		if (rc == -ENOTSOCK)
			fputs(PTS_LOADER_FILE ": ptsample starts this program; run ptsample\n",
			      stderr);
		if (rc)
			return rc != -EPIPE;
		if (request.verb == PTS_LOADER_SERVE_PROBES && programs.ring.fd < 0)
			return pts_loader_serve_probes(STDIN_FILENO);
		reply.status = serve(&programs, &request, fd, &reply);
		reply.gaps = programs.gaps;
		reply.largest_ring = programs.ring.largest;

		bool starting = request.verb == PTS_LOADER_START;
		bool has_new_ring = starting || request.verb == PTS_LOADER_GROW_RING;
		int passed = has_new_ring && !reply.status ? programs.ring.fd : -1;

		if (pts_message_send(STDIN_FILENO, &reply, sizeof(reply), passed) ||
		    (starting && reply.status))
			return 1;
	}
}
