#include "reports/groups.h"

#include <math.h>
#include <string.h>

#include "base/table.h"
#include "merge/virtual_table.h"
#include "reports/rows.h"
#include "reports/spread.h"

#define MAX_ROLES 12

enum part {
	SUM,
	MEAN,
	MIN,
	MIN_RANK,
	MAX,
	MAX_RANK,
	PARTS
};

/* A group is an array of these, one for each role. */
struct cell {
	sqlite3_value *value;
	struct {
		bool is_known, is_real;
		int64_t integer;
		double real;
	} sum;
	struct pts_spread spread;
};

struct pts_groups {
	struct pts_groups *next;
	sqlite3 *db;
	const struct pts_ranks *ranks;
	const char *roles;
	struct pts_virtual_table table;
	struct {
		int cell;
		enum part part;
	} columns[MAX_ROLES * PARTS];
	struct pts_table groups;
	PTS_ARRAY(char) key;
};

struct scan {
	const struct pts_groups *groups;
	const struct cell *group;
};

/* Each key's text, with its NUL, after a byte that tells it from NULL. False without memory. */
static bool make_key(struct pts_groups *groups, sqlite3_value **values)
{
	groups->key.count = 0;
	for (int i = 0; groups->roles[i]; i++) {
		if (groups->roles[i] != PTS_ROLE_KEY)
			continue;
		int type = sqlite3_value_type(values[i]);
		int64_t number = type == SQLITE_INTEGER ? sqlite3_value_int64(values[i]) : 0;
		const void *bytes =
			type == SQLITE_INTEGER ? &number : sqlite3_value_blob(values[i]);
		size_t size = type == SQLITE_INTEGER ? 8 : sqlite3_value_bytes(values[i]);
		char *out = PTS_EXTEND(&groups->key, size + 2);

		if (!out)
			return false;
		*out = (char)type;
		if (bytes)
			memcpy(out + 1, bytes, size);
	}
	return true;
}

static int compare_values(sqlite3_value *a, sqlite3_value *b)
{
	if (sqlite3_value_type(a) == SQLITE_TEXT && sqlite3_value_type(b) == SQLITE_TEXT) {
		int left = sqlite3_value_bytes(a), right = sqlite3_value_bytes(b);
		int order = left && right ? memcmp(sqlite3_value_blob(a), sqlite3_value_blob(b),
						   left < right ? left : right)
					  : 0;

		return order ?: left - right;
	}
	const int64_t numbers[] = { sqlite3_value_int64(a), sqlite3_value_int64(b) };

	return pts_ranks_compare(&numbers[0], &numbers[1]);
}

static bool replaces(enum pts_role role, sqlite3_value *value, sqlite3_value *held)
{
	if (!held || role == PTS_ROLE_KEY)
		return !held;
	int order = compare_values(value, held);

	return role == PTS_ROLE_LEAST ? order < 0 : order > 0;
}

static void add_to_sum(struct cell *cell, sqlite3_value *value)
{
	cell->sum.is_known = true;
	cell->sum.real += sqlite3_value_double(value);
	cell->sum.is_real |= sqlite3_value_type(value) != SQLITE_INTEGER ||
			     __builtin_add_overflow(cell->sum.integer, sqlite3_value_int64(value),
						    &cell->sum.integer);
}

/* False without memory. */
static bool add_value(const struct pts_groups *groups, enum pts_role role, struct cell *cell,
		      int64_t rank, sqlite3_value *value)
{
	bool is_null = sqlite3_value_type(value) == SQLITE_NULL;

	if (role == PTS_ROLE_SPREAD) {
		pts_spread_add(
			&cell->spread, groups->ranks,
			(struct pts_share){ rank, is_null ? NAN : sqlite3_value_double(value) });
	} else if (!is_null && role == PTS_ROLE_SUM) {
		add_to_sum(cell, value);
	} else if (!is_null && replaces(role, value, cell->value)) {
		sqlite3_value_free(cell->value);
		cell->value = sqlite3_value_dup(value);
		return cell->value;
	}
	return true;
}

