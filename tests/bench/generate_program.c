/* The made-up job's code: functions of this very program, arranged as a tree of calls. */
#include <fcntl.h>
#include <link.h>
#include <sys/sendfile.h>

#include "generate.h"

#define CALLEES 3
#define HALO_CALLS (CALLS_PER_STEP - 1)
#define HALO_SITES (3 * HALO_CALLS)

/* clang-format off */
#define VERBS(X, noun) \
	X(advance_##noun) X(update_##noun) X(smooth_##noun) X(restrict_##noun) X(prolong_##noun) \
	X(pack_##noun) X(unpack_##noun) X(limit_##noun) X(scale_##noun) X(check_##noun)
#define EACH_FUNCTION(X) \
	VERBS(X, state) VERBS(X, density) VERBS(X, pressure) VERBS(X, velocity) VERBS(X, energy) \
	VERBS(X, flux) VERBS(X, gradient) VERBS(X, residual) VERBS(X, boundary) VERBS(X, source) \
	VERBS(X, viscosity) VERBS(X, vorticity) VERBS(X, stress) VERBS(X, species) VERBS(X, mesh) \
	VERBS(X, tracer) VERBS(X, entropy) VERBS(X, field) VERBS(X, current) VERBS(X, potential)
/* clang-format on */

static volatile int sink;

/* Each has a constant of its own, or the compiler would fold them into one. */
#define DEFINE(name)                                                                               \
	static void name(void)                                                                     \
	{                                                                                          \
		sink += __COUNTER__;                                                               \
	}
#define LIST(name) name,

EACH_FUNCTION(DEFINE)
static void (*const functions[FUNCTIONS])(void) = { EACH_FUNCTION(LIST) };

int install_program(struct job *job, const char *folder, struct pts_err *err)
{
	static const char self[] = "/proc/self/exe";
	struct stat status;
	PTS_AUTO(elf) Elf *elf = pts_elf_from_path(self, &status);

	if (!elf)
		return pts_fail(err, -errno, "cannot read %s: %m", self);
	pts_elf_build_id(elf, job->build_id);
	snprintf(job->program, sizeof(job->program), "%s/solver", folder);

	PTS_AUTO(fd) int from = open(self, O_RDONLY | O_CLOEXEC);
	PTS_AUTO(fd) int to = open(job->program, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

	if (to < 0 || sendfile(to, from, NULL, status.st_size) != status.st_size)
		return pts_fail(err, -errno, "cannot write %s: %m", job->program);
	return 0;
}

static int64_t address_of(int64_t function)
{
	return (int64_t)((uintptr_t)functions[function] - _r_debug.r_map->l_addr);
}

int64_t site_of(int64_t step, int call)
{
	if (call < HALO_CALLS)
		return 1 + step % 3 * HALO_CALLS + call;
	return 1 + HALO_SITES + step % (SITES - HALO_SITES);
}

static int64_t function_of_site(int64_t site)
{
	return FUNCTIONS - 3 * site;
}

static const char *call_of_site(int64_t site)
{
	int64_t call = (site - 1) % HALO_CALLS;

	if (site > HALO_SITES)
		return collective_of(site - 1 - HALO_SITES)->function;
	if (call == HALO_CALLS - 1)
		return "MPI_Waitall";
	return call < NEIGHBOURS ? "MPI_Irecv" : "MPI_Isend";
}

struct pts_site_row describe_site(int64_t site, int64_t time)
{
	return (struct pts_site_row){ time, site, 1, address_of(function_of_site(site)),
				      pts_text(call_of_site(site)) };
}

int64_t stack_of_function(int64_t function)
{
	return function + 1;
}

int64_t stack_of_site(int64_t site)
{
	return stack_of_function(function_of_site(site));
}

void log_program(const struct job *job, struct pts_writer *log, int64_t time)
{
	const struct pts_object_row object = { time, 1, .path = pts_text(job->program),
					       .build_id = pts_text(job->build_id) };

	pts_writer_append(log, pts_stream_of(PTS_KIND_OBJECT, 0), &object);
	for (int64_t function = 0; function < FUNCTIONS; function++) {
		const struct pts_frame_row frame = {
			.time = time,
			.id = stack_of_function(function),
			.caller = function ? stack_of_function((function - 1) / CALLEES) : 0,
			.object = 1,
			.address = address_of(function),
		};

		pts_writer_append(log, pts_stream_of(PTS_KIND_FRAME, 0), &frame);
	}
}
