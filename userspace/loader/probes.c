#include "loader/probes.h"

#include <bpf/libbpf.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/message.h"
#include "bpf/records.h"
#include "loader/probe_rights.h"
#include "loader/probe_trial.h"
#include "loader/quota.h"

extern const char pts_probes_object[], pts_probes_object_end[];
__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"pts_probes_object: .incbin \"probes.bpf.o\"\n"
	"pts_probes_object_end:\n"
	".popsection");

struct service {
	struct pts_uprobe_program program;
	int slots, ring;
	struct pts_uprobes *set[PTS_PROBE_SLOTS];
};

static int refuse(int code, struct pts_err *err)
{
	if (code == -EPERM || code == -EACCES)
		return pts_fail(err, code,
				"probes need root, or Linux 6.10 and a loader with CAP_BPF and "
				"CAP_PERFMON; run as root, or see ptsample doctor");
	return pts_fail(
		err, code,
		"probes do not work on this kernel: %m; they need Linux 5.15 or later, with "
		"BTF and CONFIG_UPROBE_EVENTS");
}

static int load(struct bpf_object *object, struct bpf_program *by_link)
{
	struct stat pid_namespace;

	if (stat("/proc/self/ns/pid", &pid_namespace))
		return -errno;

	const struct pts_bpf_settings settings = { .pid_namespace = pid_namespace.st_ino,
						   .uid = getuid(),
						   .gid = getgid(),
						   .unrestricted = !getuid() };
	int rc =
		bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.settings"),
					   &settings, sizeof(settings));

	rc = rc ?: bpf_program__set_expected_attach_type(by_link, PTS_ATTACH_UPROBE_MULTI);
	rc = rc ?: bpf_object__load(object);
	/* EACCES is the verifier's refusal here, which no privilege cures. */
	return rc == -EACCES ? -EOPNOTSUPP : rc;
}

static int start(struct service *service, struct pts_probe_reply *reply)
{
	struct bpf_object *object = bpf_object__open_mem(
		pts_probes_object, pts_probes_object_end - pts_probes_object, NULL);

	if (!object)
		return refuse(-errno, &reply->err);
	struct bpf_program *by_link = bpf_object__find_program_by_name(object, "pts_by_link");
	struct bpf_program *by_event = bpf_object__find_program_by_name(object, "pts_by_event");
	int rc = getuid() ? pts_quota_take(getuid(), 1, &reply->err) : 0;

	if (rc)
		return rc;
	rc = load(object, by_link);
	if (rc)
		return refuse(rc, &reply->err);
	service->slots = bpf_object__find_map_fd_by_name(object, "pts_slots");
	service->ring = bpf_object__find_map_fd_by_name(object, "pts_visits");
	service->program = (struct pts_uprobe_program){ bpf_program__fd(by_link), true };
	if (!pts_probe_trial(service->program, service->slots, &reply->prices))
		return 0;
	service->program = (struct pts_uprobe_program){ bpf_program__fd(by_event), false };
	rc = pts_probe_trial(service->program, service->slots, &reply->prices);
	return rc ? refuse(rc, &reply->err) : 0;
}

static void clear(struct service *service, uint32_t id)
{
	pts_uprobes_clear(PTS_MOVE(service->set[id % PTS_PROBE_SLOTS]));
}

static int set(struct service *service, struct pts_probe_request *request, int file,
	       struct pts_err *err)
{
	if (!request->count || request->count > PTS_MAX_BREAKPOINTS)
		return pts_fail(err, -EINVAL, "a probe has from 1 to %d breakpoints",
				PTS_MAX_BREAKPOINTS);
	for (size_t i = 0; i < request->count; i++)
		request->breakpoints[i].role &= PTS_PROBE_IS_TRIAL - 1;
	int rc = pts_probe_rights_to_process(request->pid, err)
			 ?: pts_probe_rights_to_file(file, err);

	if (rc)
		return rc;
	clear(service, request->id);
	rc = pts_uprobes_set(service->program, file, request,
			     &service->set[request->id % PTS_PROBE_SLOTS]);
	if (rc)
		return pts_fail(err, rc, "the kernel refused a breakpoint: %m; probe its caller");
	/* The kernel takes a number, which may have gone to another process meanwhile. */
	rc = pts_probe_rights_to_process(request->pid, err);
	if (rc)
		clear(service, request->id);
	return rc;
}

/* Returns 0 or -errno, as the socket does. */
static int serve(struct service *service, int socket, struct pts_probe_reply *reply)
{
	struct pts_probe_request request;
	PTS_AUTO(fd) int file = -1;
	int rc = pts_message_receive(socket, &request, sizeof(request), &file), passed = -1;

	if (rc)
		return rc;
	reply->status = 0;
	if (request.verb == PTS_PROBE_GET_SLOTS)
		passed = service->slots;
	else if (request.verb == PTS_PROBE_GET_RING)
		passed = service->ring;
	else if (request.verb == PTS_PROBE_SET)
		reply->status = set(service, &request, file, &reply->err);
	else if (request.verb == PTS_PROBE_CLEAR)
		clear(service, request.id);
	else
		reply->status = pts_fail(&reply->err, -EPROTO, "the loader got an unknown request");
	return pts_message_send(socket, reply, sizeof(*reply), passed);
}

int pts_loader_serve_probes(int socket)
{
	static struct service service;
	struct pts_probe_reply reply = { 0 };

	reply.status = start(&service, &reply);

	int rc = pts_message_send(socket, &reply, sizeof(reply), -1) ?: reply.status;

	while (!rc)
		rc = serve(&service, socket, &reply);
	return rc != -EPIPE;
}
