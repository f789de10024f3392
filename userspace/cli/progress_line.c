#include "cli/progress_line.h"

#include <inttypes.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/progress.h"

#define DELAY_NS PTS_NS_PER_S
#define INTERVAL_NS (200 * PTS_NS_PER_MS)
#define MAX_WIDTH 80

static struct {
	int64_t start_ns, due_ns; /* start_ns is 0 until work begins. */
	int width;		  /* Of what the terminal shows. */
	bool shares_screen;	  /* With stdout, which through a pipe may get there too. */
} line;

/* A line that wraps could not be rewritten. */
static int room(void)
{
	struct winsize size;

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || !size.ws_col)
		return MAX_WIDTH - 1;
	return MIN(size.ws_col, MAX_WIDTH) - 1;
}

/* In the background it would write over the prompt, or be stopped for writing. */
static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

/* Spaces erase on every kind of terminal. */
static void draw(const char *text, int width)
{
	if (!is_in_background())
		fprintf(stderr, "\r%-*.*s\r", line.width, width, text);
	line.width = width;
}

static void erase(void)
{
	if (!line.width)
		return;
	draw("", 0);
	line.due_ns = 0;
}

static void show(const struct pts_task *task)
{
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);
	char amount[32] = "", text[MAX_WIDTH];

	line.start_ns = line.start_ns ?: now;
	if (now - line.start_ns < DELAY_NS || now < line.due_ns)
		return;
	line.due_ns = now + INTERVAL_NS;
	if (task->total)
		snprintf(amount, sizeof(amount), ", %" PRId64 "%%",
			 100 * MIN(task->done, task->total) / task->total);
	else if (task->bytes_read >> 20)
		snprintf(amount, sizeof(amount), ", %" PRId64 " MiB read", task->bytes_read >> 20);

	int width = snprintf(text, sizeof(text), "ptsample: %s%s (%" PRId64 " s)", task->name,
			     amount, (now - line.start_ns) / PTS_NS_PER_S);

	draw(text, MIN(width, room()));
}

/* Results that flow are progress enough. */
static void make_way(void)
{
	if (!line.shares_screen)
		return;
	erase();
	line.due_ns = pts_clock_ns(CLOCK_MONOTONIC) + DELAY_NS;
}

void pts_progress_line_enable(void)
{
	static const struct pts_watcher watcher = { show, erase, make_way };
	struct stat out;

	line.shares_screen = isatty(STDOUT_FILENO) || fstat(STDOUT_FILENO, &out) ||
			     S_ISFIFO(out.st_mode) || S_ISSOCK(out.st_mode);
	pts_progress_watch(&watcher);
}
