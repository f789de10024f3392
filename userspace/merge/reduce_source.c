/* Copies the text around hot lines and call sites, so that the recording can travel without it. */
#include <sys/stat.h>

#include "merge/reduce.h"

#define CONTEXT_LINES 2
#define MAX_FILE_SIZE (32 << 20)
#define MAX_LINE_SIZE 1000
#define NEWER_SOURCE "%s is newer than the program built from it: its lines may have moved."

#define MAX_LINES "20000"

/* Ranking sorts the lines of every rank, so it is done only if there are too many to take all. */
#define WANTED_LINES                                                                               \
	"WITH hit AS MATERIALIZED (SELECT DISTINCT file, line FROM lines LIMIT " MAX_LINES         \
	" + 1),"                                                                                   \
	" many AS (SELECT count(*) > " MAX_LINES " AS too_many FROM hit) "                         \
	"SELECT file, line FROM hit, many WHERE NOT too_many "                                     \
	"UNION SELECT * FROM (SELECT file, line FROM lines GROUP BY file, line "                   \
	"ORDER BY total(self_s) DESC LIMIT (SELECT too_many * " MAX_LINES " FROM many)) "          \
	"UNION SELECT * FROM (SELECT DISTINCT file, line FROM mpi_sites WHERE file IS NOT NULL) "  \
	"ORDER BY 1, 2"

/* One source file, read forwards as its lines are wanted. */
struct excerpt {
	struct pts_reduction *reduction;
	sqlite3_stmt *saved_line, *saved_note;
	char *path;
	int64_t next_wanted;
	bool was_opened, was_noted;
	FILE *file;
	bool is_newer;
	char text[MAX_LINE_SIZE + 1];
	int64_t lines_read;
};

static void close_file(struct excerpt *excerpt)
{
	pts_drop_file(&excerpt->file);
	free(excerpt->path);
	*excerpt = (struct excerpt){ excerpt->reduction, excerpt->saved_line, excerpt->saved_note };
}

/* When the newest object built from the file was modified; 0 if unknown. */
static int64_t build_time(const struct excerpt *excerpt)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *row = pts_db_query(excerpt->reduction->db.handle,
					 "SELECT max(time_ns) FROM _builds WHERE file = ?");

	if (!row || sqlite3_bind_text(row, 1, excerpt->path, -1, SQLITE_STATIC) ||
	    sqlite3_step(row) != SQLITE_ROW)
		return 0;
	return pts_max(sqlite3_column_int64(row, 0), 0);
}

/* Opening a device or a pipe can itself block, or have an effect. */
static void open_file(struct excerpt *excerpt)
{
	struct stat status;

	excerpt->was_opened = true;
	if (excerpt->path[0] != '/' || stat(excerpt->path, &status) || !S_ISREG(status.st_mode) ||
	    !status.st_size || status.st_size > MAX_FILE_SIZE)
		return;
	int64_t built = build_time(excerpt);

	excerpt->is_newer =
		built &&
		(__int128)status.st_mtim.tv_sec * PTS_NS_PER_S + status.st_mtim.tv_nsec > built;
	excerpt->file = fopen(excerpt->path, "re");
}

/* LF, CRLF and CR each end a line, as they do for the compiler that numbered them. */
static bool read_next_line(struct excerpt *excerpt)
{
	size_t size = 0;
	int c;

	while ((c = getc_unlocked(excerpt->file)) != EOF && c != '\n' && c != '\r')
		if (size < MAX_LINE_SIZE)
			excerpt->text[size++] = (char)c;
	excerpt->text[size] = '\0';
	if (c == '\r') {
		int next = getc_unlocked(excerpt->file);

		if (next != '\n')
			ungetc(next, excerpt->file);
	}
	return c != EOF || size;
}

static const char *read_line(struct excerpt *excerpt, int64_t line)
{
	if (!excerpt->was_opened)
		open_file(excerpt);
	if (!excerpt->file || excerpt->lines_read >= line)
		return NULL;
	for (; excerpt->lines_read < line; excerpt->lines_read++)
		if (!read_next_line(excerpt))
			return NULL;
	return excerpt->text;
}

/* Runs a query of the earlier profile, and yields the text that it finds, if any. */
static const char *ask_saved(sqlite3_stmt *query, const char *text, int64_t line)
{
	if (!query)
		return NULL;
	sqlite3_reset(query);
	sqlite3_bind_text(query, 1, text, -1, SQLITE_TRANSIENT);
	if (line)
		sqlite3_bind_int64(query, 2, line);
	return sqlite3_step(query) == SQLITE_ROW ? pts_db_column_text(query, 0) : NULL;
}

/* Text that was saved from a newer file keeps its warning. */
static int note_if_newer(struct excerpt *excerpt, bool is_saved, struct pts_err *err)
{
	struct pts_err note;

	if (excerpt->was_noted)
		return 0;
	pts_err_set(&note, NEWER_SOURCE, excerpt->path);
	excerpt->was_noted =
		is_saved ? ask_saved(excerpt->saved_note, note.text, 0) != NULL : excerpt->is_newer;
	return excerpt->was_noted ? pts_model_note(excerpt->reduction->model, err, "%s", note.text)
				  : 0;
}

static int copy_line(struct excerpt *excerpt, int64_t line, struct pts_err *err)
{
	const char *saved = ask_saved(excerpt->saved_line, excerpt->path, line);
	const char *text = saved ?: read_line(excerpt, line);

	if (!text)
		return 0;
	PTS_DB_RUN(&excerpt->reduction->db, "INSERT INTO source VALUES (?, ?, ?)",
		   pts_db_text(excerpt->path), pts_db_int(line), pts_db_text(text));
	return note_if_newer(excerpt, saved, err);
}

static int copy_around(struct excerpt *excerpt, const char *path, int64_t line, struct pts_err *err)
{
	int rc = 0;

	if (!excerpt->path || !path || strcmp(excerpt->path, path) != 0) {
		close_file(excerpt);
		excerpt->path = path ? strdup(path) : NULL;
		if (!excerpt->path)
			return pts_fail_memory(err);
		excerpt->next_wanted = 1;
	}
	excerpt->next_wanted = pts_max(excerpt->next_wanted, line - CONTEXT_LINES);
	while (!rc && excerpt->next_wanted <= line + CONTEXT_LINES)
		rc = copy_line(excerpt, excerpt->next_wanted++, err);
	return rc;
}

int pts_reduce_source(struct pts_reduction *reduction, struct pts_err *err)
{
	PTS_AUTO(prepared) sqlite3_stmt *wanted = pts_db_query(reduction->db.handle, WANTED_LINES);
	PTS_AUTO(prepared)
	sqlite3_stmt *saved_line = pts_db_query(
		reduction->saved, "SELECT text FROM source WHERE file = ? AND line = ?");
	PTS_AUTO(prepared)
	sqlite3_stmt *saved_note =
		pts_db_query(reduction->saved, "SELECT text FROM notes WHERE text = ?");
	struct excerpt excerpt = { reduction, saved_line, saved_note };
	int rc = wanted ? 0 : pts_fail_memory(err);

	while (!rc && sqlite3_step(wanted) == SQLITE_ROW)
		rc = copy_around(&excerpt, pts_db_column_text(wanted, 0),
				 sqlite3_column_int(wanted, 1), err);
	close_file(&excerpt);
	if (!reduction->db.failure)
		reduction->db.failure = sqlite3_reset(wanted);
	return rc;
}
