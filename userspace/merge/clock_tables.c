/* The clocks in profile.db: what users are told of them, and the maps themselves. */
#include "merge/build.h"
#include "merge/clocks.h"
#include "merge/store.h"

static const char *const method_names[PTS_CLOCK_METHODS] = {
	[PTS_CLOCK_REFERENCE] = "reference",
	[PTS_CLOCK_MESSAGES] = "messages",
	[PTS_CLOCK_WALL] = "wall clock",
	[PTS_CLOCK_INIT] = "MPI_Init",
};

/* Of the nodes that have ranks. */
struct verdict {
	enum pts_clock_method worst;
	const struct pts_node *unbounded;
	const struct pts_node *loosest[2]; /* On two different clocks. */
};

static bool is_bounded(const struct pts_clock_map *map)
{
	return map->method == PTS_CLOCK_REFERENCE || map->error_ns;
}

static int64_t error_ns(const struct pts_node *node)
{
	return node ? node->map.error_ns : 0;
}

static struct verdict judge(const struct pts_model *model)
{
	struct verdict verdict = { 0 };

	PTS_EACH(rank, &model->ranks) {
		const struct pts_node *node = rank->node, **loosest = verdict.loosest;

		verdict.worst = pts_max(verdict.worst, node->map.method);
		if (!is_bounded(&node->map) &&
		    (!verdict.unbounded || node->map.method > verdict.unbounded->map.method))
			verdict.unbounded = node;
		if (error_ns(node) > error_ns(loosest[0])) {
			loosest[1] = loosest[0];
			loosest[0] = node;
		} else if (error_ns(node) > error_ns(loosest[1]) &&
			   node->clock != loosest[0]->clock) {
			loosest[1] = node;
		}
	}
	return verdict;
}

int pts_clocks_note(struct pts_model *model, struct pts_err *err)
{
	static const char *const causes[PTS_CLOCK_METHODS] = {
		[PTS_CLOCK_MESSAGES] = "the messages fit no steady clocks, so one may have jumped",
		[PTS_CLOCK_WALL] = "no traced traffic went both ways, so wall clocks served",
		[PTS_CLOCK_INIT] = "no traced traffic went both ways and wall clocks disagree, so "
				   "the return of MPI_Init served",
	};
	const struct pts_node *node = judge(model).unbounded;

	if (!node)
		return 0;
	return pts_model_note(model, err,
			      "Times on %s compare with other nodes' only roughly: %s. "
			      "nodes.clock_method says how each node was aligned.",
			      node->host, causes[node->map.method]);
}

static void save_map(struct pts_db *db, int clock, const struct pts_clock_map *map)
{
	PTS_DB_RUN(db, "INSERT INTO _clocks VALUES (?, ?, ?, ?, ?)", pts_db_int(clock),
		   pts_db_int(map->offset), pts_db_int(map->method), pts_db_int(map->error_ns),
		   pts_db_int(map->knots.count));
	PTS_EACH(knot, &map->knots)
		PTS_DB_RUN(db, "INSERT INTO _clock_knots VALUES (?, ?, ?)", pts_db_int(clock),
			   pts_db_int(knot->time), pts_db_int(knot->shift));
}

void pts_clocks_write(struct pts_db *db, const struct pts_model *model)
{
	const struct verdict verdict = judge(model);

	PTS_EACH(node, &model->nodes) {
		const struct pts_clock_map *map = &node->map;

		PTS_DB_RUN(db,
			   "UPDATE nodes SET clock_method = ?, clock_error_s = ? WHERE host = ?",
			   pts_db_text(method_names[map->method]),
			   pts_db_if(is_bounded(map), pts_db_seconds(map->error_ns)),
			   pts_db_text(node->host));
		if (model->clocks_aligned && node == &model->nodes.items[node->clock])
			save_map(db, node->clock, map);
	}
	if (model->nodes.count)
		PTS_DB_RUN(db, "UPDATE run SET clock_method = ?, clock_error_s = ?",
			   pts_db_text(verdict.worst ? method_names[verdict.worst] : "one clock"),
			   pts_db_if(!verdict.unbounded,
				     pts_db_seconds(error_ns(verdict.loosest[0]) +
						    error_ns(verdict.loosest[1]))));
}

static bool select_clock(sqlite3_stmt *query, int clock)
{
	sqlite3_reset(query);
	return sqlite3_bind_int(query, 1, clock) == SQLITE_OK;
}

/* The file may hold anything. */
static bool read_map(sqlite3_stmt *head, sqlite3_stmt *knots, int clock, struct pts_clock_map *map)
{
	if (!select_clock(head, clock) || !select_clock(knots, clock) ||
	    sqlite3_step(head) != SQLITE_ROW)
		return false;
	map->offset = sqlite3_column_int64(head, 0);
	map->method = pts_clamp(sqlite3_column_int64(head, 1), 0, PTS_CLOCK_METHODS - 1);
	map->error_ns = pts_duration(sqlite3_column_int64(head, 2));
	while (sqlite3_step(knots) == SQLITE_ROW)
		if (!pts_clock_map_extend(
			    map, (struct pts_clock_knot){ sqlite3_column_int64(knots, 0),
							  sqlite3_column_int64(knots, 1) }))
			return false;
	return (int64_t)map->knots.count == sqlite3_column_int64(head, 3);
}

bool pts_clocks_restore(struct pts_model *model, sqlite3 *saved)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *head = pts_db_query(
		saved, "SELECT offset_ns, method, error_ns, knots FROM _clocks WHERE clock = ?");
	PTS_AUTO(prepared)
	sqlite3_stmt *knots = pts_db_query(
		saved, "SELECT time_ns, shift_ns FROM _clock_knots WHERE clock = ? ORDER BY 1");
	PTS_AUTO(memory) struct pts_clock_map *maps = calloc(model->nodes.count, sizeof(*maps));
	struct pts_node *nodes = model->nodes.items;
	const int count = model->nodes.count;

	if (!head || !knots || !maps || !pts_store_is_fresh(saved, model))
		return false;

	bool whole = true;

	for (int i = 0; whole && i < count; i++)
		whole = nodes[i].clock != i || read_map(head, knots, i, &maps[i]);
	for (int i = 0; i < count; i++) {
		if (whole)
			nodes[i].map = maps[i];
		else
			free(maps[i].knots.items);
	}
	return whole;
}

/* The bytes are those of a profile with nothing but the maps. */
int pts_clocks_pack(const struct pts_model *model, struct pts_packed_clocks *packed,
		    struct pts_err *err)
{
	PTS_AUTO(connection) sqlite3 *handle = NULL;

	if (sqlite3_open(":memory:", &handle))
		return pts_fail_memory(err);

	struct pts_db db = { .handle = handle };

	pts_build_begin(&db, model);
	pts_clocks_write(&db, model);
	pts_store_stamp(&db, model);

	int rc = pts_build_commit(&db, err);

	if (rc)
		return rc;
	packed->bytes = sqlite3_serialize(handle, "main", &packed->size, 0);
	return packed->bytes ? 0 : pts_fail_memory(err);
}

int pts_clocks_unpack(const struct pts_packed_clocks *packed, sqlite3 **saved, struct pts_err *err)
{
	if (sqlite3_open(":memory:", saved) ||
	    sqlite3_deserialize(*saved, "main", packed->bytes, packed->size, packed->size,
				SQLITE_DESERIALIZE_READONLY))
		return pts_fail_memory(err);
	return 0;
}

void pts_packed_clocks_release(struct pts_packed_clocks *packed)
{
	sqlite3_free(packed->bytes);
}
