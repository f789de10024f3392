#include "loader/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "loader/kernel_features.h"
#include "loader/quota.h"
#include "loader/surroundings.h"

#define MAX_TLS_BYTES (1LL << 40)

extern const char pts_bpf_object[], pts_bpf_object_end[];
__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"pts_bpf_object: .incbin \"programs.bpf.o\"\n"
	"pts_bpf_object_end:\n"
	".popsection");

static struct bpf_map *map(const struct bpf_object *object, const char *name)
{
	return bpf_object__find_map_by_name(object, name);
}

static int refuse(struct pts_err *err, int code, const char *step)
{
	if (code == -EPERM || code == -EACCES)
		return pts_fail(err, code,
				"cannot %s: %m; eBPF needs root, or CAP_BPF and CAP_PERFMON", step);
	return pts_fail(err, code, "cannot %s: %m; eBPF needs Linux 5.15 or later, with BTF", step);
}

static int attach_to_clocks(struct bpf_program *program, int cpus, struct pts_tickers *tickers,
			    struct pts_err *err)
{
	struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(clock),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = tickers->period_ns,
		.disabled = 1,
	};

	tickers->fds = calloc(cpus, sizeof(*tickers->fds));
	if (!tickers->fds)
		return pts_fail_memory(err);
	for (int cpu = 0; cpu < cpus; cpu++) {
		int fd = syscall(SYS_perf_event_open, &clock, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

		if (fd < 0 && errno == ENODEV)
			continue;	       /* Offline. */
		if (fd < 0 && errno == EACCES) /* Debian's level 3 heeds no CAP_PERFMON. */
			return pts_fail(err, -EACCES,
					"cannot start the sampling clock: %m; set "
					"kernel.perf_event_paranoid to 2 or less");
		if (fd < 0 || !bpf_program__attach_perf_event(program, fd))
			return refuse(err, -errno, "start the sampling clock");
		tickers->fds[tickers->count++] = fd;
	}
	return 0;
}

static uint32_t gap_without(const struct bpf_program *program)
{
	return pts_kernel_features_gap_of(bpf_program__section_name(program));
}

/* One program without its tracepoint would keep all from loading. */
static void leave_out(struct bpf_object *object, uint32_t gaps)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object)
	{
		bpf_program__set_autoload(program, !(gaps & gap_without(program)));
	}
}

static int attach_to_kernel(struct bpf_program *program, struct pts_programs *programs,
			    struct pts_err *err)
{
	const struct bpf_link *link = bpf_program__attach(program);

	if (!link)
		return refuse(err, -errno, "attach to a tracepoint");
	if (bpf_program__expected_attach_type(program) == BPF_TRACE_ITER)
		programs->census_fd = bpf_link__fd(link);
	return 0;
}

static int attach(struct bpf_object *object, int cpus, struct pts_programs *programs,
		  struct pts_err *err)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object)
	{
		int rc = 0;

		if (bpf_program__type(program) == BPF_PROG_TYPE_PERF_EVENT)
			rc = attach_to_clocks(program, cpus, &programs->tickers, err);
		else if (bpf_program__autoload(program))
			rc = attach_to_kernel(program, programs, err);
		if (rc)
			return rc;
	}
	return 0;
}

/* The real id: it is the caller's even if this file was made setuid. */
static bool caller_is_root(void)
{
	return getuid() == 0;
}

static int check_rate(uint32_t rate_hz, struct pts_err *err)
{
	if (rate_hz < 1 || rate_hz > PTS_MAX_RATE_HZ)
		return pts_fail(err, -EINVAL, "the rate must be from 1 to %d Hz", PTS_MAX_RATE_HZ);
	return 0;
}

/* Who is asking comes from the kernel, never from the request. */
static int choose_settings(const struct pts_loader_request *request,
			   const struct bpf_object *object, int types_fd,
			   struct pts_bpf_settings *out, struct pts_drop_reasons *drop_reasons,
			   struct pts_err *err)
{
	uint32_t rate_hz = request->start.rate_hz;
	uint32_t site_mask = request->start.site_mask, timed_mask = request->start.timed_mask;
	struct pts_kernel_features kernel;
	struct stat pid_namespace;

