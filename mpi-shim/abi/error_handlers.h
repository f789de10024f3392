/*
 * An error handler may leave by longjmp() or an exception, and then no wrapper sees the call end.
 * So MPI gets a relay in its place, which puts the thread outside MPI while the handler runs.
 */
#ifndef PTS_SHIM_ABI_ERROR_HANDLERS_H
#define PTS_SHIM_ABI_ERROR_HANDLERS_H

/* The function to register for handler: its relay, or itself when the relays are used up. */
void *pts_relay_for(void *handler);

#endif
