/* Copies a sample into the memory that the agent reads. */
#ifndef PTS_TIMER_CAPTURE_H
#define PTS_TIMER_CAPTURE_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* Gives new memory to the node's agent. False, at once, unless that agent has the timer sampler. */
bool pts_capture_open(const char *job);
/* False also in a child, which does not inherit the memory. */
bool pts_capture_is_open(void);

/* Both are safe in a signal handler, and need little stack. Neither keeps errno. */
void pts_capture_sample(const ucontext_t *context, long long weight_ns);
void pts_capture_end_of_thread(void);
/* Whether the address is on the calling thread's stack, in the frame of a caller. */
bool pts_capture_is_in_a_frame(const void *address);
/* The time that the agent wants between two samples; 0 until it has said. */
int64_t pts_capture_period_ns(void);
bool pts_capture_is_paused(void);

#endif
