/* Stacks, names and the life of profile.db. The profiled program is this test, through a link. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/utf8.h"
#include "profile_checks.h"

#define NODE_LOG "node-alpha.ptlog"
#define STACKS "SELECT stack, self_s FROM stacks ORDER BY 1"

enum object {
	NO_FILE,
	SOLVER,
	SHIM,
	LAUNCHER
};

static volatile int sink;

/* clang-format off */
enum { OUTER_LINE = __LINE__ + 1 };
static void outer(void) { sink = 1; }
static void inner(void) { sink = 2; }
/* clang-format on */

static int64_t as_linked(void (*function)(void))
{
	Dl_info self;

	assert_true(dladdr(function, &self));
	return (char *)function - (char *)self.dli_fbase;
}

static void begin(struct fake_recording *recording)
{
	char self[PATH_MAX];
	struct stat status;

	assert_non_null(realpath("/proc/self/exe", self));
	assert_int_equal(stat(self, &status), 0);
	assert_int_equal(symlink(self, fake_path(recording, "solver")), 0);
	fake_begin(recording);
	fake_rank(recording, 1, 1, 0, 1, 0, FAKE_MS(100));
	FAKE_ROW(recording, OBJECT, object, 0, .id = SOLVER, .size = status.st_size,
		 .mtime_ns = status.st_mtim.tv_sec * PTS_NS_PER_S + status.st_mtim.tv_nsec,
		 .path = pts_text(fake_path(recording, "solver")));
	FAKE_ROW(recording, OBJECT, object, 0, .id = SHIM,
		 .path = pts_text("/absent/libptsample-mpich.so"));
	FAKE_ROW(recording, OBJECT, object, 0, .id = LAUNCHER, .path = pts_text("/absent/mpirun"));
}

static void frame(struct fake_recording *recording, int id, int caller, void (*function)(void),
		  int flags)
{
	FAKE_ROW(recording, FRAME, frame, 0, 0, id, caller, function ? SOLVER : NO_FILE,
		 function ? as_linked(function) : 0, flags);
}

static void sample(struct fake_recording *recording, int stack, int weight_ms)
{
	FAKE_ROW(recording, SAMPLE, sample, 1, FAKE_MS(50), FAKE_TID(1), FAKE_MS(weight_ms), stack);
}

static void record_two_functions(struct fake_recording *recording)
{
	begin(recording);
	frame(recording, 1, 0, outer, 0);
	frame(recording, 2, 1, inner, 0);
	sample(recording, 2, 1);
	fake_tick(recording, FAKE_MS(60), false);
}

static void assert_stacks(const struct fake_recording *recording, const char *expected)
{
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(recording, NULL);

	assert_rows(profile, STACKS, expected);
}

static void recursion_counts_once(void **state)
{
	record_two_functions(*state);
	frame(*state, 3, 2, inner, 0);
	frame(*state, 4, 3, inner, PTS_FRAME_GUESSED);
	frame(*state, 5, 4, outer, 0);
	sample(*state, 4, 2);
	sample(*state, 5, 4);
	fake_end(*state, FAKE_MS(100));

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, "SELECT function, object, self_s, total_s FROM functions ORDER BY 1",
		    "inner|solver|3|7\nouter|solver|4|7");
	assert_rows(profile, "SELECT caller, callee, total_s, self_s FROM arcs ORDER BY 1, 2",
		    "inner|inner|6|2\ninner|outer|4|4\nouter|inner|7|3");
	assert_rows(profile, "SELECT samples, complete_stacks, guessed_stacks FROM ranks", "3|3|2");
	assert_rows(profile, "SELECT complete, (SELECT count(*) FROM notes) FROM run", "1|0");
}

static void an_mpi_call_is_the_leaf_at_its_call_site(void **state)
{
	char expected[128];

	begin(*state);
	frame(*state, 1, 0, outer, 0);
	FAKE_ROW(*state, SITE, site, 1, 0, 1, SOLVER, as_linked(outer), pts_text("MPI_Recv"));
	FAKE_ROW(*state, KERNEL_SYMBOL, kernel_symbol, 0, .id = 1, .name = pts_text("entry"));
	FAKE_ROW(*state, FRAME, frame, 0, .id = 2, .address = 1, .flags = PTS_FRAME_KERNEL);
	FAKE_ROW(*state, FRAME, frame, 0, .id = 3, .caller = 2, .flags = PTS_FRAME_KERNEL);
	FAKE_ROW(*state, SAMPLE, sample, 1, FAKE_MS(5), FAKE_TID(1), FAKE_MS(3), .stack = 1,
		 .kernel_stack = 3, .site = 1, .cpu = 2);
	fake_end(*state, FAKE_MS(100));

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, "SELECT function, object, self_s, is_mpi FROM functions ORDER BY 1",
		    "MPI_Recv|libmpi.so.1|3|1\nouter|solver|0|0");
	assert_rows(profile, "SELECT function, stack, self_s FROM kernel_stacks",
		    "MPI_Recv|entry;[unknown]|3");
	snprintf(expected, sizeof(expected), "MPI_Recv|%d|outer (test_merge_stacks.c:%d)",
		 OUTER_LINE, OUTER_LINE);
	assert_rows(profile,
		    "SELECT function, line, site FROM lines JOIN mpi_sites "
		    "USING (rank, function, file, line) JOIN samples USING (rank, site)",
		    expected);
	assert_rows(profile, "SELECT text FROM source JOIN lines USING (file, line)",
		    "static void outer(void) { sink = 1; }");
	assert_rows(profile, "SELECT count(*) FROM source", "5");
	assert_rows(profile,
		    "SELECT thread, time_s, stack, state, cpu, kernel_stack FROM samples "
		    "WHERE rank = 0",
		    "0|5|outer;MPI_Recv|mpi|2|entry;[unknown]");
	assert_rows(profile, "SELECT count(*) FROM samples WHERE rank = 1", "0");
}

