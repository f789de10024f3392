#include "mpi-shim/launchers/variables.h"

#include <stdarg.h>

#include "mpi-shim/link.h"
#include "mpi-shim/objects.h"

const char *const pts_job_variables[] = {
	PTS_PRELOAD,	PTS_ENV_JOB,	PTS_ENV_FOLDER, PTS_ENV_OPTIONS,
	PTS_ENV_EVENTS, PTS_ENV_PROBES, "ASAN_OPTIONS", NULL,
};

const char *pts_shim_path(void)
{
	static const char *path;
	struct pts_object self;

	if (!path && pts_object_at((uintptr_t)pts_shim_path, &self))
		path = self.path;
	return path ?: "";
}

bool pts_names_shim(const char *preloads)
{
	return strstr(preloads, PTS_SHIM_FRONT_FILE);
}

char *pts_with_shim(const char *preloads)
{
	return pts_names_shim(preloads) ? strdup(preloads)
					: pts_format("%s:%s", preloads, pts_shim_path());
}

const char *pts_after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

char *pts_format(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);

	va_end(arguments);
	return length < 0 ? NULL : text;
}
