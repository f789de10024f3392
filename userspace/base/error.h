/* Errors as one line of text that gains context on its way up to main(). */
#ifndef PTS_BASE_ERROR_H
#define PTS_BASE_ERROR_H

#include <errno.h>

#define PTS_MUST_CHECK __attribute__((warn_unused_result))
#define PTS_PRINTF(text, first) __attribute__((format(printf, text, first)))

struct pts_err {
	char text[2048];
};

PTS_PRINTF(2, 3) void pts_err_set(struct pts_err *err, const char *format, ...);
PTS_PRINTF(2, 3) void pts_err_prefix(struct pts_err *err, const char *format, ...);

/* Starts a message and yields code, a negative errno. "%m" in the format is the text of code. */
#define pts_fail(err, code, ...)                                                                   \
	({                                                                                         \
		int pts_code_ = (code);                                                            \
		errno = -pts_code_;                                                                \
		pts_err_set(err, __VA_ARGS__);                                                     \
		pts_code_ < 0 ? pts_code_ : -EIO;                                                  \
	})

/* Puts "context: " before the message and yields code. */
#define pts_wrap(err, code, ...) (pts_err_prefix(err, __VA_ARGS__), (code))

#define pts_fail_memory(err) pts_fail(err, -ENOMEM, "out of memory; free some and try again")

#endif
