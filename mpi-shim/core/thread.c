#include "mpi-shim/core/thread.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mpi-shim/backend.h"
#include "mpi-shim/core/window.h"
#include "mpi-shim/errno_guard.h"

/* In events. Rings count towards the agent's memory, and most ranks use only the first. */
#define FIRST_RING (1 << 15)
#define SECOND_RING (1 << 12) /* Later ones shrink in proportion to their number. */
#define SHORTEST_RING 32
#define RING_SHARE_OF_MEMORY 16 /* Of what is left, so that late threads get shorter rings. */

static pthread_key_t end_of_thread;
static bool sees_threads_end;

static void retire(void *unused)
{
	struct pts_thread *thread = pts_shim_tls.thread;

	(void)unused;
	if (!thread)
		return;
	pts_window_leave(thread);
	PTS_STORE(thread->shared->state, 0);
	thread->frame = 0;
	pts_shim_tls.state = NULL;
	pts_shim_tls.thread = NULL;

	pthread_mutex_lock(&pts_process.lock);
	thread->next_spare = pts_process.spare_threads;
	pts_process.spare_threads = thread;
	pthread_mutex_unlock(&pts_process.lock);
}

__attribute__((constructor)) static void watch_threads(void)
{
	sees_threads_end = !pthread_key_create(&end_of_thread, retire);
}

static struct pts_thread *create(void)
{
	size_t earlier = pts_process.rings++;
	/* A fixed share would leave nothing for the counts after some two hundred threads. */
	size_t share = RING_SHARE_OF_MEMORY + 2 * earlier;
	size_t affordable = (pts_process.size - pts_process.used) / share;
	size_t longest = MIN(earlier ? SECOND_RING / earlier : FIRST_RING,
			     affordable / sizeof(struct pts_shared_event));
	size_t capacity = FIRST_RING;
	struct pts_thread *thread = calloc(1, sizeof(*thread));

	if (!thread) {
		pts_process_lacks_memory();
		return NULL;
	}
	while (capacity > SHORTEST_RING && capacity > longest)
		capacity /= 2;
	thread->capacity = capacity;
	thread->window = &pts_process.header->window;
	thread->shut_in = PTS_NO_WINDOW;
	thread->shared = pts_process_add_block(PTS_BLOCK_THREAD,
					       sizeof(*thread->shared) +
						       capacity * sizeof(struct pts_shared_event));
	if (!thread->shared) {
		free(thread);
		return NULL;
	}
	pts_process_publish_blocks();
	return thread;
}

struct pts_thread *pts_thread_start(void)
{
	PTS_KEEP_ERRNO;

	pthread_mutex_lock(&pts_process.lock);
	struct pts_thread *thread = pts_process.spare_threads;
	if (thread)
		pts_process.spare_threads = thread->next_spare;
	else if (pts_process_map_memory())
		thread = create();
	pthread_mutex_unlock(&pts_process.lock);
	if (!thread)
		return NULL;

	thread->tid = syscall(SYS_gettid);
	PTS_STORE(thread->shared->tid, thread->tid);
	pts_shim_tls.thread = thread;
	pts_shim_tls.state = &thread->shared->state;
	if (sees_threads_end)
		pthread_setspecific(end_of_thread, thread);
	return thread;
}

__attribute__((cold)) static bool add_pairs(struct pts_thread *thread, size_t index)
{
	PTS_KEEP_ERRNO;

	if (index >= thread->pair_blocks) {
		size_t count = 2 * index + 1;
		struct pts_shared_pairs **grown = realloc(thread->pairs, count * sizeof(*grown));

		if (!grown) {
			pts_process_lacks_memory();
			return false;
		}
		thread->pairs = grown;
		while (thread->pair_blocks < count)
			grown[thread->pair_blocks++] = NULL;
	}
	pthread_mutex_lock(&pts_process.lock);
	struct pts_shared_pairs *pairs = pts_process_add_block(PTS_BLOCK_PAIRS, sizeof(*pairs));
	if (pairs) {
		pairs->first_peer = index * PTS_PEERS_PER_BLOCK;
		pts_process_publish_blocks();
	}
	pthread_mutex_unlock(&pts_process.lock);
	thread->pairs[index] = pairs;
	return pairs;
}

struct pts_shared_pair *pts_thread_pair(struct pts_thread *thread, int peer)
{
	size_t index = (size_t)peer / PTS_PEERS_PER_BLOCK;

	if (PTS_UNLIKELY(PTS_LOAD(pts_process.is_off)))
		return &thread->unrecorded_pair;
	if ((index >= thread->pair_blocks || !thread->pairs[index]) && !add_pairs(thread, index))
		return NULL;
	return &thread->pairs[index]->to[peer % PTS_PEERS_PER_BLOCK];
}
