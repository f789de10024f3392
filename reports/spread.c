#include "reports/spread.h"

#include <math.h>

#include "base/cleanup.h"

/* Only the ranks that have rows are held, so most groups are small however large the job. */
struct group {
	PTS_ARRAY(struct pts_share) shares;
};

static bool is_chosen(sqlite3_context *context, int64_t rank)
{
	return pts_ranks_find(sqlite3_user_data(context), rank);
}

static void chosen(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	sqlite3_result_int(context, is_chosen(context, sqlite3_value_int64(arguments[0])));
}

static void add_row(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	int64_t rank = sqlite3_value_int64(arguments[0]);

	(void)count;
	if (!is_chosen(context, rank))
		return;
	struct group *group = sqlite3_aggregate_context(context, sizeof(*group));
	struct pts_share *share = group ? PTS_PUSH(&group->shares) : NULL;
	bool is_null = sqlite3_value_type(arguments[1]) == SQLITE_NULL;

	if (share)
		*share = (struct pts_share){ rank,
					     is_null ? NAN : sqlite3_value_double(arguments[1]) };
	else
		sqlite3_result_error_nomem(context);
}

static void include(struct pts_spread *spread, struct pts_share share)
{
	if (isnan(share.value))
		return;
	if (!spread->count || share.value < spread->min.value ||
	    (share.value == spread->min.value && share.rank < spread->min.rank))
		spread->min = share;
	if (!spread->count || share.value > spread->max.value ||
	    (share.value == spread->max.value && share.rank < spread->max.rank))
		spread->max = share;
	spread->sum += share.value;
	spread->count++;
}

void pts_spread_add(struct pts_spread *spread, const struct pts_ranks *ranks,
		    struct pts_share share)
{
	struct pts_share *latest = &spread->latest;

	if (spread->present && share.rank == latest->rank) {
		if (!isnan(share.value))
			latest->value = share.value + (isnan(latest->value) ? 0 : latest->value);
		return;
	}
	if (spread->present++)
		include(spread, *latest);
	*latest = share;
	spread->first_absent += spread->first_absent < ranks->numbers.count &&
				share.rank == ranks->numbers.items[spread->first_absent];
}

bool pts_spread_finish(struct pts_spread *spread, const struct pts_ranks *ranks)
{
	if (spread->present)
		include(spread, spread->latest);
	if (spread->count && spread->present < ranks->numbers.count) {
		include(spread,
			(struct pts_share){ ranks->numbers.items[spread->first_absent], 0 });
		spread->count += ranks->numbers.count - spread->present - 1;
	}
	return spread->count;
}

/* Releases the group. Gives false, which leaves the result NULL, if nothing was measured. */
static bool conclude(sqlite3_context *context, struct pts_spread *spread)
{
	const struct pts_ranks *ranks = sqlite3_user_data(context);
	struct group *group = sqlite3_aggregate_context(context, 0);

	*spread = (struct pts_spread){ 0 };
	if (!group || !group->shares.count)
		return false;
	qsort(group->shares.items, group->shares.count, sizeof(struct pts_share),
	      pts_ranks_compare);
	PTS_EACH(share, &group->shares)
		pts_spread_add(spread, ranks, *share);
	free(group->shares.items);
	return pts_spread_finish(spread, ranks);
}

#define DEFINE_RESULT(name, type, expression)                                                      \
	static void name(sqlite3_context *context)                                                 \
	{                                                                                          \
		struct pts_spread spread;                                                          \
		if (conclude(context, &spread))                                                    \
			sqlite3_result_##type(context, expression);                                \
	}

DEFINE_RESULT(rank_mean, double, spread.sum / spread.count)
DEFINE_RESULT(rank_min, double, spread.min.value)
DEFINE_RESULT(rank_of_min, int64, spread.min.rank)
DEFINE_RESULT(rank_max, double, spread.max.value)
DEFINE_RESULT(rank_of_max, int64, spread.max.rank)

bool pts_spread_define(sqlite3 *db, struct pts_ranks *ranks)
{
	static const struct {
		const char *name;
		void (*result)(sqlite3_context *context);
	} aggregates[] = {
		{ "rank_mean", rank_mean },	{ "rank_min", rank_min },
		{ "rank_of_min", rank_of_min }, { "rank_max", rank_max },
		{ "rank_of_max", rank_of_max },
	};
	int failed = sqlite3_create_function(db, "chosen", 1, SQLITE_UTF8, ranks,
					     ranks ? chosen : NULL, NULL, NULL);

	for (size_t i = 0; i < PTS_COUNT(aggregates); i++)
		failed |= sqlite3_create_function(db, aggregates[i].name, 2, SQLITE_UTF8, ranks,
						  NULL, ranks ? add_row : NULL,
						  ranks ? aggregates[i].result : NULL);
	return !failed;
}
