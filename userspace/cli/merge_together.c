#include "cli/merge_together.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>

#include "base/progress.h"
#include "cli/crew.h"
#include "cli/page_file.h"
#include "cli/progress_line.h"
#include "merge/clocks.h"
#include "merge/merge.h"
#include "merge/profile.h"

static int open_logs(const char *dir, sqlite3 *clocks, struct pts_model **model,
		     struct pts_err *err)
{
	PTS_TASK("opening the logs", 0);

	return pts_model_reload(dir, clocks, model, err);
}

static int follow(const char *dir, struct pts_packed_clocks *packed, struct pts_model **model,
		  struct pts_err *err)
{
	PTS_AUTO(connection) sqlite3 *clocks = NULL;

	if (access(dir, F_OK))
		return pts_fail(err, -errno,
				"cannot see %s: %m; put the recording where all nodes see it, or "
				"merge without a launcher",
				dir);
	return pts_clocks_unpack(packed, &clocks, err) ?: open_logs(dir, clocks, model, err);
}

/* Only the first process aligns the clocks, which reads from every log. */
static int load(struct pts_crew *crew, const char *dir, struct pts_model **model,
		struct pts_err *err)
{
	__attribute__((cleanup(pts_packed_clocks_release))) struct pts_packed_clocks packed = { 0 };
	int rc = 0;

	if (!crew->rank)
		rc = open_logs(dir, NULL, model, err) ?: pts_clocks_pack(*model, &packed, err);
	rc = pts_crew_spread(crew, rc, &packed.size, sizeof(packed.size), err);
	if (rc)
		return rc;
	packed.bytes = packed.bytes ?: sqlite3_malloc64(packed.size);
	rc = pts_crew_spread(crew, packed.bytes ? 0 : pts_fail_memory(err), packed.bytes,
			     packed.size, err);
	return rc ?: pts_crew_agree(crew, crew->rank ? follow(dir, &packed, model, err) : 0, err);
}

static int reduce_and_join(struct pts_crew *crew, const char *dir, struct pts_model *model,
			   struct pts_err *err)
{
	PTS_AUTO(merge) struct pts_merge *merge = NULL;
	struct pts_merge_ticket ticket = { 0 };
	int rc = pts_merge_open(dir, model, &merge, err);

	if (!rc && !crew->rank)
		rc = pts_merge_begin(merge, crew->size, &ticket, err);
	rc = pts_crew_spread(crew, rc, &ticket, sizeof(ticket), err);
	rc = rc ?: pts_crew_agree(crew, pts_merge_reduce(merge, &ticket, crew->rank, err), err);
	return rc || crew->rank ? rc : pts_page_file_renew(pts_merge_join(merge, err), dir);
}

/*
 * Without a crew, nobody knows who else has this recording. The lock only saves work: where it
 * fails, or holds for one node alone, several processes merge, and the last one's file stays.
 */
static int merge_unless_another_does(const char *dir, struct pts_err *err)
{
	PTS_AUTO(fd) int folder = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (flock(folder, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK && !flock(folder, LOCK_SH))
		return 0;
	return pts_page_file_merge(dir, err);
}

/* A script may give each process a recording of its own. */
static int merge_as_crew(struct pts_crew *crew, const char *dir, struct pts_err *err)
{
	PTS_AUTO(model) struct pts_model *model = NULL;
	char first_dir[PATH_MAX] = "";

	snprintf(first_dir, sizeof(first_dir), "%s", dir);

	int rc = pts_crew_spread(crew, 0, first_dir, sizeof(first_dir), err);

	if (rc)
		return rc;

	bool is_other = strncmp(dir, first_dir, sizeof(first_dir) - 1) != 0;

	if (pts_crew_agree(crew, is_other, err)) {
		err->text[0] = '\0';
		return is_other || !crew->rank ? merge_unless_another_does(dir, err) : 0;
	}
	return load(crew, dir, &model, err) ?: reduce_and_join(crew, dir, model, err);
}

int pts_merge_together(const char *dir, const struct pts_identity *identity, struct pts_err *err)
{
	__attribute__((cleanup(pts_crew_leave))) struct pts_crew crew = { 0 };
	struct pts_err why;

	if (identity->rank)
		pts_progress_watch(NULL);
	else if (pts_crew_has_terminal())
		pts_progress_line_enable();
	if (!pts_crew_join(&crew, identity, &why))
		return merge_as_crew(&crew, dir, err);
	if (!identity->rank)
		fprintf(stderr, "ptsample: merging in one process: %s\n", why.text);
	return merge_unless_another_does(dir, err);
}
