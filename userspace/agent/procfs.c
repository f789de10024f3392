#include "agent/procfs.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/system.h"

void pts_procfs_refresh_threads(struct pts_process *process, int64_t time)
{
	char path[64], name[PTS_TASK_NAME_SIZE + 1];

	snprintf(path, sizeof(path), "/proc/%d/task", process->pid);
	PTS_AUTO(listing) DIR *tasks = opendir(path);

	for (struct dirent *entry; tasks && (entry = readdir(tasks));)
		if (entry->d_name[0] != '.' &&
		    pts_read_line(name, sizeof(name), "%s/%s/comm", path, entry->d_name))
			pts_process_name_thread(process, atoi(entry->d_name), name, time);
	PTS_TABLE_EACH(struct pts_thread, thread, &process->threads)
		if (!pts_read_line(name, sizeof(name), "%s/%d/comm", path, thread->tid))
			pts_process_end_thread(process, thread->tid, pts_clock_ns(CLOCK_MONOTONIC));
}

static bool is_known(const struct pts_process *process, const struct pts_map_event *map)
{
	const struct pts_mapping *known =
		pts_address_space_find(&process->space, map->start, INT64_MAX - 1);

	return known && known->start == map->start && known->end == map->end &&
	       known->file_offset == map->file_offset &&
	       (known->object
			? !strncmp(known->object->path, map->path, strlen(known->object->path))
			: !map->inode);
}

static void refresh_mappings(struct pts_process *process, int64_t time)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/maps", process->pid);
	PTS_AUTO(file) FILE *maps = fopen(path, "re");
	PTS_AUTO(memory) char *line = NULL;
	size_t room = 0;

	while (maps && getline(&line, &room, maps) > 0) {
		struct pts_map_event map = { .pid = process->pid, .time = time };
		char access[5];
		int path_at = 0;

		line[strcspn(line, "\n")] = '\0';
		sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
		       &map.start, &map.end, access, &map.file_offset, &map.inode, &path_at);
		map.path = line + path_at;
		if (path_at && access[2] == 'x' && !is_known(process, &map))
			pts_process_map(process, &map);
	}
}

void pts_procfs_refresh(struct pts_process *process, int64_t time)
{
	pts_procfs_refresh_threads(process, time);
	refresh_mappings(process, time);
}

uint64_t pts_procfs_code_bytes(pid_t pid)
{
	char line[512];
	uint64_t kib = 0;

	snprintf(line, sizeof(line), "/proc/%d/status", pid);
	PTS_AUTO(file) FILE *status = fopen(line, "re");

	while (status && fgets(line, sizeof(line), status))
		if (!strncmp(line, "VmExe:", strlen("VmExe:")) ||
		    !strncmp(line, "VmLib:", strlen("VmLib:")))
			kib += strtoull(strchr(line, ':') + 1, NULL, 10);
	return kib * 1024;
}

/* The last number of the NSpid line is the id in the innermost namespace. */
static pid_t own_tid_of(pid_t pid, pid_t tid)
{
	char path[64], line[512];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/status", pid, tid);
	PTS_AUTO(file) FILE *status = fopen(path, "re");

	while (status && fgets(line, sizeof(line), status))
		if (!strncmp(line, "NSpid:\t", strlen("NSpid:\t")))
			return atoi(strrchr(line, '\t'));
	return tid;
}

pid_t pts_procfs_translate_tid(const struct pts_process *process, pid_t own_tid)
{
	if (!process->own_pid || process->own_pid == process->pid)
		return own_tid;
	if (own_tid == process->own_pid)
		return process->pid;
	PTS_TABLE_EACH(struct pts_thread, thread, &process->threads)
		if (own_tid_of(process->pid, thread->tid) == own_tid)
			return thread->tid;
	return own_tid;
}

pid_t pts_procfs_own_pid(pid_t pid)
{
	return own_tid_of(pid, pid);
}

bool pts_procfs_status(pid_t pid, pid_t tid, struct pts_task_status *out)
{
	const int64_t tick_ns = PTS_NS_PER_S / sysconf(_SC_CLK_TCK);
	int64_t user, system, started;
	char text[1024];

	snprintf(text, sizeof(text), "/proc/%d/task/%d/stat", pid, tid);
	PTS_AUTO(file) FILE *in = fopen(text, "re");

	/* Not by line: the name may hold any byte. */
	text[in ? fread(text, 1, sizeof(text) - 1, in) : 0] = '\0';

	const char *name = strchr(text, '('), *rest = strrchr(text, ')');

	if (!name || !rest ||
	    sscanf(rest,
		   ") %c %d %*s %*s %*s %*s %*s %" SCNu64 " %*s %*s %*s %" SCNd64 " %" SCNd64
		   " %*s %*s %*s %*s %d %*s %" SCNd64 " %" SCNu64 " %*s %*s %*s %*s %" SCNu64,
		   &out->state, &out->parent, &out->minor_faults, &user, &system, &out->threads,
		   &started, &out->address_space_bytes, &out->stack_top) != 9)
		return false;
	snprintf(out->name, sizeof(out->name), "%.*s", (int)(rest - name - 1), name + 1);
	out->cpu_ns = (user + system) * tick_ns;
	out->started_ns = started * tick_ns;
	return true;
}

int64_t pts_procfs_cpu_clock(pid_t pid, pid_t tid)
{
	char line[128];

	pts_read_line(line, sizeof(line), "/proc/%d/task/%d/schedstat", pid, tid);
	return strtoll(line, NULL, 10);
}

int64_t pts_procfs_process_clock(pid_t pid)
{
	struct timespec used;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &used))
		return -1;
	return used.tv_sec * PTS_NS_PER_S + used.tv_nsec;
}

static bool is_in_other_namespace(pid_t pid, const char *kind)
{
	char own_path[64], path[64];
	struct stat own, other;

	snprintf(own_path, sizeof(own_path), "/proc/self/ns/%s", kind);
	snprintf(path, sizeof(path), "/proc/%d/ns/%s", pid, kind);
	return !stat(own_path, &own) && !stat(path, &other) && own.st_ino != other.st_ino;
}

bool pts_procfs_is_other_host(pid_t pid)
{
	return is_in_other_namespace(pid, "uts") && is_in_other_namespace(pid, "net");
}
