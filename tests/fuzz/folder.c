#include "tests/fuzz/folder.h"

#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "cli/commands.h"

static char folder[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static void remove_folder(void)
{
	nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_path(const char *name)
{
	static char path[2 * PATH_MAX];

	if (!*folder) {
		snprintf(folder, sizeof(folder), "%s/ptsample-fuzz-XXXXXX",
			 getenv("TMPDIR") ?: "/dev/shm");
		if (!mkdtemp(folder))
			abort();
		atexit(remove_folder);
	}
	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return path;
}

struct fuzz_file fuzz_load(const char *path)
{
	PTS_AUTO(file) FILE *in = fopen(path, "re");
	struct stat status;

	if (!in || fstat(fileno(in), &status))
		abort();
	struct fuzz_file file = { malloc(status.st_size), status.st_size };

	if (fread(file.data, 1, file.size, in) != file.size)
		abort();
	return file;
}

void fuzz_store(const char *name, struct fuzz_file file)
{
	FILE *out = fopen(fuzz_path(name), "we");

	if (!out || fwrite(file.data, 1, file.size, out) != file.size || fclose(out))
		abort();
}

static char *pick(unsigned *choice, char *const *words, size_t count)
{
	char *word = words[*choice % count];

	*choice /= count;
	return word;
}

#define PICK(choice, ...)                                                                          \
	pick(choice, (char *[]){ __VA_ARGS__ }, sizeof((char *[]){ __VA_ARGS__ }) / sizeof(char *))

static void run(int (*command)(int, char **, struct pts_err *), char **words, int count)
{
	struct pts_err err = { "" };
	int status = command(count, words, &err);

	assert(!status || (*err.text && !strchr(err.text, '\n')));
}

void fuzz_read_folder(uint16_t choice)
{
	unsigned rest = choice;
	char *view = PICK(&rest, "summary", "flat", "callgraph", "source", "mpi", "matrix",
			  "timeline", "waits", "critical-path");
	char *sql = PICK(&rest, "SELECT * FROM messages", "SELECT * FROM calls",
			 "SELECT * FROM samples");
	char *format =
		PICK(&rest, "--format=text", "--format=text", "--format=csv", "--format=json");
	char *option = PICK(&rest, "--limit=0", "--limit=3", "--from=0.35", "--to=0.4", "--rank=1");
	char *report[] = { "report", folder, view, format, option, NULL };
	char *query[] = { "query", folder, sql, format, NULL };

	run(pts_command_report, report, PTS_COUNT(report) - 1);
	run(pts_command_query, query, PTS_COUNT(query) - 1);
}
