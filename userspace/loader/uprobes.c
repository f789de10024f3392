#include "loader/uprobes.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/system.h"

#define CLOSER_STACK_BYTES (64 << 10)

struct pts_uprobes {
	size_t count;
	int links[];
};

/* The part of union bpf_attr for BPF_LINK_CREATE with PTS_ATTACH_UPROBE_MULTI. */
struct link_request {
	uint32_t program, target, attach_type, flags;
	uint64_t path, offsets, counter_offsets, cookies;
	uint32_t count, uprobe_flags, pid, unused;
};

static uint64_t cookie_of(const struct pts_probe_request *request, size_t i)
{
	return (uint64_t)request->id << 32 | (uint32_t)request->breakpoints[i].role;
}

static int link_all(int program, const char *path, const struct pts_probe_request *request)
{
	uint64_t offsets[PTS_MAX_BREAKPOINTS], cookies[PTS_MAX_BREAKPOINTS];
	const struct link_request link = {
		.program = program,
		.attach_type = PTS_ATTACH_UPROBE_MULTI,
		.path = (uintptr_t)path,
		.offsets = (uintptr_t)offsets,
		.cookies = (uintptr_t)cookies,
		.count = request->count,
		.pid = request->pid,
	};

	for (size_t i = 0; i < request->count; i++) {
		offsets[i] = request->breakpoints[i].offset;
		cookies[i] = cookie_of(request, i);
	}
	int fd = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &link, sizeof(link));

	return fd < 0 ? -errno : fd;
}

/* The event is the first thread's, but the kernel runs the program for all that share its memory.
 */
static int link_one(int program, const char *path, const struct pts_probe_request *request,
		    size_t i)
{
	char type[16];

	if (!pts_read_line(type, sizeof(type), "/sys/bus/event_source/devices/uprobe/type"))
		return -EOPNOTSUPP;

	const struct perf_event_attr attributes = {
		.type = strtoul(type, NULL, 10),
		.size = sizeof(attributes),
		.uprobe_path = (uintptr_t)path,
		.probe_offset = request->breakpoints[i].offset,
	};
	PTS_AUTO(fd)
	int event = (int)syscall(SYS_perf_event_open, &attributes, request->pid, -1, -1,
				 PERF_FLAG_FD_CLOEXEC);
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie_of(request, i));

	return event < 0 ? -errno : bpf_link_create(program, event, BPF_PERF_EVENT, &options);
}

int pts_uprobes_set(struct pts_uprobe_program program, int file,
		    const struct pts_probe_request *request, struct pts_uprobes **out)
{
	size_t count = program.is_for_links ? 1 : request->count;
	struct pts_uprobes *uprobes = calloc(1, sizeof(*uprobes) + count * sizeof(int));
	char path[32];

	if (!uprobes)
		return -ENOMEM;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	while (uprobes->count < count) {
		int link = program.is_for_links
				   ? link_all(program.fd, path, request)
				   : link_one(program.fd, path, request, uprobes->count);

		if (link < 0) {
			pts_uprobes_clear(uprobes);
			return link;
		}
		uprobes->links[uprobes->count++] = link;
	}
	*out = uprobes;
	return 0;
}

static void *close_links(void *subject)
{
	struct pts_uprobes *uprobes = subject;

	for (size_t i = 0; i < uprobes->count; i++)
		close(uprobes->links[i]);
	free(uprobes);
	return NULL;
}

void pts_uprobes_clear(struct pts_uprobes *uprobes)
{
	pthread_attr_t attributes;
	pthread_t closer;

	if (!uprobes)
		return;
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, CLOSER_STACK_BYTES);
	if (pthread_create(&closer, &attributes, close_links, uprobes))
		close_links(uprobes);
	pthread_attr_destroy(&attributes);
}
