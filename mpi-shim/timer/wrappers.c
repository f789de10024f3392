/*
 * The calls through which a program starts threads, or could meet our signal. Unless the timer
 * sampler runs, each only passes the call on.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "mpi-shim/backend.h"
#include "mpi-shim/shared.h"
#include "mpi-shim/timer/capture.h"
#include "mpi-shim/timer/ticks.h"

#define WRAPPED(X)                                                                                 \
	X(pthread_create)                                                                          \
	X(pthread_sigmask) X(sigprocmask) X(sigaction) X(signal) X(__sysv_signal) X(sigaltstack)
#define AS_FIELD(name) __typeof__(name) *next_##name;
#define AS_LOOKUP(name) found.next_##name = dlsym(RTLD_NEXT, #name);
#define AS_WRAPPER(name) PTS_EXPORT __typeof__(name) wrap_##name __asm__(#name);

WRAPPED(AS_WRAPPER)

static struct definitions {
	WRAPPED(AS_FIELD)
} found;

/* Early, as dlsym() is not safe in a handler. Other libraries' constructors may come earlier. */
__attribute__((constructor)) static void find_definitions(void)
{
	static bool done;

	if (PTS_ACQUIRE(done))
		return;
	WRAPPED(AS_LOOKUP)
	PTS_PUBLISH(done, true);
}

#define NEXT(name) (find_definitions(), found.next_##name)

struct thread_start {
	void *(*routine)(void *);
	void *argument;
	bool blocks_ticks;
};

/* Not inlined, so that its caller ends in a tail call and leaves no frame in every stack. */
__attribute__((noinline)) static void prepare_thread(struct thread_start *start)
{
	pts_ticks_shown_blocked = start->blocks_ticks;
	free(start);
	pts_ticks_start_thread();
}

static void *run_thread(void *context)
{
	struct thread_start *start = context;
	void *(*routine)(void *) = start->routine, *argument = start->argument;

	prepare_thread(start);
	return routine(argument);
}

int wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
			void *(*routine)(void *), void *argument)
{
	pts_ticks_start_once();

	struct thread_start *start = PTS_LOAD(pts_ticks_on) ? malloc(sizeof(*start)) : NULL;

	if (!start)
		return NEXT(pthread_create)(thread, attributes, routine, argument);
	*start = (struct thread_start){ routine, argument, pts_ticks_shown_blocked };

	int rc = NEXT(pthread_create)(thread, attributes, run_thread, start);

	if (rc)
		free(start);
	return rc;
}

/* A blocked tick would wait, to be taken by sigwait() or to interrupt ppoll(); so none is. */
static int change_mask(__typeof__(sigprocmask) *next, int how, const sigset_t *set, sigset_t *old)
{
	bool was_blocked = pts_ticks_shown_blocked;
	bool named = set && sigismember(set, PTS_TICK_SIGNAL);
	sigset_t allowed;

	if (named && how != SIG_UNBLOCK) {
		allowed = *set;
		sigdelset(&allowed, PTS_TICK_SIGNAL);
		set = &allowed;
	}
	int rc = next(how, set, old);

	if (rc)
		return rc;
	if (old && was_blocked)
		sigaddset(old, PTS_TICK_SIGNAL);
	if (set && (named || how == SIG_SETMASK))
		pts_ticks_shown_blocked = named && how != SIG_UNBLOCK;
	return 0;
}

int wrap_pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
	return PTS_LOAD(pts_ticks_on) ? change_mask(NEXT(pthread_sigmask), how, set, old)
				      : NEXT(pthread_sigmask)(how, set, old);
}

int wrap_sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
	return PTS_LOAD(pts_ticks_on) ? change_mask(NEXT(sigprocmask), how, set, old)
				      : NEXT(sigprocmask)(how, set, old);
}

/* True if the request is only noted. A program that wants a handler gets the signal back. */
static bool keeps_signal(const struct sigaction *action, struct sigaction *old)
{
	const struct sigaction before = pts_ticks_shown_action;

	if (action && (pts_ticks_is_handler(action->sa_handler) || !pts_capture_is_open())) {
		pts_ticks_stop();
		return false;
	}
	if (action)
		pts_ticks_shown_action = *action;
	if (old)
		*old = before;
	return true;
}

int wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction guarded;

	if (!PTS_LOAD(pts_ticks_on))
		return NEXT(sigaction)(number, action, old);
	if (number == PTS_TICK_SIGNAL && keeps_signal(action, old))
		return 0;
	/* The program's signal stack may have room for one frame only. */
	if (action && action->sa_flags & SA_ONSTACK && number != PTS_TICK_SIGNAL) {
		guarded = *action;
		sigaddset(&guarded.sa_mask, PTS_TICK_SIGNAL);
		action = &guarded;
	}
	return NEXT(sigaction)(number, action, old);
}

static sighandler_t set_handler(__typeof__(signal) *next, int number, sighandler_t handler)
{
	struct sigaction old;

	if (number == PTS_TICK_SIGNAL && PTS_LOAD(pts_ticks_on) &&
	    keeps_signal(&(struct sigaction){ .sa_handler = handler }, &old))
		return old.sa_handler;
	return next(number, handler);
}

sighandler_t wrap_signal(int number, sighandler_t handler)
{
	return set_handler(NEXT(signal), number, handler);
}

/* What signal() is in a program that was compiled as strict ISO C. */
sighandler_t wrap___sysv_signal(int number, sighandler_t handler)
{
	return set_handler(NEXT(__sysv_signal), number, handler);
}

int wrap_sigaltstack(const stack_t *stack, stack_t *old)
{
	if (stack && PTS_LOAD(pts_ticks_on) && !pts_ticks_fit_stack(stack))
		pts_ticks_stop_thread();
	return NEXT(sigaltstack)(stack, old);
}