	if (check_rate(rate_hz, err))
		return -EINVAL;
	if (!site_mask || !timed_mask || site_mask & timed_mask)
		return pts_fail(err, -EINVAL, "the masks of the MPI state are empty or overlap");
	if (request->start.counters > PTS_BPF_MAX_EVENTS)
		return pts_fail(err, -EINVAL, "at most %d events can be counted",
				PTS_BPF_MAX_EVENTS);
	if (stat("/proc/self/ns/pid", &pid_namespace))
		return pts_fail(err, -errno, "cannot read /proc: %m; mount it");
	int rc = pts_kernel_features_probe(bpf_object__btf(object), types_fd, &kernel, err);

	if (rc)
		return rc;
	if (!caller_is_root() && !kernel.shows_dumpable)
		return pts_fail(err, -EOPNOTSUPP,
				"cannot tell which processes are dumpable on this kernel, so eBPF "
				"is for root alone; use a newer ptsample");
	*out = (struct pts_bpf_settings){
		.period_ns = PTS_NS_PER_S / rate_hz,
		.pid_namespace = pid_namespace.st_ino,
		.site_mask = site_mask,
		.timed_mask = timed_mask,
		.uid = getuid(),
		.gid = getgid(),
		.unrestricted = caller_is_root(),
		.gaps = kernel.gaps,
		.counters = request->start.counters,
		.budget_ppm = request->start.budget_ppm,
		.counters_switch_ns = request->start.counters_switch_ns,
	};
	*drop_reasons = kernel.drop_reasons;
	pts_surroundings_describe(out);
	return caller_is_root() ? 0 : pts_quota_take(getuid(), rate_hz, err);
}

/*
 * libbpf reads types_fd as it loads. Without it, it would also seek the types that this kernel
 * lacks in its modules, which only root may.
 */
static struct bpf_object *open_programs(int types_fd)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", types_fd);

	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = path);

	return bpf_object__open_mem(pts_bpf_object, pts_bpf_object_end - pts_bpf_object, &options);
}

int pts_programs_start(const struct pts_loader_request *request, struct pts_programs *out,
		       struct pts_err *err)
{
	uint32_t rate_hz = request->start.rate_hz, ring_size = pts_loader_ring_size(1, rate_hz);
	int cpus = libbpf_num_possible_cpus();
	struct pts_bpf_settings settings;
	struct pts_drop_reasons drop_reasons;

	if (cpus < 0)
		return pts_fail(err, cpus, "cannot read /sys: %m; mount it");
	PTS_AUTO(fd) int types_fd = memfd_create("kernel-types", MFD_CLOEXEC);
	struct bpf_object *object = types_fd < 0 ? NULL : open_programs(types_fd);

	if (!object)
		return refuse(err, -errno, "read the BPF programs");
	int rc = choose_settings(request, object, types_fd, &settings, &drop_reasons, err);

	if (rc)
		return rc;
	leave_out(object, settings.gaps);
	rc = bpf_map__set_initial_value(map(object, ".rodata.settings"), &settings,
					sizeof(settings));

	rc = rc ?: bpf_map__set_max_entries(map(object, "pts_records"), ring_size);
	rc = rc ?: bpf_map__set_max_entries(map(object, "pts_scratch"), cpus);
	rc = rc ?: bpf_map__set_max_entries(map(object, "pts_histories"), cpus);
	rc = rc ?: pts_counts_make_room(object, request->start.counters);
	rc = rc ?: bpf_object__load(object);
	if (rc) /* EACCES is the verifier's refusal here, which no privilege cures. */
		return refuse(err, rc == -EACCES ? -EOPNOTSUPP : rc, "load the BPF programs");
	*out = (struct pts_programs){
		.ring = { bpf_map__fd(map(object, "pts_records")),
			  bpf_map__fd(map(object, "pts_larger_ring")), ring_size,
			  pts_loader_ring_size(cpus, rate_hz) },
		.processes_fd = bpf_map__fd(map(object, "pts_processes")),
		.threads_fd = bpf_map__fd(map(object, "pts_threads")),
		.wanted_fd = bpf_map__fd(map(object, "pts_wanted")),
		.losses_fd = bpf_map__fd(map(object, ".data.losses")),
		.tickers = { bpf_map__fd(map(object, ".data.pace")), settings.period_ns, 1 },
		.thread_size = bpf_map__value_size(map(object, "pts_threads")),
		.gaps = settings.gaps,
		.tallies = { .choice_fd = bpf_map__fd(map(object, ".data.sheet")),
			     .sheet_fds = { bpf_map__fd(map(object, "pts_tallies_0")),
					    bpf_map__fd(map(object, "pts_tallies_1")) },
			     .drop_reasons = drop_reasons },
		.counts = { bpf_map__fd(map(object, "pts_events")),
			    bpf_map__fd(map(object, "pts_event_slots")), request->start.counters },
	};
	return attach(object, cpus, out, err);
}

