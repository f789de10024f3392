/* ptsample doctor: what this machine allows, found by trying, and the cure for each gap. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "agent/probe_loader.h"
#include "agent/sampler.h"
#include "base/system.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/report_status.h"
#include "loader/protocol.h"
#include "reports/escape.h"
#include "reports/table.h"
#include "symbolizer/debug_file.h"
#include "symbolizer/elf_file.h"

#define NAME_WIDTH 21
#define MOST_PARANOID 2
/* For each CPU: the two rings of the perf sampler, when it copies stacks of full length. */
#define LOCKED_KIB_PER_CPU 1288

static void print_line(const char *name, const char *verdict, const char *format, va_list arguments)
{
	char text[2 * PATH_MAX];

	vsnprintf(text, sizeof(text), format, arguments);
	printf("%-*s%-6s", NAME_WIDTH, name, verdict);
	pts_escape_print(stdout, text);
	putchar('\n');
}

/* Returns is_good. */
PTS_PRINTF(3, 4) static bool finding(const char *name, bool is_good, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_line(name, is_good ? "ok" : "no", format, arguments);
	va_end(arguments);
	return is_good;
}

PTS_PRINTF(1, 2) static void cure(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_line("", "cure:", format, arguments);
	va_end(arguments);
}

/* Starts the sampler as an agent would, on no process. */
static int try_sampler(enum pts_sampler_choice choice, struct pts_err *err)
{
	PTS_AUTO(fd) int epoll = epoll_create1(EPOLL_CLOEXEC);
	struct pts_node_log log = { 0 };
	struct pts_processes processes = { .log = &log };
	struct pts_task_events tasks = { .processes = &processes };
	struct pts_stacks stacks = { .log = &log };
	struct pts_costs costs = { 0 };
	struct pts_sampler sampler = { 0 };
	char job[32];

	snprintf(job, sizeof(job), "doctor-%d", getpid());

	const struct pts_sampler_context context = { job,     PTS_DEFAULT_RATE_HZ,
						     epoll,   &tasks,
						     &stacks, &costs };
	int rc = pts_sampler_start(choice, &context, &sampler, err);

	pts_sampler_stop(&sampler);
	pts_task_events_release(&tasks);
	return rc;
}

/* False if the loader's privileges are not what is lacking. */
static bool cure_loader(void)
{
	char path[PATH_MAX];
	struct pts_err ignored;
	struct statvfs volume;

	if (!geteuid() || pts_private_path(PTS_LOADER_FILE, path, &ignored))
		return false;
	PTS_AUTO(memory) char *word = pts_escape_shell(path);
	bool has_capabilities = getxattr(path, "security.capability", NULL, 0) > 0;
	bool is_nosuid = !statvfs(path, &volume) && volume.f_flag & ST_NOSUID;
	bool is_confined = prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) > 0;

	if (is_nosuid)
		cure("install ptsample on a local file system that is mounted without nosuid");
	if (!has_capabilities)
		cure("sudo setcap cap_bpf,cap_perfmon=ep %s", word ?: path);
	if (is_confined)
		cure("run outside the container or service that sets no_new_privs");
	return is_nosuid || is_confined || !has_capabilities;
}

static long kernel_setting(const char *name, long otherwise)
{
	char text[32];

	return pts_read_line(text, sizeof(text), "/proc/sys/kernel/%s", name)
		       ? strtol(text, NULL, 10)
		       : otherwise;
}

/* Its messages read "cause; cure". */
static bool check_sampler(enum pts_sampler_choice choice, const char *name, const char *gives)
{
	struct pts_err err;

	if (!try_sampler(choice, &err))
		return finding(name, true, "%s", gives);
	char *advice = strstr(err.text, "; ");

	if (advice)
		*advice = '\0';
	finding(name, false, "%s", err.text);
	if (!(choice == PTS_SAMPLER_EBPF && cure_loader()) && advice)
		cure("%s", advice + strlen("; "));
	return false;
}

