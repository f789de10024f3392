/* A merge in shares gives the tables of a merge in one piece, and leaves nothing behind. */
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "merge/database.h"
#include "merge/merge.h"
#include "profile_checks.h"
#include "recording/chunk.h"

#define RANKS 12
#define NODES 4
#define MAX_SHARES 20

static void write_rank(struct fake_recording *recording, uint32_t process, int rank, int calls)
{
	fake_rank(recording, process, 7, rank, RANKS, FAKE_MS(1), FAKE_MS(900));
	fake_site(recording, process, 1, "MPI_Send");
	FAKE_ROW(recording, COUNT, count, process, .time = FAKE_MS(800), .site = 1,
		 .calls = 2L * calls, .untraced = calls);
	FAKE_ROW(recording, PAIR, pair, process, .time = FAKE_MS(800), .peer = (rank + 1) % RANKS,
		 .messages = calls, .bytes = 8);
	for (int i = 0; i < calls; i++)
		FAKE_EVENT(recording, process, FAKE_TID(process), .time = FAKE_MS(2) + 1000L * i,
			   .duration_ns = 100, .site = 1);
	for (int i = 0; i <= rank; i++)
		FAKE_ROW(recording, SAMPLE, sample, process, .time = FAKE_MS(500 + i),
			 .tid = FAKE_TID(process), .weight_ns = FAKE_MS(1), .stack = 1 + i % 2);
}

/* Ranks go round the nodes. Each node ran a program of its own, and all are gone. */
static void write_recording(struct fake_recording *recording, int calls)
{
	static const char *const hosts[NODES] = { "a", "b", "c", "d" };
	static const char *const programs[NODES] = { "/gone/z", "/gone/y", "/gone/x", "/gone/w" };

	fake_job(recording, "auto");
	for (int node = 0; node < NODES; node++) {
		fake_node(recording, hosts[node], "ebpf", false);
		FAKE_ROW(recording, OBJECT, object, 0, .id = 1, .path = pts_text(programs[node]));
		FAKE_ROW(recording, FRAME, frame, 0, .id = 1, .object = 1, .address = 0x10);
		FAKE_ROW(recording, FRAME, frame, 0, .id = 2, .caller = 1, .object = 1,
			 .address = 0x20);
		for (int rank = node; rank < RANKS; rank += NODES)
			write_rank(recording, 1 + rank / NODES, rank, calls);
		if (node < NODES - 1)
			fake_tick(recording, FAKE_MS(1000), true);
	}
	fake_end(recording, FAKE_MS(1000));
}

static void dump_table(FILE *out, sqlite3 *db, const char *table)
{
	char sql[128];

	snprintf(sql, sizeof(sql), "SELECT * FROM %s", table);
	PTS_AUTO(prepared) sqlite3_stmt *row = pts_db_query(db, sql);

	assert_non_null(row);
	while (sqlite3_step(row) == SQLITE_ROW) {
		fprintf(out, "\n%s", table);
		for (int i = 0; i < sqlite3_column_count(row); i++)
			fprintf(out, "|%s", pts_db_column_text(row, i) ?: "-");
	}
}

/* Every row of every table, in order. The caller frees it. */
static char *dump(const struct fake_recording *recording)
{
	PTS_AUTO(connection) sqlite3 *db = NULL;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_int_equal(sqlite3_open(fake_path(recording, "profile.db"), &db), SQLITE_OK);
	PTS_AUTO(prepared)
	sqlite3_stmt *table =
		pts_db_query(db, "SELECT name FROM sqlite_schema WHERE type = 'table'");

	while (sqlite3_step(table) == SQLITE_ROW)
		dump_table(out, db, pts_db_column_text(table, 0));
	assert_int_equal(fclose(out), 0);
	return text;
}

static size_t temporary_files(const struct fake_recording *recording)
{
	glob_t found = { 0 };

	glob(fake_path(recording, ".profile*"), 0, NULL, &found);

	size_t count = found.gl_pathc;

	globfree(&found);
	return count;
}

/* What one process of a shared merge has. */
struct member {
	struct pts_model *model;
	struct pts_merge *merge;
};

static struct member enter(const struct fake_recording *recording)
{
	struct member member;
	struct pts_err err;

	assert_int_equal(pts_model_load(recording->dir, &member.model, &err), 0);
	assert_int_equal(pts_merge_open(recording->dir, member.model, &member.merge, &err), 0);
	return member;
}

static void leave(struct member *member)
{
	pts_merge_free(member->merge);
	pts_model_free(member->model);
}
#define MEMBER __attribute__((cleanup(leave))) struct member

