#include "analysis/difference.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"

/* Sites are aligned in pieces of so many, which bounds the work for a generated function. */
#define PIECE 256

struct comparison {
	const struct pts_digest *before, *after;
	struct pts_changes *changes;
	int (*scores)[PIECE + 1];
};

struct stretch {
	const struct pts_item *items;
	size_t count;
};

static struct pts_shift shift_of(struct pts_estimate before, struct pts_estimate after, int among)
{
	const double seconds = after.seconds - before.seconds;
	const double error = pts_sampling_error(before.variance + after.variance, among);

	return (struct pts_shift){ seconds, error, fabs(seconds) <= error };
}

static bool add_change(const struct comparison *runs, const struct pts_item *before,
		       const struct pts_item *after)
{
	struct pts_change *change = PTS_PUSH(&runs->changes->list);

	if (!change)
		return false;
	change->before = before ? *before : pts_item_absent(runs->before, after);
	change->after = after ? *after : pts_item_absent(runs->after, before);
	change->mean = shift_of(change->before.mean, change->after.mean, 1);
	change->most = shift_of(change->before.most, change->after.most,
				MAX(runs->before->ranks, runs->after->ranks));
	return true;
}

/* Equal calls and bytes together outweigh an equal line, which another call may have moved to. */
static int likeness(const struct pts_item *a, const struct pts_item *b)
{
	return 6 + 5 * (a->site && b->site && !strcmp(a->site, b->site)) +
	       4 * (a->calls == b->calls) + 2 * (a->bytes == b->bytes);
}

/* Pairs the items so that they keep their order and are as alike as can be. */
static bool align(const struct comparison *runs, struct stretch a, struct stretch b)
{
	int(*best)[PIECE + 1] = runs->scores; /* For what is left from there on. */
	bool has_memory = true;

	for (size_t i = a.count + 1; i-- > 0;)
		for (size_t j = b.count + 1; j-- > 0;)
			best[i][j] = i == a.count || j == b.count
					     ? 0
					     : MAX(MAX(best[i + 1][j], best[i][j + 1]),
						   best[i + 1][j + 1] +
							   likeness(&a.items[i], &b.items[j]));
	for (size_t i = 0, j = 0; has_memory && (i < a.count || j < b.count);) {
		if (i < a.count && j < b.count &&
		    best[i][j] == best[i + 1][j + 1] + likeness(&a.items[i], &b.items[j]))
			has_memory = add_change(runs, &a.items[i++], &b.items[j++]);
		else if (i < a.count && best[i][j] == best[i + 1][j])
			has_memory = add_change(runs, &a.items[i++], NULL);
		else
			has_memory = add_change(runs, NULL, &b.items[j++]);
	}
	return has_memory;
}

static struct stretch take_like(struct stretch *rest, const struct pts_item *like)
{
	struct stretch taken = { rest->items };

	for (; rest->count && taken.count < PIECE && !pts_item_order(rest->items, like);
	     rest->count--, rest->items++)
		taken.count++;
	return taken;
}

double pts_change_size(const struct pts_change *change)
{
	/* The slowest rank shows work that has only moved between ranks. */
	const bool has_moved = !pts_change_item(change)->site && !change->most.is_within_error;

	return fmax(fmax(fabs(change->mean.seconds), has_moved ? fabs(change->most.seconds) : 0),
		    0);
}

static int largest_first(const void *left, const void *right)
{
	const struct pts_item *a = pts_change_item(left), *b = pts_change_item(right);
	const double more = pts_change_size(right) - pts_change_size(left);

	if (!a->site == !b->site && more)
		return more > 0 ? 1 : -1;
	return pts_item_order(a, b) ?: strcmp(a->site ?: "", b->site ?: "");
}

int pts_changes_find(const struct pts_digest *before, const struct pts_digest *after,
		     struct pts_changes *changes, struct pts_err *err)
{
	PTS_AUTO(memory) void *scores = calloc(PIECE + 1, sizeof(int[PIECE + 1]));
	const struct comparison runs = { before, after, changes, scores };
	struct stretch a = { before->items.items, before->items.count };
	struct stretch b = { after->items.items, after->items.count };

	if (!scores)
		return pts_fail_memory(err);
	while (a.count || b.count) {
		const bool is_a_first =
			!b.count || (a.count && pts_item_order(a.items, b.items) < 0);
		const struct pts_item *next = is_a_first ? a.items : b.items;

		if (!align(&runs, take_like(&a, next), take_like(&b, next)))
			return pts_fail_memory(err);
	}
	if (changes->list.count)
		qsort(changes->list.items, changes->list.count, sizeof(struct pts_change),
		      largest_first);
	return 0;
}
