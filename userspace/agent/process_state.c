#include "agent/process_state.h"

#include <string.h>

#include "base/cleanup.h"

static void take_field(const char *key, const char *value, struct pts_process_state *out)
{
	if (!strcmp(key, "Name:"))
		snprintf(out->name, sizeof(out->name), "%s", value);
	else if (!strcmp(key, "State:"))
		out->state = *value;
	else if (!strcmp(key, "PPid:"))
		out->parent = atoi(value);
	else if (!strcmp(key, "TracerPid:"))
		out->tracer = atoi(value);
	else if (!strcmp(key, "Threads:"))
		out->threads = atoi(value);
	else if (!strcmp(key, "ShdPnd:"))
		out->pending = strtoull(value, NULL, 16);
	else if (!strcmp(key, "SigCgt:"))
		out->caught = strtoull(value, NULL, 16);
}

bool pts_process_state_read(pid_t pid, struct pts_process_state *out)
{
	char line[256];

	snprintf(line, sizeof(line), "/proc/%d/status", pid);
	PTS_AUTO(file) FILE *in = fopen(line, "re");

	*out = (struct pts_process_state){ 0 };
	while (in && fgets(line, sizeof(line), in)) {
		char *rest = line;
		const char *key = strsep(&rest, "\t");

		if (rest)
			take_field(key, strsep(&rest, "\n"), out);
	}
	return out->state && out->state != 'X' && (out->state != 'Z' || out->threads > 1);
}
