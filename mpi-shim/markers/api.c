/* The calls of include/ptsample.h, and the ways to reach them. Programs rely on these for good. */
#define PTSAMPLE_SHIM_

#include <dlfcn.h>
#include <stdlib.h>

#include "mpi-shim/backend.h"
#include "mpi-shim/include/ptsample.h"
#include "mpi-shim/link.h"
#include "mpi-shim/markers/names.h"
#include "mpi-shim/markers/threads.h"

enum call {
	BEGIN,
	END,
	COUNT
};

static inline __attribute__((always_inline)) void record(enum call call, const char *text,
							 size_t size, double value)
{
	struct pts_marker *marker = pts_marking.marker ?: pts_marking_start();
	uint32_t name = marker ? pts_marker_names_find(text, size, call == COUNT) : 0;

	if (!name || (PTS_UNLIKELY(!marker->slots[name].block) &&
		      !pts_marking_add_slot(marker, name, call == COUNT)))
		return;
	if (call == BEGIN)
		pts_marker_begin(marker, name);
	else if (call == END)
		pts_marker_end(marker, name);
	else
		pts_marker_count(marker, name, value);
}

static inline __attribute__((always_inline)) void record_alone(enum call call, const char *text,
							       size_t size, double value)
{
	if (PTS_UNLIKELY(PTS_LOAD(pts_marking.is_busy)))
		return;
	PTS_STORE(pts_marking.is_busy, true);
	record(call, text, size, value);
	PTS_STORE(pts_marking.is_busy, false);
}

static void begin(const char *name, size_t size)
{
	record_alone(BEGIN, name, size, 0);
}

static void end(const char *name, size_t size)
{
	record_alone(END, name, size, 0);
}

static void count(const char *name, size_t size, double value)
{
	record_alone(COUNT, name, size, value);
}

PTS_EXPORT wctrans_t wctrans(const char *property)
{
	static const struct ptsample_table_ table = { begin, end, count };
	static __typeof__(&wctrans) next;

	if (!strcmp(property, PTSAMPLE_TABLE_NAME_))
		return getenv(PTS_ENV_JOB) ? (wctrans_t)&table : NULL;
	if (!PTS_LOAD(next))
		PTS_STORE(next, dlsym(RTLD_NEXT, "wctrans"));
	return next(property);
}

/* The header's names, for languages that look a function up as they run. */
PTS_EXPORT void ptsample_region_begin(const char *name)
{
	begin(name, ptsample_size_(name));
}

PTS_EXPORT void ptsample_region_end(const char *name)
{
	end(name, ptsample_size_(name));
}

PTS_EXPORT void ptsample_counter(const char *name, double value)
{
	count(name, ptsample_size_(name), value);
}
