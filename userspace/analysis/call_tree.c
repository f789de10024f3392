/*
 * Charges each rank's costs to call paths. Computation is sampled there. An MPI call's time and
 * bytes are known by call site, and are shared among the paths that reach it, by their samples.
 */
#include <math.h>
#include <string.h>

#include "analysis/call_tree_spreads.h"
#include "merge/database.h"

/* With fewer in a call, a rank goes by the samples of all ranks. */
#define ENOUGH_SAMPLES 8
#define MOST_PLACES 8

/* Indexed by enum pts_cost, in which h stands for the bytes in. */
enum {
	BYTES_IN = PTS_COST_H,
	BYTES_OUT,
	BYTES_EITHER_WAY, /* Of calls that send and receive, and count the sum. */
	AMOUNTS
};

/* The heaviest paths that lead somewhere. */
struct places {
	int count;
	struct place {
		int path;
		double weight;
	} items[MOST_PLACES];
};

/* The calls of one MPI function from one caller. */
struct call {
	struct places places;
	/* Of the rank at hand. */
	double amounts[AMOUNTS], sampled_s;
	int64_t samples;
	bool is_listed, is_untimed;
};

/* Parallel to the paths. */
struct account {
	struct call *call; /* If the path ends in MPI. */
	double amounts[AMOUNTS];
	bool is_listed;
};

struct builder {
	struct pts_call_paths paths;
	struct pts_table calls;	  /* By "caller;function". */
	struct pts_table callers; /* struct places, by function. */
	PTS_ARRAY(struct account) accounts;
	struct pts_path_spreads spreads;
	/* What the rank at hand has costs in. Parents come before their children. */
	PTS_ARRAY(int) listed_paths;
	PTS_ARRAY(struct call *) listed_calls;
	double sent_bytes; /* By the rank at hand, in calls that only send. */
	struct pts_call_tree *tree;
};

static const char sites_sql[] =
	"SELECT caller, function, time_s, bytes, (SELECT total(seconds) FROM wait_sites w"
	"  WHERE (w.rank, w.function, w.site) = (s.rank, s.function, s.site) AND kind != 'unknown')"
	" FROM mpi_sites s WHERE rank = ?"
	" AND function NOT IN ('MPI_Init', 'MPI_Init_thread', 'MPI_Finalize')";

static const char sums_sql[] =
	"SELECT (SELECT total(seconds) FROM wait_sites WHERE rank = ?1 AND kind = 'unknown'),"
	" iif(?2, (SELECT total(bytes) FROM pairs WHERE src = ?1), 0)";

/* Which way a site's bytes go. The first whose name is a part of the function's counts. */
static const struct direction {
	const char *name;
	bool in, out, either_way;
	bool is_in_pairs;
} directions[] = {
	{ "_File_" },
	{ "sendrecv", .either_way = true },
	{ "_Start", .either_way = true },
	{ "send", .out = true, .is_in_pairs = true },
	{ "recv", .in = true },
	{ "put", .out = true },
	{ "accumulate", .out = true },
	{ "get", .in = true },
	{ "", .in = true, .out = true },
};

static void offer_place(struct places *places, int path, double weight)
{
	struct place *lightest = places->items;

	if (!(weight > 0))
		return;
	if (places->count < MOST_PLACES) {
		places->items[places->count++] = (struct place){ path, weight };
		return;
	}
	for (int i = 1; i < MOST_PLACES; i++)
		if (places->items[i].weight < lightest->weight)
			lightest = &places->items[i];
	if (weight > lightest->weight)
		*lightest = (struct place){ path, weight };
}

static struct call *obtain_call(struct builder *builder, const char *caller, const char *function)
{
	size_t size = strlen(caller) + 1 + strlen(function);

	builder->paths.key.count = 0;
	char *key = PTS_EXTEND(&builder->paths.key, size + 1);

	if (!key)
		return NULL;
	stpcpy(stpcpy(stpcpy(key, caller), ";"), function);
	return pts_table_obtain(&builder->calls, key, size, sizeof(struct call), NULL);
}

static bool open_accounts(struct builder *builder)
{
	size_t more = builder->paths.paths.count - builder->accounts.count;

	return PTS_EXTEND(&builder->accounts, more) &&
	       pts_path_spreads_extend(&builder->spreads, more);
}

/* Where all ranks' samples found each MPI call, and each function that may make one. */
static bool find_places(struct builder *builder)
{
	const struct pts_call_path *paths = builder->paths.paths.items;
	PTS_AUTO(memory) double *below_s = calloc(builder->paths.paths.count, sizeof(*below_s));

	if (!below_s || !open_accounts(builder))
		return false;
	for (int i = (int)builder->paths.paths.count - 1; i > PTS_ROOT_PATH; i--) {
		const struct pts_call_path *path = &paths[i];
		double total_s = below_s[i] + path->sampled_s;
		struct places *places =
			pts_table_obtain(&builder->callers, path->function, strlen(path->function),
					 sizeof(*places), NULL);

		if (!places)
			return false;
		offer_place(places, i, total_s);
		below_s[path->parent] += total_s;
		if (!path->is_mpi)
			continue;
		struct call *call =
			obtain_call(builder, paths[path->parent].function, path->function);

		if (!call)
			return false;
		builder->accounts.items[i].call = call;
		offer_place(&call->places, i, path->sampled_s);
	}
	return true;
}