static void what_has_no_name_says_what_it_is(void **state)
{
	record_two_functions(*state);
	frame(*state, 3, 0, inner, PTS_FRAME_CUT);
	frame(*state, 4, 1, NULL, 0);
	frame(*state, 5, 2, NULL, 0);
	FAKE_ROW(*state, FRAME, frame, 0, .id = 6, .caller = 1, .object = SHIM, .address = 1);
	FAKE_ROW(*state, FRAME, frame, 0, .id = 7, .caller = 6, .object = SHIM, .address = 2);
	frame(*state, 8, 8, outer, 0);
	FAKE_ROW(*state, FRAME, frame, 0, .id = 9, .object = LAUNCHER);
	for (int stack = 3; stack <= 8; stack++)
		sample(*state, stack, stack);
	sample(*state, 0, 9);
	fake_end(*state, FAKE_MS(100));

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_rows(profile, "SELECT stack, self_s, whole FROM stacks ORDER BY 1",
		    "[cut stack];inner|3|0\n[cut stack];outer|8|0\n[system]|9|1\n"
		    "outer;[ptsample]|13|1\nouter;[unknown]|4|1\nouter;inner|1|1\n"
		    "outer;inner;[unknown]|5|1");
	assert_rows(profile, "SELECT function, named_caller FROM functions WHERE named_caller > ''",
		    "[unknown]|inner");
	assert_rows(profile, "SELECT count(*) FROM notes", "0");
}

static void names_outlive_the_binary_in_rebuilds_and_windows(void **state)
{
	record_two_functions(*state);
	assert_stacks(*state, "outer;inner|1");
	assert_int_equal(unlink(fake_path(*state, "solver")), 0);
	sample(*state, 1, 2);
	fake_end(*state, FAKE_MS(100));
	assert_stacks(*state, "outer|2\nouter;inner|1");

	PTS_AUTO(profile)
	struct pts_profile *profile = open_profile(*state, &(struct pts_window){ 0, 1 });

	assert_rows(profile, "SELECT stack FROM samples", "outer;inner\nouter");
	assert_rows(profile, "SELECT count(*) FROM source", "6");
	assert_rows(profile, "SELECT count(*) FROM notes", "0");
}

static void a_missing_binary_is_noted_and_named_once_it_is_back(void **state)
{
	PTS_AUTO(memory) char *away = strdup(fake_path(*state, "away"));
	const struct fake_recording *recording = *state;
	struct pts_err err;

	record_two_functions(*state);
	assert_int_equal(rename(fake_path(*state, "solver"), away), 0);

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_note(profile, "Code in solver has addresses for names");
	assert_int_equal(rename(away, fake_path(*state, "solver")), 0);
	assert_rows(profile, "SELECT stack LIKE 'solver+0x%;solver+0x%' FROM samples", "1");
	assert_int_equal(pts_profile_merge(recording->dir, NULL, &err), 0);
	assert_stacks(*state, "outer;inner|1");
}

static struct stat status_of(const struct fake_recording *recording, const char *file)
{
	struct stat status;

	assert_int_equal(stat(fake_path(recording, file), &status), 0);
	return status;
}

static void scribble(const struct fake_recording *recording, const char *file, off_t offset)
{
	PTS_AUTO(fd) int fd = open(fake_path(recording, file), O_WRONLY);

	assert_int_equal(pwrite(fd, "????", 4, offset), 4);
}

static void a_fresh_profile_is_kept_and_a_corrupt_one_rebuilt(void **state)
{
	record_two_functions(*state);
	assert_stacks(*state, "outer;inner|1");

	ino_t first = status_of(*state, "profile.db").st_ino;

	assert_stacks(*state, "outer;inner|1");
	assert_int_equal(status_of(*state, "profile.db").st_ino, first);
	/* The file's header, the schema's version and the page of the table "run". */
	for (const off_t *offset = (off_t[]){ 0, 60, 4096, -1 }; *offset >= 0; offset++) {
		ino_t before = status_of(*state, "profile.db").st_ino;

		scribble(*state, "profile.db", *offset);
		assert_stacks(*state, "outer;inner|1");
		assert_int_not_equal(status_of(*state, "profile.db").st_ino, before);
	}
}