/* Returns the name of the best that works, or NULL. */
static const char *check_samplers(void)
{
	bool ebpf = check_sampler(PTS_SAMPLER_EBPF, "eBPF sampler",
				  "user and kernel stacks, exact time off the CPU");
	bool perf = check_sampler(PTS_SAMPLER_PERF, "perf sampler",
				  "user stacks and context switches, without signals");
	bool timer = check_sampler(PTS_SAMPLER_TIMER, "timer sampler",
				   "user stacks of dynamically linked programs");

	return ebpf ? "ebpf" : perf ? "perf" : timer ? "timer" : NULL;
}

static void check_probes(void)
{
	struct pts_probe_loader loader = { 0 };
	struct pts_err err;
	int rc = pts_probe_loader_start(&loader, &err);
	double call_us = (double)(loader.prices.emulated_ns + loader.prices.stepped_ns) / 1e3;

	pts_probe_loader_stop(&loader);
	if (!rc) {
		finding("Probes", true, "in %s; a probed call costs about %.1f us",
			geteuid() ? "files that you own" : "any file", call_us);
		return;
	}
	char *advice = strstr(err.text, "; ");
	bool lacks_privileges = rc == -EPERM || rc == -EACCES;

	if (advice)
		*advice = '\0';
	finding("Probes", false, "%s", err.text);
	if (lacks_privileges && !cure_loader())
		cure("run ptsample as root");
	else if (!lacks_privileges && advice)
		cure("%s", advice + strlen("; "));
}

static void check_kernel(void)
{
	static const char btf[] = "/sys/kernel/btf/vmlinux";
	long paranoid = kernel_setting("perf_event_paranoid", LONG_MAX);

	if (!finding("Kernel BTF", !access(btf, R_OK), "%s, which eBPF needs", btf))
		cure("boot a kernel that was built with CONFIG_DEBUG_INFO_BTF=y");
	if (paranoid == LONG_MAX) {
		finding("perf_event_paranoid", false, "this kernel has no perf events");
		cure("boot a kernel that was built with CONFIG_PERF_EVENTS=y");
	} else if (!finding("perf_event_paranoid", paranoid <= MOST_PARANOID || !geteuid(),
			    "%ld; without root, perf needs %d or less", paranoid, MOST_PARANOID)) {
		cure("sudo sysctl kernel.perf_event_paranoid=%d", MOST_PARANOID);
	}
}

static void check_locked_memory(void)
{
	long cpus = sysconf(_SC_NPROCESSORS_CONF), needed_kib = cpus * LOCKED_KIB_PER_CPU;
	long granted_kib = cpus * kernel_setting("perf_event_mlock_kb", 0);
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (!geteuid() || limit.rlim_cur == RLIM_INFINITY) {
		finding("Locked memory", true, "no limit");
		return;
	}
	long kib = granted_kib + (long)(limit.rlim_cur >> 10);

	if (!finding("Locked memory", kib >= needed_kib,
		     "%ld KiB; with less than %ld, perf cuts deep stacks short", kib, needed_kib))
		cure("ulimit -l %ld, after raising memlock in /etc/security/limits.conf if need be",
		     needed_kib - granted_kib);
}

static void check_counters(void)
{
	const struct perf_event_attr event = { .type = PERF_TYPE_HARDWARE,
					       .config = PERF_COUNT_HW_INSTRUCTIONS,
					       .exclude_kernel = 1 };
	struct pts_err ignored;
	int rc = pts_perf_event_try(event, 0, &ignored);

	if (!rc) {
		finding("Hardware counters", true,
			"IPC and misses are counted; see ptsample events");
	} else if (rc == -ENOENT || rc == -EOPNOTSUPP || rc == -ENODEV) {
		finding("Hardware counters", false, "the kernel sees none");
		cure("in a virtual machine, have the host turn on its virtual PMU");
	} else {
		finding("Hardware counters", false, "cannot open perf events: %s", strerror(-rc));
		cure("as for the perf sampler");
	}
}