int pts_programs_set_rate(struct pts_programs *programs, uint32_t rate_hz, struct pts_err *err)
{
	int rc = check_rate(rate_hz, err);

	if (!rc && !caller_is_root())
		rc = pts_quota_take(getuid(), rate_hz, err);
	if (rc) {
		pts_quota_trim(PTS_NS_PER_S / programs->tickers.period_ns);
		return rc;
	}
	/* After a failure here, some clocks may have either rate, so all shares are kept. */
	rc = pts_tickers_set_period(&programs->tickers, PTS_NS_PER_S / rate_hz, err);
	if (rc)
		return rc;
	pts_quota_trim(rate_hz);

	uint32_t largest = pts_loader_ring_size(libbpf_num_possible_cpus(), rate_hz);

	if (largest > programs->ring.largest)
		programs->ring.largest = largest;
	return 0;
}

/* A process can change hands after this, which is why the BPF programs check for themselves. */
static int check_follow(int pidfd, int64_t tls_offset, struct pts_err *err)
{
	if (tls_offset % 8 || tls_offset < -MAX_TLS_BYTES || tls_offset > MAX_TLS_BYTES)
		return pts_fail(err, -EINVAL, "the MPI state is not in thread-local storage");
	/* Signal 0 is not sent: it asks whether the process is the caller's. */
	if (caller_is_root() || !syscall(SYS_pidfd_send_signal, pidfd, 0, NULL, 0))
		return 0;
	if (errno == EPERM)
		return pts_fail(err, -EPERM,
				"the process belongs to another user; record it as that user, or "
				"as root");
	return pts_fail(err, -errno, "cannot mark a process for sampling: %m");
}

int pts_programs_follow(const struct pts_programs *programs, int pidfd,
			const struct pts_bpf_process *process, struct pts_err *err)
{
	PTS_AUTO(memory) void *new_thread = calloc(1, programs->thread_size);

	if (!new_thread)
		return pts_fail_memory(err);
	int rc = check_follow(pidfd, process->state_tls_offset, err);

	if (rc)
		return rc;
	rc = bpf_map_update_elem(programs->processes_fd, &pidfd, process, BPF_ANY);
	rc = rc ?: bpf_map_update_elem(programs->threads_fd, &pidfd, new_thread, BPF_NOEXIST);
	if (rc && rc != -EEXIST)
		return pts_fail(err, rc, "cannot mark a process for sampling: %m");
	return 0;
}

int pts_programs_want(const struct pts_programs *programs, uint32_t tid,
		      const struct pts_bpf_wanted *wanted, struct pts_err *err)
{
	for (int i = 0; i < PTS_BPF_WANTED_PAGES; i++)
		if (wanted->pages[i] % PTS_BPF_PAGE)
			return pts_fail(err, -EINVAL, "a wanted page of stack is not aligned");
	int rc = bpf_map_update_elem(programs->wanted_fd, &tid, wanted, BPF_ANY);

	return rc ? pts_fail(err, rc, "cannot ask for more of a stack: %m") : 0;
}

int pts_programs_count_losses(const struct pts_programs *programs, struct pts_bpf_losses *out,
			      struct pts_err *err)
{
	int rc = bpf_map_lookup_elem(programs->losses_fd, &(uint32_t){ 0 }, out);

	return rc ? pts_fail(err, rc, "cannot count lost samples: %m") : 0;
}

int pts_programs_take_census(const struct pts_programs *programs, struct pts_err *err)
{
	PTS_AUTO(fd) int walk = bpf_iter_create(programs->census_fd);
	char nothing; /* The program writes to the ring instead. */

	if (walk < 0 || read(walk, &nothing, sizeof(nothing)) < 0)
		return pts_fail(err, -errno, "cannot read the threads' counters: %m");
	return 0;
}