static void a_profile_that_cannot_be_written_is_still_read(void **state)
{
	const struct fake_recording *recording = *state;
	struct pts_err err;

	record_two_functions(*state);
	assert_int_equal(mkdir(fake_path(*state, "profile.db"), 0700), 0);
	assert_stacks(*state, "outer;inner|1");
	assert_true(pts_profile_merge(recording->dir, NULL, &err) < 0);
	assert_non_null(strstr(err.text, "cannot write"));
}

static void damage_inside_a_chunk_is_noted(void **state)
{
	record_two_functions(*state);

	off_t end_of_first_tick = status_of(*state, NODE_LOG).st_size;

	fake_end(*state, FAKE_MS(100));
	scribble(*state, NODE_LOG, end_of_first_tick - 4);

	PTS_AUTO(profile) struct pts_profile *profile = open_profile(*state, NULL);

	assert_note(profile, NODE_LOG " has 1 torn or damaged chunk,");
	assert_rows(profile, "SELECT complete FROM run", "0");
	assert_rows(profile, STACKS, "outer;inner|1");
}

static void sql_cannot_write(void **state)
{
	record_two_functions(*state);

	PTS_AUTO(profile)
	struct pts_profile *profile = open_profile(*state, &(struct pts_window){ 0, 1 });

	assert_rows(profile, "PRAGMA query_only = OFF", "error: not authorized");
	assert_rows(profile, "ATTACH ':memory:' AS other", "error: not authorized");
	assert_rows(profile, "DELETE FROM ranks", "error: attempt to write a readonly database");
	assert_rows(profile, "SELECT count(*) FROM pragma_table_info('samples')", "9");
}

static void only_utf8_is_kept(void **state)
{
	PTS_AUTO(memory)
	char *text = pts_utf8_mend("\xc3\xa9 \xf0\x9f\x98\x80 \xe9 \xe2\x82",
				   strlen("\xc3\xa9 \xf0\x9f\x98\x80 \xe9 \xe2\x82"));

	(void)state;
	assert_string_equal(text, "\u00e9 \U0001f600 \ufffd \ufffd\ufffd");
	assert_true(pts_utf8_is_valid(text, strlen(text)));
	assert_false(pts_utf8_is_valid("\xc0\xaf", strlen("\xc0\xaf")));
	assert_false(pts_utf8_is_valid("\xed\xa0\x80", strlen("\xed\xa0\x80")));
	assert_false(pts_utf8_is_valid("\xf4\x90\x80\x80", strlen("\xf4\x90\x80\x80")));
}

/* An agent that has forgotten its frames logs them again, under new ids. */
static void frames_logged_again_and_again_make_one_stack(void **state)
{
	struct fake_recording *recording = *state;
	const int64_t rounds = 300000;

	fake_begin(recording);
	fake_rank(recording, 1, 1, 0, 1, 0, FAKE_MS(900));
	FAKE_ROW(recording, FRAME, frame, 0, .id = 1);
	for (int64_t i = 1; i <= rounds; i++) {
		FAKE_ROW(recording, FRAME, frame, 0, .id = 2 * i, .caller = 1);
		FAKE_ROW(recording, FRAME, frame, 0, .id = 2 * i + 1, .caller = 2 * i);
		FAKE_ROW(recording, SAMPLE, sample, 1, .time = 1000 * i, .tid = FAKE_TID(1),
			 .weight_ns = 1000, .stack = 2 * i + 1);
	}
	fake_end(recording, FAKE_MS(1000));
	PTS_AUTO(profile) struct pts_profile *profile = open_profile(recording, NULL);

	assert_rows(profile, "SELECT stack, self_s, samples, whole FROM stacks",
		    "[unknown];[unknown];[unknown]|300|300000|1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_TEST(frames_logged_again_and_again_make_one_stack),
		FAKE_TEST(recursion_counts_once),
		FAKE_TEST(an_mpi_call_is_the_leaf_at_its_call_site),
		FAKE_TEST(what_has_no_name_says_what_it_is),
		FAKE_TEST(names_outlive_the_binary_in_rebuilds_and_windows),
		FAKE_TEST(a_missing_binary_is_noted_and_named_once_it_is_back),
		FAKE_TEST(a_fresh_profile_is_kept_and_a_corrupt_one_rebuilt),
		FAKE_TEST(a_profile_that_cannot_be_written_is_still_read),
		FAKE_TEST(damage_inside_a_chunk_is_noted),
		FAKE_TEST(sql_cannot_write),
		cmocka_unit_test(only_utf8_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
