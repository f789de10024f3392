/* Where a function is in each of the job's files. A file is searched once for each function. */
#ifndef PTS_AGENT_PROBE_PLANS_H
#define PTS_AGENT_PROBE_PLANS_H

#include "agent/objects.h"
#include "base/array.h"
#include "loader/probe_protocol.h"

struct pts_probe_plan {
	char *name;	  /* As in the profile. NULL if the file has no such function. */
	char *refusal;	  /* Cause and cure, if it has one that cannot be probed. */
	uint64_t address; /* Of its first entry, as linked. */
	bool is_timed;
	PTS_ARRAY(struct pts_breakpoint) breakpoints;
};

/* All zeros but for function is an empty one. */
struct pts_probe_plans {
	const char *function;
	struct pts_table by_file;
};

/* The plan lasts until the release. NULL without memory, or if the object cannot be read. */
const struct pts_probe_plan *pts_probe_plan_for(struct pts_probe_plans *plans,
						const struct pts_object *object);
/* Says that the files searched so far lack the function, what is like it, and what to do. */
void pts_probe_plans_explain_lack(const struct pts_probe_plans *plans, struct pts_err *out);
void pts_probe_plans_release(struct pts_probe_plans *plans);

#endif