static void check_back_end(const char *name, const char *abi, const char *package)
{
	char file[64], path[PATH_MAX];
	struct pts_err ignored;

	snprintf(file, sizeof(file), PTS_SHIM_FILE_PREFIX "%s.so", abi);
	if (!pts_private_path(file, path, &ignored)) {
		finding(name, true, "%s", path);
		return;
	}
	finding(name, false,
		"not built, so such jobs are sampled but their calls are not recorded");
	cure("load its module or install %s, then build again: make MPICC=/its/bin/mpicc", package);
}

static bool is_in_path(const char *program)
{
	char path[PATH_MAX];

	for (const char *rest = getenv("PATH") ?: ""; *rest; rest += *rest == ':') {
		int length = (int)strcspn(rest, ":");

		snprintf(path, sizeof(path), "%.*s/%s", length, rest, program);
		if (length && !access(path, X_OK))
			return true;
		rest += length;
	}
	return false;
}

static void check_launchers(void)
{
	static const char *const known[] = { "mpirun", "mpiexec", "mpirun.openmpi", "mpirun.mpich",
					     "srun" };
	char found[128] = "";
	size_t used = 0;

	for (size_t i = 0; i < PTS_COUNT(known); i++)
		if (is_in_path(known[i]))
			used += snprintf(found + used, sizeof(found) - used, "%s%s",
					 used ? ", " : "", known[i]);
	if (!finding("Launchers", used, "%s", used ? found : "no mpirun, mpiexec or srun in PATH"))
		cure("load your MPI's module, or install openmpi-bin or mpich");
}

static bool libc_has_debug_symbols(void)
{
	void *library = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
	char build_id[PTS_BUILD_ID_TEXT], found[PATH_MAX];
	const struct link_map *loaded;
	struct stat status;
	GElf_Shdr header;

	if (!library || dlinfo(library, RTLD_DI_LINKMAP, &loaded))
		return false;
	PTS_AUTO(elf) Elf *elf = pts_elf_from_path(loaded->l_name, &status);

	if (!elf)
		return false;
	pts_elf_build_id(elf, build_id);
	PTS_AUTO(elf) Elf *separate = pts_debug_file_by_id(build_id, found);

	return separate || pts_elf_section(elf, ".debug_info", &header);
}

static void check_debug_symbols(void)
{
	bool found = libc_has_debug_symbols();

	if (!finding("Debug symbols", found, "%s; build your own program with -g",
		     found ? "the C library has them"
			   : "without them, the C library's inner functions have no names"))
		cure("sudo apt install libc6-dbg, or sudo dnf debuginfo-install glibc");
}

static int take(void *context, int key, const char *value, struct pts_err *err)
{
	(void)context, (void)key;
	return pts_fail(err, -EINVAL, "unexpected \"%s\"; run ptsample doctor alone", value);
}

static const struct pts_syntax syntax = {
	"ptsample doctor",
	NULL,
	NULL,
	"List what this machine allows, and the cure for each gap.\v"
	"Compute nodes may differ from the login node: try srun ptsample doctor.",
	take,
};

int pts_command_doctor(int argc, char **argv, struct pts_err *err)
{
	int rc = pts_options_parse(&syntax, argc, argv, NULL, err);

	if (rc)
		return pts_status_of_parsing(rc);
	const char *best = check_samplers();

	check_probes();
	check_kernel();
	check_locked_memory();
	check_counters();
	check_back_end("Open MPI back end", "openmpi", "libopenmpi-dev");
	check_back_end("MPICH back end", "mpich", "libmpich-dev");
	check_launchers();
	check_debug_symbols();
	if (best)
		printf("\nHere, --sampler auto takes %s.\n", best);
	else
		puts("\nNo sampler works here.");
	return pts_stream_flush(stdout, err) ? PTS_EXIT_FAILURE : 0;
}
