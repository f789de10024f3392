#include "mpi-shim/markers/threads.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mpi-shim/errno_guard.h"
#include "mpi-shim/markers/calibration.h"
#include "mpi-shim/markers/memory.h"
#include "mpi-shim/markers/names.h"

/* In visits. The first thread's ring is the longest, as --region goes by its visits. */
#define MAIN_RING (1 << 16)
#define OTHER_RING (1 << 13)
#define SHORTEST_RING (1 << 7)
#define RING_SHARE_OF_MEMORY 64 /* Of what is left, so that late threads get shorter rings. */

__thread struct pts_marking pts_marking __attribute__((tls_model("initial-exec")));

static struct pts_marker *spares;
static uint32_t markers;
static pthread_key_t end_of_thread;
static bool sees_threads_end;

static void retire(void *unused)
{
	struct pts_marker *marker = pts_marking.marker;

	(void)unused;
	if (!marker || pts_marking.is_busy)
		return;
	PTS_STORE(pts_marking.is_busy, true);
	pts_marker_end_all(marker);
	pthread_mutex_lock(&pts_markers_memory.lock);
	marker->next_spare = spares;
	spares = marker;
	pthread_mutex_unlock(&pts_markers_memory.lock);
	pts_marking = (struct pts_marking){ 0 };
}

/* The child is a process of its own, with no region open. */
static void start_afresh(void)
{
	const struct pts_marker *marker = pts_marking.marker;

	/* A handler has forked within a call of ours, which needs all it had, and may go on. */
	if (pts_marking.is_busy) {
		pts_markers_disown_memory();
		return;
	}
	if (marker)
		pts_marking.inherited = marker->inherited + marker->depth + marker->untimed;
	pts_marking.marker = spares = NULL;
	markers = 0;
	pts_marker_names_forget();
	pts_markers_forget_memory();
}

/* Not in a constructor, so that a program without markers pays nothing. */
static void watch_threads_and_forks(void)
{
	sees_threads_end = !pthread_key_create(&end_of_thread, retire);
	pthread_atfork(NULL, NULL, start_afresh);
}

static size_t ring_capacity(pid_t tid)
{
	size_t affordable =
		(pts_markers_memory.size - pts_markers_memory.used) / RING_SHARE_OF_MEMORY;
	size_t capacity = tid == getpid() ? MAIN_RING : OTHER_RING;

	while (capacity > SHORTEST_RING && capacity * sizeof(struct pts_marker_visit) > affordable)
		capacity /= 2;
	return capacity;
}

/* Not from malloc(), in which a program may have markers of its own. */
static struct pts_marker *create(pid_t tid)
{
	size_t capacity = ring_capacity(tid);
	struct pts_marker *marker = mmap(NULL, sizeof(*marker), PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (marker == MAP_FAILED) {
		pts_markers_complain(PTS_TROUBLE_MEMORY, PTS_MARKER_NO_NAME);
		PTS_STORE(pts_markers_memory.is_silent, true);
		return NULL;
	}
	marker->shared = pts_markers_add_block(PTS_MARKER_BLOCK_THREAD,
					       sizeof(*marker->shared) +
						       capacity * sizeof(*marker->shared->ring));
	if (!marker->shared) {
		munmap(marker, sizeof(*marker));
		return NULL;
	}
	marker->number = markers++;
	marker->shared->capacity = marker->capacity = capacity;
	pts_markers_publish();
	return marker;
}

struct pts_marker *pts_marking_start(void)
{
	PTS_KEEP_ERRNO;
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (PTS_LOAD(pts_markers_memory.is_silent) && !PTS_LOAD(spares))
		return NULL;
	pid_t tid = (pid_t)syscall(SYS_gettid);

	pthread_once(&once, watch_threads_and_forks);
	pthread_mutex_lock(&pts_markers_memory.lock);
	struct pts_marker *marker = spares;

	if (marker)
		spares = marker->next_spare;
	else if (pts_markers_connect())
		marker = create(tid);
	pthread_mutex_unlock(&pts_markers_memory.lock);
	if (!marker)
		return NULL;
	marker->shared->tid = marker->tid = tid;
	marker->inherited = pts_marking.inherited;
	if (sees_threads_end)
		pthread_setspecific(end_of_thread, marker);
	return pts_marking.marker = marker;
}

static void *add_visits(const struct pts_marker *marker, uint32_t name)
{
	struct pts_marker_visits *visits =
		pts_markers_add_block(PTS_MARKER_BLOCK_VISITS, sizeof(*visits));

	if (visits) {
		visits->name = name;
		visits->thread = marker->number;
	}
	return visits;
}

static void *add_values(uint32_t name)
{
	struct pts_marker_values *values =
		pts_markers_add_block(PTS_MARKER_BLOCK_VALUES, sizeof(*values));

	if (values)
		values->name = name;
	return values;
}

bool pts_marking_add_slot(struct pts_marker *marker, uint32_t name, bool is_counter)
{
	if (PTS_LOAD(pts_markers_memory.is_silent))
		return false;
	pthread_mutex_lock(&pts_markers_memory.lock);
	marker->slots[name].block = is_counter ? add_values(name) : add_visits(marker, name);
	pts_markers_publish();
	if (!pts_markers_memory.header->visit_ps)
		pts_markers_calibrate(name);
	pthread_mutex_unlock(&pts_markers_memory.lock);
	return marker->slots[name].block;
}
