#include "tests/fuzz/folder.h"

#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/examine.h"
#include "base/cleanup.h"
#include "cli/commands.h"
#include "merge/site_labels.h"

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

static int check_slice(void *state, const struct pts_slice *slice, struct pts_err *err)
{
	(void)state;
	(void)err;
	assert(slice->weight >= 1);
	PTS_EACH(lane, &slice->lanes)
		PTS_EACH(step, &lane->steps)
			assert(pts_step_lead(lane, step).from <= step->enter &&
			       step->enter <= step->exit);
	return 0;
}

/* The fixture is too short for the merge to cut it into slices, or to leave any of it out. */
static void examine_in_pieces(uint16_t choice)
{
	PTS_AUTO(profile) struct pts_profile *profile = NULL;
	struct pts_err err;

	if (pts_profile_open(folder, NULL, &profile, &err))
		return;

	struct pts_model *model = pts_profile_model(profile);
	struct pts_namer *namer = pts_namer_create(model);
	const struct pts_examination examination = {
		model,
		namer,
		pts_stacks_create(namer),
		pts_profile_db(profile),
		{ 0, PTS_TIME_LIMIT },
		1 + choice % 7,
		1 + choice % 61,
	};

	if (!pts_label_sites(model, namer, &err) &&
	    pts_examine(&examination, check_slice, NULL, &err))
		assert(*err.text);
	pts_stacks_free(examination.stacks);
	pts_namer_free(namer);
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
	examine_in_pieces(choice);
}