static int child(struct builder *builder, int parent, const char *function)
{
	return parent < 0
		       ? -1
		       : pts_call_paths_child(&builder->paths, parent, function, strlen(function));
}

/* A call in which no sample fell hangs under its caller, which may have had none either. */
static bool place_unsampled(struct builder *builder, struct call *call, const char *caller,
			    const char *function)
{
	const struct places *known = pts_table_find(&builder->callers, caller, strlen(caller));

	if (known && known->count)
		call->places = *known;
	else
		offer_place(&call->places,
			    child(builder, child(builder, PTS_ROOT_PATH, "[not sampled]"), caller),
			    1);
	for (int i = 0; i < call->places.count; i++) {
		int *path = &call->places.items[i].path;

		*path = child(builder, *path, function);
		if (*path < 0)
			return false;
	}
	return open_accounts(builder);
}

static bool list_path(struct builder *builder, int path)
{
	const struct pts_call_path *paths = builder->paths.paths.items;
	size_t count = 0;

	for (int at = path; at >= 0 && !builder->accounts.items[at].is_listed;
	     at = paths[at].parent)
		count++;
	int *listed = count ? PTS_EXTEND(&builder->listed_paths, count) : NULL;

	for (; listed && count; path = paths[path].parent) {
		listed[--count] = path;
		builder->accounts.items[path].is_listed = true;
	}
	return !count;
}

static bool charge(struct builder *builder, int path, const double amounts[AMOUNTS], double share)
{
	for (int i = 0; i < AMOUNTS; i++)
		builder->accounts.items[path].amounts[i] += share * amounts[i];
	return list_path(builder, path);
}

static bool list_call(struct builder *builder, struct call *call)
{
	struct call **slot = call->is_listed ? &call : PTS_PUSH(&builder->listed_calls);

	if (slot)
		*slot = call;
	call->is_listed = true;
	return slot;
}

/* Until settle_call(), communication holds all of the time in the call. */
static bool add_site(struct builder *builder, sqlite3_stmt *site)
{
	const char *caller = pts_db_column_text(site, 0) ?: "";
	const char *function = pts_db_column_text(site, 1) ?: "";
	struct call *call = obtain_call(builder, caller, function);
	const struct direction *direction = directions;
	double bytes = sqlite3_column_double(site, 3);

	if (!call || (!call->places.count && !place_unsampled(builder, call, caller, function)))
		return false;
	while (bytes && !strcasestr(function, direction->name))
		direction++;
	call->is_untimed |= sqlite3_column_type(site, 2) == SQLITE_NULL;
	call->amounts[PTS_COST_COMMUNICATION] += sqlite3_column_double(site, 2);
	call->amounts[PTS_COST_WAIT] += sqlite3_column_double(site, 4);
	call->amounts[BYTES_IN] += direction->in * bytes;
	call->amounts[BYTES_OUT] += direction->out * bytes;
	call->amounts[BYTES_EITHER_WAY] += direction->either_way * bytes;
	builder->sent_bytes += direction->is_in_pairs * bytes;
	return list_call(builder, call);
}

static bool has_own_places(const struct call *call)
{
	return call->samples >= ENOUGH_SAMPLES && call->sampled_s > 0;
}

static bool settle_call(struct builder *builder, struct call *call)
{
	double *seconds = &call->amounts[PTS_COST_COMMUNICATION], total = 0;
	bool ok = true;

	if (call->is_untimed)
		*seconds = fmax(*seconds, call->sampled_s);
	*seconds = fmax(*seconds - call->amounts[PTS_COST_WAIT], 0);
	if (has_own_places(call))
		return true;
	for (int i = 0; i < call->places.count; i++)
		total += call->places.items[i].weight;
	for (int i = 0; ok && i < call->places.count; i++)
		ok = charge(builder, call->places.items[i].path, call->amounts,
			    call->places.items[i].weight / total);
	return ok;
}

static bool charge_rank(struct builder *builder, const struct pts_path_rank *rank,
			sqlite3_stmt *sites)
{
	static const double computation[AMOUNTS] = { [PTS_COST_COMPUTE] = 1 };
	size_t end = rank->first_time + rank->times;
	bool ok = list_path(builder, PTS_ROOT_PATH);

	for (size_t i = rank->first_time; ok && i < end; i++) {
		const struct pts_path_time *time = &builder->paths.times.items[i];
		struct call *call = builder->accounts.items[time->path].call;

		ok = call ? list_call(builder, call)
			  : charge(builder, time->path, computation, time->seconds);
		if (call) {
			call->sampled_s += time->seconds;
			call->samples += time->samples;
		}
	}
	sqlite3_bind_int64(sites, 1, rank->rank);
	while (ok && sqlite3_step(sites) == SQLITE_ROW)
		ok = add_site(builder, sites);
	PTS_EACH(call, &builder->listed_calls)
		ok = ok && settle_call(builder, *call);
	for (size_t i = rank->first_time; ok && i < end; i++) {
		const struct pts_path_time *time = &builder->paths.times.items[i];
		const struct call *call = builder->accounts.items[time->path].call;

		if (call && has_own_places(call))
			ok = charge(builder, time->path, call->amounts,
				    time->seconds / call->sampled_s);
	}
	PTS_EACH(call, &builder->listed_calls)
		**call = (struct call){ (*call)->places };
	builder->listed_calls.count = 0;
	return ok;
}

