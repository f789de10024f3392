#include "mpi-shim/abi/error_handlers.h"

#include "base/cleanup.h"
#include "mpi-shim/backend.h"
#include "mpi-shim/core/window.h"

/* Both libraries pass at most two arguments after those of the standard. */
typedef void handler_function(void *object, int *code, ...);

#define RELAYS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define RELAY_COUNT 8

static void *handlers[RELAY_COUNT];

static void run_handler(int index, void *object, int *code, void *first, void *second)
{
	handler_function *handler = PTS_LOAD(handlers[index]);
	struct pts_thread *thread = pts_shim_tls.thread;

	if (!thread) {
		handler(object, code, first, second);
		return;
	}
	struct pts_shared_thread *shared = thread->shared;
	uintptr_t frame = thread->frame;
	uint64_t state = shared->state, entered = shared->entered;
	bool in_gap = shared->gap;

	thread->frame = 0;
	PTS_STORE(shared->state, 0);
	handler(object, code, first, second);
	/* If the handler's calls ended the gap, the call that failed begins another. */
	if (in_gap && !shared->gap)
		pts_window_skip(thread);
	thread->frame = frame;
	PTS_STORE(shared->entered, entered);
	PTS_STORE(shared->state, state);
}

#define DEFINE_RELAY(index)                                                                        \
	static void relay_##index(void *object, int *code, void *first, void *second)              \
	{                                                                                          \
		run_handler(index, object, code, first, second);                                   \
	}
RELAYS(DEFINE_RELAY)

void *pts_relay_for(void *handler)
{
#define NAME_RELAY(index) relay_##index,
	static void *const relays[RELAY_COUNT] = { RELAYS(NAME_RELAY) };

	for (size_t i = 0; handler && i < PTS_COUNT(relays); i++) {
		void *taken = NULL;

		if (__atomic_compare_exchange_n(&handlers[i], &taken, handler, false,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
		    taken == handler)
			return relays[i];
	}
	return handler;
}
