/* A timer on the CPU clock of each thread, and the handler of its signal. */
#ifndef PTS_TIMER_TICKS_H
#define PTS_TIMER_TICKS_H

#include <signal.h>
#include <stdbool.h>

/* Ignored by default, so that a stray tick ends no process, whatever became of our handler. */
#define PTS_TICK_SIGNAL SIGURG

/* True while the signal is ours. */
extern bool pts_ticks_on;
/* What the program believes of the signal meanwhile. */
extern struct sigaction pts_ticks_shown_action;
extern __thread bool pts_ticks_shown_blocked __attribute__((tls_model("initial-exec")));

static inline bool pts_ticks_is_handler(sighandler_t handler)
{
	return handler != SIG_DFL && handler != SIG_IGN;
}

/* Starts sampling if the node's agent wants it. Only the first call does anything. */
void pts_ticks_start_once(void);
/* Gives the signal back to the program, for good. */
void pts_ticks_stop(void);

/* These are about the calling thread. */
void pts_ticks_start_thread(void);
void pts_ticks_stop_thread(void);
bool pts_ticks_fit_stack(const stack_t *stack);

#endif
