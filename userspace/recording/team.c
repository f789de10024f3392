#include "recording/team.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* A symbolic link, which is made at once with its text, even on NFS. It names the world. */
#define CLAIM ".job"
/* A file for each rank: empty while it runs, and then one byte, its exit status. */
#define SEATS ".ranks"
#define NAME_SIZE 32

static DIR *list(int folder, const char *name)
{
	int fd = openat(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? NULL : fdopendir(fd);
}

static bool is_empty(int folder)
{
	PTS_AUTO(listing) DIR *entries = list(folder, ".");

	for (struct dirent *entry; entries && (entry = readdir(entries));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			return false;
	return entries;
}

static void name_world(const struct pts_team *team, char name[NAME_SIZE])
{
	snprintf(name, NAME_SIZE, "%016" PRIx64 "-%d", team->world, team->size);
}

static bool is_ours(const struct pts_team *team, int folder)
{
	char wanted[NAME_SIZE], found[NAME_SIZE] = "";

	name_world(team, wanted);
	return readlinkat(folder, CLAIM, found, sizeof(found) - 1) > 0 && !strcmp(found, wanted);
}

static int open_seat(int folder, int rank, int flags)
{
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), SEATS "/%d", rank);
	return openat(folder, name, flags | O_CLOEXEC, 0666);
}

/* A seat that is taken shows an earlier recording by the same ranks. */
static int enter(struct pts_team *team, const char *name)
{
	char world[NAME_SIZE];

	if (mkdir(name, 0777) && errno != EEXIST)
		return -errno;
	PTS_AUTO(fd) int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0)
		return -errno;
	name_world(team, world);
	errno = EEXIST;
	team->leads = is_empty(folder) && !symlinkat(world, folder, CLAIM);
	if (!team->leads && errno != EEXIST)
		return -errno;
	if (!is_ours(team, folder))
		return -EEXIST;
	mkdirat(folder, SEATS, 0777);

	PTS_AUTO(fd) int seat = open_seat(folder, team->rank, O_WRONLY | O_CREAT | O_EXCL);

	if (seat < 0)
		return errno == ENOENT ? -EEXIST : -errno;
	if (!is_ours(team, folder))
		return -EEXIST;
	team->folder = pts_move_fd(&folder);
	return 0;
}

/* The parts of one job may run different programs, so the name has none. */
static int enter_numbered(struct pts_team *team, struct pts_folder *folder)
{
	for (int number = 1;; number++) {
		snprintf(folder->name, sizeof(folder->name), "ptsample-job-%d", number);
		int rc = enter(team, folder->name);
		bool is_anothers = (rc == -ENOTDIR || rc == -EACCES) && !access(folder->name, F_OK);

		if (rc != -EEXIST && !is_anothers)
			return rc;
	}
}

int pts_team_join(struct pts_team *team, struct pts_folder *folder, const char *name,
		  struct pts_err *err)
{
	*folder = (struct pts_folder){ 0 };
	team->folder = -1;
	snprintf(folder->name, sizeof(folder->name), "%s", name ?: "");

	int rc = name ? enter(team, name) : enter_numbered(team, folder);

	if (!rc && !realpath(folder->name, folder->path))
		rc = -errno;
	if (!rc && team->leads)
		rc = pts_folder_open_job_log(folder, err);
	/* If the name is wrong everywhere, rank 0 says so. Here, the agent takes a spare folder. */
	if (rc && rc != -EEXIST && team->rank) {
		team->leads = false;
		memcpy(folder->path, folder->name, sizeof(folder->path));
		return 0;
	}
	return rc ? pts_folder_refuse(err, rc, folder->name) : 0;
}

void pts_team_report(const struct pts_team *team, int exit_status)
{
	PTS_AUTO(fd) int seat = open_seat(team->folder, team->rank, O_WRONLY);

	if (seat >= 0)
		dprintf(seat, "%c", exit_status);
}

struct pts_team_state pts_team_survey(const struct pts_team *team)
{
	PTS_AUTO(listing) DIR *seats = list(team->folder, SEATS);
	struct pts_team_state state = { .absent = team->size };
	long lowest_failed = LONG_MAX;

	for (struct dirent *entry; seats && (entry = readdir(seats));) {
		long rank = strtol(entry->d_name, NULL, 10);
		unsigned char status;

		if (entry->d_name[0] == '.')
			continue;
		PTS_AUTO(fd) int seat = open_seat(team->folder, (int)rank, O_RDONLY);

		state.absent -= state.absent > 0;
		state.has_rank_0 |= !rank;
		if (seat < 0 || read(seat, &status, 1) != 1) {
			state.running++;
		} else if (status && rank != team->rank && rank < lowest_failed) {
			lowest_failed = rank;
			state.failure = status;
		}
	}
	return state;
}

void pts_team_dissolve(const struct pts_team *team)
{
	PTS_AUTO(listing) DIR *seats = list(team->folder, SEATS);

	unlinkat(team->folder, CLAIM, 0);
	for (struct dirent *entry; seats && (entry = readdir(seats));)
		unlinkat(dirfd(seats), entry->d_name, 0);
	unlinkat(team->folder, SEATS, AT_REMOVEDIR);
}

bool pts_team_is_dissolved(const struct pts_team *team)
{
	return !is_ours(team, team->folder);
}
