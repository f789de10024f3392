#include "mpi-shim/abi/lifecycle.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include "mpi-shim/abi/anchors.h"
#include "mpi-shim/abi/calibration.h"
#include "mpi-shim/core/shown.h"
#include "mpi-shim/core/switch.h"
#include "mpi-shim/core/world.h"
#include "mpi-shim/errno_guard.h"

static uint64_t launchers_world;
static int users; /* MPI_Init and the sessions that are open. */
static nlink_t threads_before_init;

/* Plus a constant; 0 if it is not known. */
static nlink_t count_threads(void)
{
	struct stat tasks;

	return stat("/proc/self/task", &tasks) ? 0 : tasks.st_nlink;
}

void pts_prepare_init(void)
{
	PTS_KEEP_ERRNO;

	if (pts_process.connected)
		return;
	pts_process_connect();
	threads_before_init = count_threads();
	if (pts_process.connected)
		launchers_world = pts_world_from_launcher(PTS_MAY_USE_HYDRA);
	pts_switch_catch_up();
}

void pts_prepare_pcontrol(int level)
{
	struct pts_thread *thread = pts_shim_tls.thread;

	if (level < 0 || !pts_switch_recording(level > 0))
		return;
	pts_shim_switch_markers(level > 0);
	/* Routes and habits hold the places where pairs are counted. */
	__atomic_add_fetch(&pts_comms_version, 1, __ATOMIC_RELEASE);
	if (!thread || thread->frame || !thread->joined || users <= 0)
		return;
	if (thread->shared->polls)
		pts_window_end_polls(thread, pts_stamp());
	/* The gap ends here, so that the work before the next call counts as traced. */
	if (level && PTS_LOAD(pts_process.skipped) && !thread->shared->gap)
		pts_window_admit(thread, PTS_ADMIT_IF_ALLOWED);
}

static void become_rank(struct pts_call *call, MPI_Group world)
{
	struct pts_shared_header *header = pts_process.header;
	struct pts_shared_identity *identity = &header->identity;

	if (header->initialized) {
		pts_mpi.Group_free(&world);
		return;
	}
	nlink_t threads = count_threads();

	if (threads_before_init && threads > threads_before_init)
		pts_shown_tables()->library_threads = threads - threads_before_init;
	pts_comms_start(world);
	pts_learn_type_sizes();
	pts_mpi.Group_rank(world, &identity->world_rank);
	pts_mpi.Group_size(world, &identity->world_size);
	identity->world = identity->world_size > 1 ? launchers_world : pts_world_of_its_own();
	identity->main_tid = call->thread->tid;
	pts_library_name(identity->library, sizeof(identity->library));
	snprintf(identity->library_file, sizeof(identity->library_file), "%s", pts_mpi_soname);
	pts_calibrate(&header->costs);
	pts_flows_start(identity->world_size);
	pts_call_mark(call);
	PTS_PUBLISH(header->initialized,
		    call->trace == PTS_TRACE_WRITTEN ? call->end : pts_stamp());
}

void pts_initialized(struct pts_call *call)
{
	PTS_KEEP_ERRNO;
	int running = 0, level = MPI_THREAD_MULTIPLE;
	MPI_Group world;

	/* A serial stub that comes first in the search order may have taken the call. */
	pts_mpi.Initialized(&running);
	if (!running || pts_mpi.Comm_group(MPI_COMM_WORLD, &world) != MPI_SUCCESS) {
		pts_process.silent = true;
		return;
	}
	pts_mpi.Query_thread(&level);
	if (level == MPI_THREAD_MULTIPLE)
		pts_tables_allow_concurrency();
	__atomic_add_fetch(&users, 1, __ATOMIC_RELAXED);
	become_rank(call, world);
	pts_comms_add_predefined();
}

void pts_finalizing(const struct pts_call *call)
{
	if (__atomic_sub_fetch(&users, 1, __ATOMIC_RELAXED) == 0)
		PTS_PUBLISH(pts_process.header->finalizing,
			    call->trace == PTS_TRACE_STARTED ? call->start : pts_stamp());
}

#if MPI_VERSION >= 4
void pts_session_started(struct pts_call *call, MPI_Session session)
{
	PTS_KEEP_ERRNO;
	__typeof__(PMPI_Group_from_session_pset) *group_of =
		dlsym(pts_mpi.library, "PMPI_Group_from_session_pset");
	MPI_Group world;

	pts_tables_allow_concurrency(); /* Each session has a thread level of its own. */
	__atomic_add_fetch(&users, 1, __ATOMIC_RELAXED);
	if (group_of && group_of(session, "mpi://WORLD", &world) == MPI_SUCCESS)
		become_rank(call, world);
}
#endif
