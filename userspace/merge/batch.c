#include "merge/batch.h"

#include <string.h>

#include "merge/numbers.h"

/* A statement takes this many rows, or a quarter, or a quarter of that, down to one. */
#define MOST_ROWS 64
#define MAX_HELD_VALUES (1 << 18)

void pts_batch_add(struct pts_batch *batch, const struct pts_db_value *values, size_t count)
{
	if (batch->values.count > MAX_HELD_VALUES)
		pts_batch_write(batch);

	struct pts_db_value *row = PTS_EXTEND(&batch->values, count);

	batch->columns = count;
	if (row)
		memcpy(row, values, count * sizeof(*row));
	else
		batch->db->failure = SQLITE_NOMEM;
}

static int compare_values(const struct pts_db_value *a, const struct pts_db_value *b)
{
	if (a->type != SQLITE_TEXT || b->type != SQLITE_TEXT)
		return pts_compare(a->integer, b->integer);
	return a->text == b->text ? 0 : strcmp(a->text, b->text);
}

static int compare_rows(const void *left, const void *right, void *keys)
{
	const struct pts_db_value *a = *(void *const *)left, *b = *(void *const *)right;

	for (size_t i = 0; i < *(const size_t *)keys; i++) {
		int order = compare_values(&a[i], &b[i]);

		if (order)
			return order;
	}
	return pts_compare(a - b, 0);
}

/* NULL without memory. FAIL spares SQLite the means to undo a statement's earlier rows. */
static char *compose(const struct pts_batch *batch, size_t rows)
{
	sqlite3_str *sql = sqlite3_str_new(NULL);

	sqlite3_str_appendf(sql, "INSERT OR FAIL INTO %s VALUES (?", batch->target->table);
	for (size_t i = 1; i < rows * batch->columns; i++)
		sqlite3_str_appendall(sql, i % batch->columns ? ", ?" : "), (?");
	sqlite3_str_appendall(sql, ")");
	if (batch->target->on_conflict)
		sqlite3_str_appendf(sql, " ON CONFLICT DO %s", batch->target->on_conflict);
	return sqlite3_str_finish(sql);
}

static int insert(const struct pts_batch *batch, struct pts_db_value *const *rows, size_t count)
{
	const uintptr_t key[] = { (uintptr_t)batch->target, count };
	sqlite3_stmt **statement = pts_db_statement(batch->db, key, sizeof(key));
	int rc = statement ? 0 : SQLITE_NOMEM;

	if (statement && !*statement) {
		char *sql = compose(batch, count);

		rc = sql ? sqlite3_prepare_v2(batch->db->handle, sql, -1, statement, NULL)
			 : SQLITE_NOMEM;
		sqlite3_free(sql);
	}
	for (size_t i = 0; !rc && i < count; i++)
		rc = pts_db_bind(*statement, i * batch->columns, rows[i], batch->columns);
	if (rc)
		return rc;
	sqlite3_step(*statement);
	return sqlite3_reset(*statement);
}

static int insert_sorted(const struct pts_batch *batch)
{
	size_t count = batch->values.count / batch->columns, keys = batch->target->keys, done = 0;
	PTS_AUTO(memory) struct pts_db_value **rows = calloc(count, sizeof(void *));
	int rc = 0;

	if (!rows)
		return SQLITE_NOMEM;
	for (size_t i = 0; i < count; i++)
		rows[i] = &batch->values.items[i * batch->columns];
	qsort_r(rows, count, sizeof(void *), compare_rows, &keys);
	for (size_t step = MOST_ROWS; step; step /= 4)
		for (; !rc && count - done >= step; done += step)
			rc = insert(batch, &rows[done], step);
	return rc;
}

void pts_batch_write(struct pts_batch *batch)
{
	if (batch->values.count && !batch->db->failure)
		batch->db->failure = insert_sorted(batch);
	free(batch->values.items);
	*batch = (struct pts_batch){ batch->db, batch->target };
}
