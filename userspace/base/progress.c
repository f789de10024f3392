#include "base/progress.h"

#include <stdbool.h>

static const struct pts_watcher *watching;
static struct pts_task *current;
static bool is_telling;

void pts_progress_watch(const struct pts_watcher *watcher)
{
	watching = watcher;
}

void pts_task_begin(struct pts_task *task)
{
	if (!watching)
		return;
	task->outer = current;
	current = task;
}

void pts_drop_task(struct pts_task *task)
{
	if (current != task)
		return;
	current = task->outer;
	watching->ended();
}

/* A thread that finds another telling the watcher goes on with its work. */
static void advance(int64_t amount, int64_t bytes)
{
	if (!current)
		return;

	const struct pts_task now = {
		current->name,
		current->total,
		__atomic_add_fetch(&current->done, amount, __ATOMIC_RELAXED),
		__atomic_add_fetch(&current->bytes_read, bytes, __ATOMIC_RELAXED),
	};

	if (__atomic_test_and_set(&is_telling, __ATOMIC_ACQUIRE))
		return;
	watching->advanced(&now);
	__atomic_clear(&is_telling, __ATOMIC_RELEASE);
}

void pts_progress_add(int64_t amount)
{
	advance(amount, 0);
}

void pts_progress_read(int64_t bytes)
{
	advance(0, bytes);
}

void pts_progress_results(void)
{
	if (!current || __atomic_test_and_set(&is_telling, __ATOMIC_ACQUIRE))
		return;
	watching->has_results();
	__atomic_clear(&is_telling, __ATOMIC_RELEASE);
}