static double either_way_bytes(const struct builder *builder)
{
	double bytes = 0;

	PTS_EACH(path, &builder->listed_paths)
		bytes += builder->accounts.items[*path].amounts[BYTES_EITHER_WAY];
	return bytes;
}

/* What of the rank's messages no plain send accounts for, the calls that go either way sent. */
static void close_rank(struct builder *builder, size_t index, double message_bytes)
{
	double either_way = either_way_bytes(builder);
	double outward = either_way > 0 ? (message_bytes - builder->sent_bytes) / either_way : 0;

	outward = fmin(fmax(outward, 0), 1);
	builder->sent_bytes = 0;
	while (builder->listed_paths.count) {
		int path = builder->listed_paths.items[--builder->listed_paths.count];
		int parent = builder->paths.paths.items[path].parent;
		struct account *account = &builder->accounts.items[path];
		double *amounts = account->amounts;

		for (int i = 0; parent >= 0 && i < AMOUNTS; i++)
			builder->accounts.items[parent].amounts[i] += amounts[i];
		if (parent < 0)
			builder->tree->longest_s =
				fmax(builder->tree->longest_s,
				     amounts[PTS_COST_COMPUTE] + amounts[PTS_COST_COMMUNICATION] +
					     amounts[PTS_COST_WAIT]);
		amounts[PTS_COST_H] =
			round(fmax(amounts[BYTES_IN] + (1 - outward) * amounts[BYTES_EITHER_WAY],
				   amounts[BYTES_OUT] + outward * amounts[BYTES_EITHER_WAY]));
		pts_path_spreads_add(&builder->spreads, path, index, amounts);
		memset(amounts, 0, sizeof(account->amounts));
		account->is_listed = false;
	}
}

static int build(struct builder *builder, sqlite3 *db, struct pts_err *err)
{
	PTS_AUTO(prepared) sqlite3_stmt *sites = pts_db_query(db, sites_sql);
	PTS_AUTO(prepared)
	sqlite3_stmt *measured =
		pts_db_query(db, "SELECT count(samples), EXISTS (SELECT 1 FROM rank_waits),"
				 " (SELECT attached FROM run) FROM ranks");
	PTS_AUTO(prepared)
	sqlite3_stmt *sums = pts_db_query(db, sums_sql);
	bool is_readable = sites && sums && measured && sqlite3_step(measured) == SQLITE_ROW;
	size_t ranks = builder->paths.ranks.count;

	if (!find_places(builder))
		return pts_fail_memory(err);
	for (size_t i = 0; is_readable && i < ranks; i++) {
		if (!charge_rank(builder, &builder->paths.ranks.items[i], sites))
			return pts_fail_memory(err);
		sqlite3_bind_int64(sums, 1, builder->paths.ranks.items[i].rank);
		sqlite3_bind_int(sums, 2, either_way_bytes(builder) > 0);
		if (sqlite3_step(sums) == SQLITE_ROW) {
			builder->tree->unresolved_s +=
				sqlite3_column_double(sums, 0) / (double)ranks;
			close_rank(builder, i, sqlite3_column_double(sums, 1));
		}
		is_readable = !sqlite3_reset(sites) && !sqlite3_reset(sums);
	}
	if (!is_readable)
		return pts_fail(err, -EIO, "cannot read the MPI calls: %s; run ptsample merge",
				sqlite3_errmsg(db));
	bool has_mpi = pts_table_count(&builder->paths.mpi_functions) > 1;

	pts_path_spreads_finish(&builder->spreads,
				(const bool[]){ sqlite3_column_int(measured, 0), has_mpi,
						sqlite3_column_int(measured, 1),
						has_mpi && !sqlite3_column_int(measured, 2) });
	return pts_call_tree_prune(&builder->paths, builder->spreads.costs.items, builder->tree,
				   err);
}

int pts_call_tree_build(sqlite3 *db, const int64_t *ranks, size_t count, struct pts_call_tree *tree,
			struct pts_err *err)
{
	struct builder builder = { .spreads.paths = &builder.paths, .tree = tree };
	int rc = pts_call_paths_read(&builder.paths, db, ranks, count, err);

	if (!rc && builder.paths.ranks.count)
		rc = build(&builder, db, err);
	pts_call_paths_release(&builder.paths);
	pts_table_clear(&builder.calls);
	pts_table_clear(&builder.callers);
	free(builder.accounts.items);
	pts_path_spreads_release(&builder.spreads);
	free(builder.listed_paths.items);
	free(builder.listed_calls.items);
	return rc;
}