static void merge_in_shares(const struct fake_recording *recording, size_t shares)
{
	struct pts_merge_ticket ticket;
	struct pts_err err;

	unlink(fake_path(recording, "profile.db"));
	MEMBER first = enter(recording);

	assert_int_equal(pts_merge_begin(first.merge, shares, &ticket, &err), 0);
	for (size_t share = shares - 1; share; share--) {
		MEMBER other = enter(recording);

		assert_int_equal(pts_merge_reduce(other.merge, &ticket, share, &err), 0);
	}
	assert_int_equal(pts_merge_reduce(first.merge, &ticket, 0, &err), 0);
	assert_int_equal(pts_merge_join(first.merge, &err), 0);
}

static void assert_shares_agree(const struct fake_recording *recording)
{
	static const size_t shares[] = { 2, 3, 7, MAX_SHARES };

	merge_in_shares(recording, 1);
	PTS_AUTO(memory) char *whole = dump(recording);

	for (size_t i = 0; i < PTS_COUNT(shares); i++) {
		merge_in_shares(recording, shares[i]);
		PTS_AUTO(memory) char *joined = dump(recording);

		assert_string_equal(joined, whole);
		assert_int_equal(temporary_files(recording), 0);
	}
}

static void any_number_of_shares_gives_the_same_tables(void **state)
{
	write_recording(*state, 10);
	assert_shares_agree(*state);
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, "SELECT count(*), sum(samples) FROM ranks", "12|78");
	assert_rows(profile, "SELECT sum(calls) FROM mpi_calls", "240");
	assert_rows(profile, "SELECT traced_fraction, complete FROM run", "500|1");
	assert_rows(profile, "SELECT group_concat(host) FROM nodes", "a,b,c,d");
	assert_note(profile, "Code in w has addresses");
}

static void damage_in_any_share_is_noted(void **state)
{
	struct fake_recording *recording = *state;

	write_recording(recording, 10);
	PTS_AUTO(fd) int fd = open(fake_path(recording, "node-d.ptlog"), O_RDWR | O_CLOEXEC);
	char log[8192];
	ssize_t size = read(fd, log, sizeof(log));
	const char events[] = { 'P', 'T', 'S', 'c', PTS_FORMAT_VERSION, 0, PTS_KIND_EVENT, 0 };
	const char *chunk = memmem(log, size, events, sizeof(events));

	assert_non_null(chunk);
	assert_int_equal(pwrite(fd, "xx", 2, chunk - log + 60), 2);
	assert_shares_agree(recording);
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(recording, NULL);

	assert_note(profile, "node-d.ptlog has 1 torn or damaged chunk");
	assert_rows(profile, "SELECT complete FROM run", "0");
}

static void threads_give_the_same_tables(void **state)
{
	struct fake_recording *recording = *state;
	struct pts_err err;
	cpu_set_t cpus;

	if (!sched_getaffinity(0, sizeof(cpus), &cpus) && CPU_COUNT(&cpus) == 1)
		skip();
	write_recording(recording, 25000); /* Enough to pay for a second share. */
	assert_int_equal(pts_profile_merge(recording->dir, NULL, &err), 0);
	PTS_AUTO(memory) char *joined = dump(recording);

	merge_in_shares(recording, 1);
	PTS_AUTO(memory) char *whole = dump(recording);

	assert_string_equal(joined, whole);
}

static void a_signal_removes_the_temporary_files(void **state)
{
	struct pts_merge_ticket ticket;
	struct pts_err err;
	int status;

	write_recording(*state, 1);
	MEMBER first = enter(*state);

	if (!fork()) {
		if (!pts_merge_begin(first.merge, MAX_SHARES, &ticket, &err) &&
		    temporary_files(*state) == MAX_SHARES)
			raise(SIGTERM);
		_exit(1);
	}
	assert_true(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
	assert_int_equal(temporary_files(*state), 0);
}

static void a_process_that_sees_other_logs_fails(void **state)
{
	struct pts_merge_ticket ticket;
	struct pts_err err;

	write_recording(*state, 1);
	struct member first = enter(*state);

	assert_int_equal(pts_merge_begin(first.merge, 2, &ticket, &err), 0);
	assert_int_equal(unlink(fake_path(*state, "node-d.ptlog")), 0);
	MEMBER other = enter(*state);

	assert_int_equal(pts_merge_reduce(other.merge, &ticket, 1, &err), -EAGAIN);
	leave(&first);
	assert_int_equal(temporary_files(*state), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(any_number_of_shares_gives_the_same_tables),
		FAKE_TEST(damage_in_any_share_is_noted),
		FAKE_TEST(threads_give_the_same_tables),
		FAKE_TEST(a_signal_removes_the_temporary_files),
		FAKE_TEST(a_process_that_sees_other_logs_fails),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
