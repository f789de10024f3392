/* Asks SQL of a hand-written recording. A failure fails the test. */
#ifndef PTS_TESTS_PROFILE_CHECKS_H
#define PTS_TESTS_PROFILE_CHECKS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "fake_recording.h"
#include "merge/profile.h"

/* window may be NULL. */
struct pts_profile *open_profile(const struct fake_recording *recording,
				 const struct pts_window *window);
/* A profile of two ranks that SQL fills, and then its findings. changes ends with NULL. */
sqlite3 *analyse_tables(const char *job, const char *const *changes);

/* The rows as "a|b\nc|d", with NULL as "-" and reals, which are mostly seconds, times 1000. */
const char *rows_of(const struct pts_profile *profile, const char *sql);
const char *rows_in(sqlite3 *db, const char *sql);
#define assert_rows(profile, sql, expected) assert_string_equal(rows_of(profile, sql), expected)
#define assert_note(profile, pattern)                                                              \
	assert_rows(profile, "SELECT count(*) FROM notes WHERE text LIKE '%" pattern "%'", "1")

#endif
