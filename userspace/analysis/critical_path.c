/*
 * Joins the legs of the critical path. The path is found backwards but slices come forwards, so
 * each leg ends on a guess. The latest legs are held back, and a later one overrules them as far
 * back as it reaches.
 */
#include "analysis/critical_segments.h"
#include "analysis/critical_walk.h"
#include "analysis/examine_plan.h"
#include "analysis/regions.h"
#include "analysis/slice_mask.h"
#include "analysis/waits.h"

#define MAX_HELD_LEGS 64
#define MAX_HELD_PIECES (1 << 18)
#define SPREADING_ROUNDS 8

struct part_key {
	const char *function, *culprit;
	int32_t rank;
	int16_t cause, role;
};

/* Times are in ns. */
struct part {
	double ns;
	double claim; /* On the time that was not examined. */
	double most;
};

struct path {
	const struct pts_model *model;
	struct pts_span bounds; /* What is left of the run: before it, the path is settled. */
	double run_ns;
	struct pts_path_leg legs[MAX_HELD_LEGS]; /* The oldest first. None is empty. */
	size_t leg_count;
	struct pts_table parts;
	struct pts_segments segments;
};

/* The run is the time in which any rank is recorded between MPI_Init and MPI_Finalize. */
static int open_path(const struct pts_examination *examination, void **state, struct pts_err *err)
{
	const struct pts_model *model = examination->model;
	PTS_AUTO(mask) struct pts_mask run = { 0 };
	struct path *path = *state = calloc(1, sizeof(*path));

	if (!path || !pts_recorded_time(&run, model, examination->window))
		return pts_fail_memory(err);
	path->model = model;
	path->bounds = pts_mask_hull(&run);
	path->run_ns = (double)pts_mask_ns(&run, path->bounds);
	return 0;
}

static void free_path(void *state)
{
	struct path *path = state;

	if (!path)
		return;
	for (size_t i = 0; i < path->leg_count; i++)
		pts_path_leg_release(&path->legs[i]);
	pts_table_clear(&path->parts);
	free(path);
}

static int add_mix(struct path *path, const struct pts_path_leg *leg,
		   const struct pts_path_mix *mix, struct pts_err *err)
{
	const double outside = pts_outside_share(&leg->ingredients.items[mix->first], mix->count);

	for (int32_t i = 0; mix->ns && i < mix->count; i++) {
		const struct pts_ingredient *ingredient = &leg->ingredients.items[mix->first + i];
		const struct part_key key = { ingredient->function, ingredient->culprit, mix->rank,
					      (int16_t)ingredient->cause, (int16_t)mix->role };
		struct part *part =
			pts_table_obtain(&path->parts, &key, sizeof(key), sizeof(*part), NULL);
		double ns = (double)mix->ns * pts_inside_share(ingredient, outside);

		if (!part)
			return pts_fail_memory(err);
		part->ns += ns;
		part->claim += ns * (leg->weight - 1);
	}
	return 0;
}

static int settle_oldest(struct path *path, struct pts_err *err)
{
	struct pts_path_leg leg = path->legs[0];
	int rc = 0;

	memmove(path->legs, path->legs + 1, --path->leg_count * sizeof(leg));
	for (size_t i = leg.pieces.count; i--;) {
		const struct pts_path_piece *piece = &leg.pieces.items[i];
		struct pts_path_mix *mix = &leg.mixes.items[piece->mix];
		const struct pts_rank *rank =
			path->model->region ? pts_model_rank(path->model, mix->rank) : NULL;

		PTS_MASK_EACH(part, rank ? rank->region : NULL, piece->span) {
			mix->ns += part.to - part.from;
			pts_segments_add(&path->segments, part, mix->rank,
					 part.from == piece->span.from ? piece->arrival : NULL);
		}
		path->bounds.from = piece->span.to;
	}
	PTS_EACH(mix, &leg.mixes)
		rc = rc ?: add_mix(path, &leg, mix, err);
	pts_path_leg_release(&leg);
	return rc;
}

/* Takes from the held legs whatever lies after from. */
static void overrule(struct path *path, int64_t from)
{
	for (; path->leg_count; path->leg_count--) {
		struct pts_path_leg *leg = &path->legs[path->leg_count - 1];
		struct pts_path_piece *pieces = leg->pieces.items;
		size_t dropped = 0;

		while (dropped < leg->pieces.count && pieces[dropped].span.from >= from)
			dropped++;
		leg->pieces.count -= dropped;
		if (leg->pieces.count) {
			memmove(pieces, pieces + dropped, leg->pieces.count * sizeof(*pieces));
			pieces->span.to = pts_min(pieces->span.to, from);
			return;
		}
		pts_path_leg_release(leg);
	}
}

static bool holds_too_much(const struct path *path)
{
	size_t pieces = 0;

	for (size_t i = 0; i + 1 < path->leg_count; i++)
		pieces += path->legs[i].pieces.count;
	return path->leg_count == MAX_HELD_LEGS || pieces > MAX_HELD_PIECES;
}

