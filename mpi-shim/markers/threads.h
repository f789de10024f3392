/* Gives each thread its marker. When a thread ends, the next new one carries on with the same. */
#ifndef PTS_SHIM_MARKERS_THREADS_H
#define PTS_SHIM_MARKERS_THREADS_H

#include "mpi-shim/markers/marker.h"

struct pts_marking {
	struct pts_marker *marker;
	bool is_busy;	    /* In a call, which a signal's handler must not enter again. */
	uint32_t inherited; /* For the marker, once there is one. */
};

extern __thread struct pts_marking pts_marking
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

/* These keep errno. The first connects the process too; NULL if the thread is not recorded. */
struct pts_marker *pts_marking_start(void);
/* Gives the name's slot its block. False without memory. */
bool pts_marking_add_slot(struct pts_marker *marker, uint32_t name, bool is_counter);

#endif
