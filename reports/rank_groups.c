#include "reports/rank_groups.h"

#include <stdlib.h>
#include <string.h>

#include "base/figure.h"

#define MOST_RANGES 8
#define MOST_UNCOUNTED 4

bool pts_rank_set_add(struct pts_rank_set *set, int rank)
{
	int *slot = PTS_PUSH(&set->ranks);

	if (slot)
		*slot = rank;
	return slot;
}

static int by_number(const void *a, const void *b)
{
	return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static void tidy(struct pts_rank_set *set)
{
	int *ranks = set->ranks.items;
	size_t kept = 0;

	if (ranks)
		qsort(ranks, set->ranks.count, sizeof(*ranks), by_number);
	PTS_EACH(rank, &set->ranks)
		if (!kept || *rank != ranks[kept - 1])
			ranks[kept++] = *rank;
	set->ranks.count = kept;
}

void pts_rank_set_write(struct pts_rank_set *set, bool capital, FILE *out)
{
	tidy(set);

	const int *ranks = set->ranks.items;
	size_t count = set->ranks.count, first = 0;

	fprintf(out, "%cank%s ", capital ? 'R' : 'r', count == 1 ? "" : "s");
	for (int ranges = 0; first < count && ranges < MOST_RANGES; ranges++) {
		size_t last = first;

		while (last + 1 < count && ranks[last + 1] - 1 == ranks[last])
			last++;
		fprintf(out, "%s%d", first ? "," : "", ranks[first]);
		if (last > first)
			fprintf(out, "-%d", ranks[last]);
		first = last + 1;
	}
	if (first < count)
		fprintf(out, ",...,%d", ranks[count - 1]);
	if (count > MOST_UNCOUNTED)
		fprintf(out, " (%s)", pts_figure_count((double)count).text);
}

struct pts_rank_group *pts_rank_groups_add(struct pts_table *groups, const char *text, int rank)
{
	struct pts_rank_group *group =
		pts_table_obtain(groups, text, strlen(text), sizeof(*group), NULL);

	return group && pts_rank_set_add(&group->members, rank) ? group : NULL;
}

void pts_rank_groups_clear(struct pts_table *groups)
{
	PTS_TABLE_EACH(struct pts_rank_group, group, groups) {
		free(group->members.ranks.items);
		free(group->awaited.ranks.items);
	}
	pts_table_clear(groups);
}