static int take_slice(void *state, const struct pts_slice *slice, struct pts_err *err)
{
	struct path *path = state;
	struct pts_path_leg leg = { 0 };
	int64_t covered = path->leg_count ? path->legs[path->leg_count - 1].pieces.items->span.to
					  : path->bounds.from;
	int rc = pts_path_walk(slice, path->bounds, covered, &leg, err);

	if (rc || !leg.pieces.count || leg.pieces.items->span.to < covered) {
		pts_path_leg_release(&leg);
		return rc;
	}
	overrule(path, leg.pieces.items[leg.pieces.count - 1].span.from);
	path->legs[path->leg_count++] = leg;
	while (!rc && holds_too_much(path))
		rc = settle_oldest(path, err);
	return rc;
}

/* A function cannot be on the path for longer than its rank spent in it. */
static void find_limits(struct path *path, sqlite3 *db)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *query = pts_db_query(
		db,
		"SELECT iif(?3, (SELECT time_s FROM mpi_calls WHERE rank = ?1 AND function = ?2),"
		" (SELECT sum(self_s) FROM functions WHERE rank = ?1 AND function = ?2))");

	PTS_TABLE_EACH(struct part, part, &path->parts) {
		const struct part_key *key = pts_table_key(part);
		const struct pts_db_value values[] = { pts_db_int(key->rank),
						       pts_db_text(key->function),
						       pts_db_int(key->role != PTS_PATH_PROGRAM) };

		part->most = INFINITY;
		if (!query || part->claim <= 0 || key->cause != PTS_CAUSE_COMPUTE)
			continue;
		if (!pts_db_bind(query, 0, values, PTS_COUNT(values)) &&
		    sqlite3_step(query) == SQLITE_ROW &&
		    sqlite3_column_type(query, 0) != SQLITE_NULL)
			part->most = fmax(part->ns, sqlite3_column_double(query, 0) * PTS_NS_PER_S);
		sqlite3_reset(query);
	}
}

/* Shares ns out by the parts' claims. Returns what their limits left over. */
static double spread(struct path *path, double ns)
{
	double claims = 0, left = ns;

	PTS_TABLE_EACH(struct part, part, &path->parts)
		claims += part->ns < part->most ? part->claim : 0;
	PTS_TABLE_EACH(struct part, part, &path->parts) {
		if (claims <= 0 || part->ns >= part->most)
			continue;
		double grown = fmin(part->ns + ns * part->claim / claims, part->most);

		left -= grown - part->ns;
		part->ns = grown;
	}
	return left;
}

static const char *cause_of(const struct part_key *key)
{
	if (key->cause != PTS_CAUSE_COMPUTE || key->role == PTS_PATH_PROGRAM)
		return pts_cause_name(key->cause);
	return key->role == PTS_PATH_TRANSFER ? "transfer" : "unknown";
}

static void write_part(struct pts_db *db, const struct part_key *key, double ns)
{
	PTS_DB_RUN(db,
		   "INSERT INTO critical_parts VALUES (?, ?, ?, ?, ?)"
		   " ON CONFLICT DO UPDATE SET seconds = seconds + excluded.seconds",
		   pts_db_if(key->rank >= 0, pts_db_int(key->rank)), pts_db_text(key->function),
		   pts_db_text(cause_of(key)), pts_db_text(key->culprit ?: ""),
		   pts_db_real(ns / PTS_NS_PER_S));
}

static const char by_function[] =
	"INSERT INTO critical_path SELECT rank,"
	"  iif(is_held AND function = '" PTS_UNKNOWN_CODE "', '[' || cause || ']', function),"
	"  sum(seconds), total(is_held * seconds)"
	" FROM (SELECT *, cause NOT IN ('compute', 'transfer', 'unknown') AS is_held"
	"  FROM critical_parts) GROUP BY 1, 2";

static int write_path(void *state, struct pts_db *db, struct pts_err *err)
{
	static const struct part_key untraced = { "[untraced]", NULL, -1,
						  .role = PTS_PATH_UNRESOLVED };
	struct path *path = state;
	/* How long the path stays in a region, only the slices can tell. */
	double left = path->model->region ? 0 : path->run_ns;
	int rc = 0;

	while (!rc && path->leg_count)
		rc = settle_oldest(path, err);
	if (rc || !pts_table_count(&path->parts))
		return rc;
	PTS_TABLE_EACH(struct part, part, &path->parts)
		left += path->model->region ? part->claim : -part->ns;
	find_limits(path, db->handle);
	for (int round = 0; round < SPREADING_ROUNDS && left >= 1; round++)
		left = spread(path, left);
	PTS_TABLE_EACH(struct part, part, &path->parts)
		if (part->ns > 0)
			write_part(db, pts_table_key(part), part->ns);
	if (left >= 1)
		write_part(db, &untraced, left);
	pts_db_script(db, by_function);
	pts_segments_write(&path->segments, db);
	return pts_db_status(db, err);
}

const struct pts_examiner pts_critical_path_examiner = { open_path, take_slice, write_path,
							 free_path };
