#include "merge/store.h"

#include <sys/stat.h>

/* Raise it with any change to the schema or to how a figure is computed. */
#define SCHEMA_VERSION "6"
/* Above this, checking every page would cost more than the query that follows. */
#define MAX_CHECKED_SIZE "(64 << 20)"
#define URI_SIZE (3 * PATH_MAX + 64)
#define OPEN_FLAGS (SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX)
#define CANNOT_WRITE                                                                               \
	"cannot write %s/" PTS_PROFILE_FILE ": %m; copy the folder to where you can write"

static bool join(char path[PATH_MAX], const char *dir, const char *file)
{
	errno = ENAMETOOLONG;
	return snprintf(path, PATH_MAX, "%s/%s", dir, file) < PATH_MAX;
}

/* SQLite takes a lock around each allocation to count it, unless told before its first use. */
__attribute__((constructor)) static void stop_counting_memory(void)
{
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static const char *make_uri(char uri[URI_SIZE], const char *path, const char *options)
{
	char *end = stpcpy(uri, "file:");

	/* With every byte escaped, none can be taken for the URI's own syntax. */
	for (; *path; path++)
		end += sprintf(end, "%%%02x", (unsigned char)*path);
	stpcpy(end, options);
	return uri;
}

static sqlite3 *open_path(const char *path, const char *options, int flags)
{
	PTS_AUTO(connection) sqlite3 *db = NULL;
	char uri[URI_SIZE];

	if (sqlite3_open_v2(make_uri(uri, path, options), &db, flags | OPEN_FLAGS, NULL))
		return NULL;
	return PTS_MOVE(db);
}

sqlite3 *pts_store_open(const char *dir)
{
	char path[PATH_MAX];
	struct stat status;

	if (!join(path, dir, PTS_PROFILE_FILE) || stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	return open_path(path, "?immutable=1", SQLITE_OPEN_READONLY);
}

/* The first value of a query; -1 if it has none. */
static int64_t ask(sqlite3 *db, const char *sql)
{
	PTS_AUTO(prepared) sqlite3_stmt *query = pts_db_query(db, sql);

	return query && sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : -1;
}

static bool has_log(sqlite3_stmt *query, const char *file, const struct pts_log *log)
{
	sqlite3_reset(query);
	sqlite3_bind_text(query, 1, file, -1, SQLITE_STATIC);
	return sqlite3_step(query) == SQLITE_ROW &&
	       sqlite3_column_int64(query, 0) == pts_log_length(log);
}

bool pts_store_is_fresh(sqlite3 *db, const struct pts_model *model)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *length = pts_db_query(db, "SELECT length FROM _logs WHERE file = ?");

	if (!length ||
	    ask(db, "SELECT user_version = " SCHEMA_VERSION " FROM pragma_user_version") != 1 ||
	    ask(db, "SELECT count(*) FROM _logs") != (int64_t)model->nodes.count + 1 ||
	    !has_log(length, PTS_JOB_LOG, model->job_log))
		return false;
	PTS_EACH(node, &model->nodes)
		if (!has_log(length, node->file, node->log))
			return false;
	return ask(db, "SELECT page_count * page_size > " MAX_CHECKED_SIZE
		       " FROM pragma_page_count, pragma_page_size") == 1 ||
	       ask(db, "SELECT quick_check = 'ok' FROM pragma_quick_check") == 1;
}

static void stamp_log(struct pts_db *db, const char *file, const struct pts_log *log)
{
	PTS_DB_RUN(db, "INSERT OR IGNORE INTO _logs VALUES (?, ?)", pts_db_text(file),
		   pts_db_int(pts_log_length(log)));
}

void pts_store_stamp(struct pts_db *db, const struct pts_model *model)
{
	pts_db_script(db, "PRAGMA user_version = " SCHEMA_VERSION);
	stamp_log(db, PTS_JOB_LOG, model->job_log);
	PTS_EACH(node, &model->nodes)
		stamp_log(db, node->file, node->log);
}

int pts_store_open_scratch(sqlite3 **out, struct pts_err *err)
{
	PTS_AUTO(connection) sqlite3 *db = NULL;

	if (sqlite3_open_v2("", &db, SQLITE_OPEN_READWRITE | OPEN_FLAGS, NULL))
		return pts_fail_memory(err);
	*out = PTS_MOVE(db);
	return 0;
}

int pts_store_open_draft(const char *path, sqlite3 **out, struct pts_err *err)
{
	*out = open_path(path, "?nolock=1", SQLITE_OPEN_READWRITE);
	if (!*out)
		return pts_fail(err, -EIO,
				"SQLite cannot open %s; move the folder to a shorter path", path);
	return 0;
}

void pts_store_attach(struct pts_db *db, const char *path)
{
	char uri[URI_SIZE];

	PTS_DB_RUN(db, "ATTACH ? AS share", pts_db_text(make_uri(uri, path, "?immutable=1")));
}

int pts_draft_create(struct pts_draft *draft, const char *dir, size_t shares, struct pts_err *err)
{
	char path[PATH_MAX];
	struct stat job_log;

	if (!join(path, dir, PTS_JOB_LOG) || stat(path, &job_log))
		return pts_fail(err, -errno, CANNOT_WRITE, dir);
	/* Whoever may read the logs may read this. */
	int rc = pts_temporary_create(&draft->files, dir, shares,
				      (job_log.st_mode & DEFFILEMODE) | S_IRUSR | S_IWUSR);

	if (rc)
		return pts_fail(err, rc, CANNOT_WRITE, dir);
	return pts_store_open_draft(draft->files.stem, &draft->db, err);
}

int pts_draft_publish(struct pts_draft *draft, const char *dir, sqlite3 **out, struct pts_err *err)
{
	char path[PATH_MAX];

	sqlite3_close_v2(PTS_MOVE(draft->db));
	/* Opened before the rename, it is this file even if another merge ends at the same time. */
	PTS_AUTO(connection)
	sqlite3 *db = open_path(draft->files.stem, "?immutable=1", SQLITE_OPEN_READONLY);

	if (!db || !join(path, dir, PTS_PROFILE_FILE) || rename(draft->files.stem, path))
		return pts_fail(err, -errno, CANNOT_WRITE, dir);
	*out = PTS_MOVE(db);
	return 0;
}

void pts_draft_release(struct pts_draft *draft)
{
	sqlite3_close_v2(draft->db);
	pts_temporary_release(&draft->files);
}

/* The other pragmas that take an argument set something, query_only among them. */
static bool only_describes(const char *pragma)
{
	static const char *const names[] = { "table_info", "table_xinfo", "table_list",
					     "index_info", "index_xinfo", "index_list" };

	for (size_t i = 0; i < PTS_COUNT(names); i++)
		if (!strcasecmp(pragma, names[i]))
			return true;
	return false;
}

/* VACUUM INTO attaches its target, so it is refused too. */
static int authorize(void *context, int action, const char *subject, const char *argument,
		     const char *database, const char *trigger)
{
	(void)context, (void)database, (void)trigger;
	if (action == SQLITE_ATTACH ||
	    (action == SQLITE_PRAGMA && argument && !only_describes(subject)))
		return SQLITE_DENY;
	return SQLITE_OK;
}

int pts_store_seal(sqlite3 *db, struct pts_err *err)
{
	if (sqlite3_exec(db, "PRAGMA query_only = ON", NULL, NULL, NULL) ||
	    sqlite3_set_authorizer(db, authorize, NULL))
		return pts_fail_memory(err);
	return 0;
}
