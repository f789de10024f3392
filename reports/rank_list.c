#include "reports/rank_list.h"

#include <ctype.h>
#include <stdlib.h>

static bool take_rank(const char **text, int64_t *rank)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*rank = strtoll(*text, &end, 10);
	*text = end;
	return *rank <= INT32_MAX;
}

static bool take_range(const char **text, struct pts_rank_range *range)
{
	if (!take_rank(text, &range->first))
		return false;
	range->last = range->first;
	if (**text != '-')
		return true;
	++*text;
	return take_rank(text, &range->last) && range->first <= range->last;
}

int pts_rank_list_parse(struct pts_rank_list *list, const char *text, struct pts_err *err)
{
	for (const char *next = text;; next++) {
		struct pts_rank_range range;

		if (!take_range(&next, &range) || (*next && *next != ','))
			return pts_fail(err, -EINVAL,
					"\"%s\" is not a list of ranks; write numbers and rising "
					"ranges, like 0,2-5",
					text);
		struct pts_rank_range *added = PTS_PUSH(&list->ranges);
		if (!added)
			return pts_fail_memory(err);
		*added = range;
		if (!*next)
			return 0;
	}
}

bool pts_rank_list_has(const struct pts_rank_list *list, int64_t rank)
{
	PTS_EACH(range, &list->ranges)
		if (range->first <= rank && rank <= range->last)
			return true;
	return !list->ranges.count;
}
