/* What long work is under way, and how far it has come. Nothing is shown unless someone watches. */
#ifndef PTS_BASE_PROGRESS_H
#define PTS_BASE_PROGRESS_H

#include <stdint.h>

#include "base/cleanup.h"

struct pts_task {
	const char *name; /* "merging" */
	int64_t total;	  /* 0 if it is not known. */
	int64_t done, bytes_read;
	struct pts_task *outer;
};

/* Each is called by one thread at a time. */
struct pts_watcher {
	void (*advanced)(const struct pts_task *task);
	void (*ended)(void);
	void (*has_results)(void);
};

void pts_progress_watch(const struct pts_watcher *watcher);

/* Makes the rest of the scope a task. Tasks nest, on the main thread; the innermost one counts. */
#define PTS_TASK(name, total)                                                                      \
	PTS_AUTO(task) struct pts_task pts_task_ = { name, total };                                \
	pts_task_begin(&pts_task_)

void pts_task_begin(struct pts_task *task);
void pts_drop_task(struct pts_task *task);

/* Any thread may call these two, but not for each row. An amount of 0 is a sign of life. */
void pts_progress_add(int64_t amount);
void pts_progress_read(int64_t bytes);
/* Says that what was read so far may now be printed. */
void pts_progress_results(void);

#endif
