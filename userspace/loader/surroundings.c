#include "loader/surroundings.h"

#include <mntent.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/cleanup.h"

#define FIRST_PID_NAMESPACE 0xeffffffc /* The kernel's PROC_PID_INIT_INO. */

PTS_DEFINE_DROP(mounts, FILE, endmntent)

static bool proc_hides_processes(void)
{
	PTS_AUTO(mounts) FILE *mounts = setmntent("/proc/self/mounts", "re");

	if (!mounts)
		return true;
	for (const struct mntent *mount; (mount = getmntent(mounts));)
		if (!strcmp(mount->mnt_type, "proc") && hasmntopt(mount, "hidepid"))
			return true;
	return false;
}

void pts_surroundings_describe(struct pts_bpf_settings *settings)
{
	struct stat net_namespace;
	struct timespec jiffy;

	if (!stat("/proc/self/ns/net", &net_namespace))
		settings->net_namespace = net_namespace.st_ino;
	if (!clock_getres(CLOCK_MONOTONIC_COARSE, &jiffy))
		settings->jiffy_ns = jiffy.tv_nsec;
	settings->sees_all_names =
		settings->unrestricted ||
		(settings->pid_namespace == FIRST_PID_NAMESPACE && !proc_hides_processes());
}
