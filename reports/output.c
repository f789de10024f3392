#include "reports/output.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "recording/records.h"
#include "reports/table.h"

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* By name, whether or not the file exists: a new one would be read as part of the recording. */
static bool belongs_to(const char *path, const char *dir)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	const char *suffix = strrchr(name, '.') ?: "";
	struct stat parent, recording;

	if (strcmp(name, "profile.db") != 0 && strcmp(suffix, PTS_LOG_SUFFIX) != 0)
		return false;
	PTS_AUTO(memory) char *copy = strdup(path);

	return !copy || (!stat(dirname(copy), &parent) && !stat(dir, &recording) &&
			 is_same_file(&parent, &recording));
}

int pts_output_check(const char *path, const char *dir, struct pts_err *err)
{
	PTS_AUTO(memory) char *target = realpath(path, NULL);

	if (belongs_to(path, dir) || (target && belongs_to(target, dir)))
		return pts_fail(err, -EINVAL, "%s belongs to the recording; give -o another name",
				path);
	return 0;
}

static int fail_to_write(const char *path, struct pts_err *err)
{
	return pts_fail(err, errno == EINVAL ? -EIO : -errno,
			"cannot write %s: %m; give -o a file in a folder that you can write", path);
}

/* old is the file that the draft will replace, or NULL. */
static int open_draft(struct pts_output *output, const char *path, const struct stat *old,
		      struct pts_err *err)
{
	char *draft;

	if (old && access(path, W_OK))
		return fail_to_write(path, err);
	if (asprintf(&draft, "%s.%d.part", output->path, getpid()) < 0)
		return pts_fail_memory(err);
	output->stream = fopen(draft, "wxe");
	if (!output->stream) {
		int rc = fail_to_write(path, err);

		free(draft);
		return rc;
	}
	output->draft = draft;
	if (old && fchmod(fileno(output->stream), old->st_mode & ACCESSPERMS))
		return fail_to_write(path, err);
	return 0;
}

int pts_output_open(struct pts_output *output, const char *path, const char *dir,
		    struct pts_err *err)
{
	struct stat old, standard;

	if (!path) {
		output->stream = stdout;
		return 0;
	}
	bool exists = !stat(path, &old);

	/* A symbolic link stays, and what it points to is replaced. */
	output->path = realpath(path, NULL) ?: strdup(path);
	if (!output->path)
		return pts_fail_memory(err);
	if (pts_output_check(path, dir, err))
		return -EINVAL;
	if (exists && !fstat(STDOUT_FILENO, &standard) && is_same_file(&old, &standard))
		output->stream = stdout;
	else if (exists && !S_ISREG(old.st_mode))
		output->stream = fopen(path, "we");
	else
		return open_draft(output, path, exists ? &old : NULL, err);
	return output->stream ? 0 : fail_to_write(path, err);
}

int pts_output_commit(struct pts_output *output, struct pts_err *err)
{
	int rc = pts_stream_flush(output->stream, err);

	if (rc || output->stream == stdout)
		return rc;
	if (fclose(PTS_MOVE(output->stream)) ||
	    (output->draft && rename(output->draft, output->path)))
		return fail_to_write(output->path, err);
	free(PTS_MOVE(output->draft));
	return 0;
}

void pts_drop_output(struct pts_output *output)
{
	if (output->stream && output->stream != stdout)
		fclose(output->stream);
	if (output->draft)
		unlink(output->draft);
	free(output->draft);
	free(output->path);
}

int pts_output_width(FILE *stream)
{
	long width = strtol(getenv("COLUMNS") ?: "", NULL, 10);
	struct winsize size;

	if (width <= 0 && !ioctl(fileno(stream), TIOCGWINSZ, &size))
		width = size.ws_col;
	return width <= 0 ? 100 : (int)MIN(MAX(width, 40), 1000);
}