/* False without memory. */
static bool add_row(struct pts_groups *groups, sqlite3_stmt *row)
{
	const int64_t rank = sqlite3_column_int64(row, 0);
	const size_t count = strlen(groups->roles);
	sqlite3_value *values[MAX_ROLES] = { 0 };

	if (!pts_ranks_find(groups->ranks, rank))
		return true;
	/* A connection without a mutex has no unprotected values. */
	for (size_t i = 0; i < count; i++)
		values[i] = sqlite3_column_value(row, (int)i + 1);
	struct cell *group =
		make_key(groups, values)
			? pts_table_obtain(&groups->groups, groups->key.items, groups->key.count,
					   count * sizeof(*group), NULL)
			: NULL;

	for (size_t i = 0; group && i < count; i++)
		if (!add_value(groups, groups->roles[i], &group[i], rank, values[i]))
			return false;
	return group;
}

/* False without memory. */
static bool name_columns(struct pts_groups *groups, sqlite3_stmt *row)
{
	static const char *const endings[PARTS] = { "_sum",	 "_mean", "_min",
						    "_min_rank", "_max",  "_max_rank" };
	sqlite3_str *names = sqlite3_str_new(NULL);
	int count = 0;

	for (int i = 0; groups->roles[i]; i++) {
		bool is_spread = groups->roles[i] == PTS_ROLE_SPREAD;

		for (int part = 0; part < (is_spread ? PARTS : 1); part++, count++) {
			sqlite3_str_appendf(names, "%s%s%s", count ? ", " : "",
					    sqlite3_column_name(row, i + 1),
					    is_spread ? endings[part] : "");
			groups->columns[count].cell = i;
			groups->columns[count].part = part;
		}
	}
	groups->table.columns = sqlite3_str_finish(names);
	return groups->table.columns;
}

static int open_scan(void *groups, int64_t wanted, void **out, struct pts_err *err)
{
	struct scan *scan = calloc(1, sizeof(*scan));

	(void)wanted;
	if (!scan)
		return pts_fail_memory(err);
	scan->groups = groups;
	*out = scan;
	return 0;
}

static int next_group(void *data, struct pts_err *err)
{
	struct scan *scan = data;

	(void)err;
	scan->group =
		scan->group ? pts_table_next(scan->group) : pts_table_first(&scan->groups->groups);
	return scan->group != NULL;
}

static void give_spread(struct pts_spread spread, const struct pts_ranks *ranks, enum part part,
			sqlite3_context *result)
{
	if (!pts_spread_finish(&spread, ranks))
		return;
	const struct pts_share *share = part < MAX ? &spread.min : &spread.max;

	if (part == SUM || part == MEAN)
		sqlite3_result_double(result, spread.sum / (part == SUM ? 1 : spread.count));
	else if (part == MIN || part == MAX)
		sqlite3_result_double(result, share->value);
	else
		sqlite3_result_int64(result, share->rank);
}

static void give_column(void *data, int column, sqlite3_context *result)
{
	const struct scan *scan = data;
	const struct pts_groups *groups = scan->groups;
	const struct cell *cell = &scan->group[groups->columns[column].cell];

	if (cell->value)
		sqlite3_result_value(result, cell->value);
	else if (cell->sum.is_real)
		sqlite3_result_double(result, cell->sum.real);
	else if (cell->sum.is_known)
		sqlite3_result_int64(result, cell->sum.integer);
	else
		give_spread(cell->spread, groups->ranks, groups->columns[column].part, result);
}

int pts_groups_add(sqlite3 *db, const struct pts_ranks *ranks, const struct pts_grouping *grouping,
		   struct pts_groups **list, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	struct pts_groups *groups = calloc(1, sizeof(*groups));

	if (!groups)
		return pts_fail_memory(err);
	*groups = (struct pts_groups){ *list,
				       db,
				       ranks,
				       grouping->roles,
				       { grouping->name, NULL, open_scan, next_group, give_column,
					 free } };
	*list = groups;

	int rc = pts_rows_open(db, grouping->sql, &rows, err);

	while (!rc && (rc = pts_rows_step(rows, err)) > 0)
		rc = add_row(groups, rows) ? 0 : pts_fail_memory(err);
	if (!rc && !name_columns(groups, rows))
		rc = pts_fail_memory(err);
	return rc ?: pts_virtual_table_add(db, &groups->table, groups, err);
}

void pts_groups_free(struct pts_groups *list)
{
	for (struct pts_groups *next; list; list = next) {
		next = list->next;
		sqlite3_create_module(list->db, list->table.name, NULL, NULL);
		PTS_TABLE_EACH(struct cell, group, &list->groups)
			for (size_t i = 0; list->roles[i]; i++)
				sqlite3_value_free(group[i].value);
		pts_table_clear(&list->groups);
		sqlite3_free((void *)list->table.columns);
		free(list->key.items);
		free(list);
	}
}
