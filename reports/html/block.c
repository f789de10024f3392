/*
 * Before compression, a block is a line of JSON with the columns' names and the strings, and then
 * each column as doubles: NAN for NULL, and for a text its place among the strings. The first
 * bytes of a column's doubles come first, then the second, and so on, which compresses far better.
 */
#include "reports/html/block.h"

#include <jansson.h>
#include <math.h>
#include <sys/param.h>
#include <zlib.h>

#include "base/array.h"
#include "base/table.h"
#include "reports/rows.h"

#define COMPRESSION_LEVEL 2
/* Rows are not held once they are so many times the budget: they could hardly fit. */
#define BEST_COMPRESSION 32

PTS_DEFINE_DROP(json, json_t, json_decref)

struct column {
	const char *name;
	bool has_texts, has_numbers;
};

struct pts_block {
	const char *name;
	char *column_names;
	size_t budget, held_bytes, rows, offered_rows;
	bool failed;
	PTS_ARRAY(struct column) columns;
	PTS_ARRAY(double) values; /* By row. */
	struct pts_table strings; /* To struct string. */
};

struct string {
	size_t place, first_row, size;
};

struct bytes {
	unsigned char *items;
	size_t size;
};

struct pts_block *pts_block_create(const char *name, size_t budget, const char *columns)
{
	PTS_AUTO(block) struct pts_block *block = calloc(1, sizeof(*block));

	if (!block)
		return NULL;
	*block = (struct pts_block){ name, strdup(columns), budget };
	for (char *rest = block->column_names, *word; (word = strsep(&rest, " "));) {
		struct column *column = PTS_PUSH(&block->columns);

		if (!column)
			return NULL;
		column->name = word;
	}
	return block->column_names ? PTS_MOVE(block) : NULL;
}

void pts_block_free(struct pts_block *block)
{
	if (!block)
		return;
	pts_table_clear(&block->strings);
	free(block->values.items);
	free(block->columns.items);
	free(block->column_names);
	free(block);
}

static double intern(struct pts_block *block, const struct pts_cell *cell)
{
	bool is_new;
	struct string *string = pts_table_obtain(&block->strings, cell->bytes ?: "", cell->size,
						 sizeof(*string), &is_new);

	block->failed |= !string;
	if (string && is_new) {
		*string = (struct string){ pts_table_count(&block->strings) - 1, block->rows,
					   cell->size };
		block->held_bytes += cell->size;
	}
	return string ? (double)string->place : NAN;
}

static double value_of(struct pts_block *block, struct column *column, const struct pts_cell *cell)
{
	if (cell->type == PTS_CELL_TEXT && !column->has_numbers) {
		column->has_texts = true;
		return intern(block, cell);
	}
	if (column->has_texts || (cell->type != PTS_CELL_INTEGER && cell->type != PTS_CELL_REAL))
		return NAN;
	column->has_numbers = true;
	if (cell->type == PTS_CELL_INTEGER)
		return (double)cell->integer;
	return isfinite(cell->real) ? cell->real : NAN;
}

void pts_block_add(struct pts_block *block, const struct pts_cell *cells)
{
	if (!block)
		return;
	block->offered_rows++;
	if (block->failed || block->held_bytes / BEST_COMPRESSION > block->budget)
		return;
	double *values = PTS_EXTEND(&block->values, block->columns.count);

	block->failed = !values;
	for (size_t i = 0; values && i < block->columns.count; i++)
		values[i] = value_of(block, &block->columns.items[i], &cells[i]);
	block->held_bytes += block->columns.count * sizeof(double);
	block->rows++;
}

/* NULL without memory. */
static char *describe(const struct pts_block *block, size_t rows)
{
	PTS_AUTO(json) json_t *columns = json_array();
	PTS_AUTO(json) json_t *strings = json_array();
	bool failed = false;

	PTS_EACH(column, &block->columns)
		failed |= json_array_append_new(
				  columns, json_pack("[sb]", column->name, column->has_texts)) != 0;
	PTS_TABLE_EACH(struct string, string, &block->strings) {
		if (string->first_row >= rows)
			break;
		const struct pts_cell cell = { PTS_CELL_TEXT, .bytes = pts_table_key(string),
					       .size = string->size };
		PTS_AUTO(memory) char *text = pts_cell_string(&cell);

		failed |= json_array_append_new(strings, json_string(text)) != 0;
	}
	PTS_AUTO(json)
	json_t *header = json_pack("{sIsOsO}", "rows", (json_int_t)rows, "columns", columns,
				   "strings", strings);

	return failed ? NULL : json_dumps(header, JSON_COMPACT);
}

static void transpose(const struct pts_block *block, size_t rows, unsigned char *out)
{
	const size_t width = block->columns.count;

	for (size_t column = 0; column < width; column++, out += rows * sizeof(double)) {
		for (size_t row = 0; row < rows; row++) {
			uint64_t bits;

			memcpy(&bits, &block->values.items[row * width + column], sizeof(bits));
			for (size_t plane = 0; plane < sizeof(bits); plane++)
				out[plane * rows + row] = bits >> 8 * plane;
		}
	}
}

/* Compresses the first rows. The items are NULL without memory. */
static struct bytes pack(const struct pts_block *block, size_t rows)
{
	PTS_AUTO(memory) char *header = describe(block, rows);

	if (!header)
		return (struct bytes){ 0 };
	const size_t start = strlen(header) + 1;
	const size_t size = start + rows * block->columns.count * sizeof(double);
	uLongf packed_size = compressBound(size);
	PTS_AUTO(memory) unsigned char *plain = malloc(size);
	PTS_AUTO(memory) unsigned char *packed = malloc(packed_size);

	if (!plain || !packed)
		return (struct bytes){ 0 };
	memcpy(plain, header, start);
	plain[start - 1] = '\n';
	transpose(block, rows, plain + start);
	if (compress2(packed, &packed_size, plain, size, COMPRESSION_LEVEL) != Z_OK)
		return (struct bytes){ 0 };
	return (struct bytes){ PTS_MOVE(packed), packed_size };
}

int pts_block_write(const struct pts_block *block, struct pts_document *document,
		    struct pts_err *err)
{
	if (!block || block->failed)
		return pts_fail_memory(err);
	const size_t budget = MIN(block->budget, document->room);

	for (size_t rows = block->rows;;) {
		const struct bytes packed = pack(block, rows);
		PTS_AUTO(memory) unsigned char *items = packed.items;

		if (!items)
			return pts_fail_memory(err);
		if (packed.size <= budget || !rows) {
			pts_document_add(document, block->name, block->offered_rows - rows, items,
					 packed.size);
			return 0;
		}
		rows = (size_t)(0.9 * (double)rows * (double)budget / (double)packed.size);
	}
}

static struct pts_block *create_for(sqlite3_stmt *rows, const struct pts_block_query *query)
{
	sqlite3_str *names = sqlite3_str_new(NULL);

	for (int i = 0; i < sqlite3_column_count(rows); i++)
		sqlite3_str_appendf(names, "%s%s", i ? " " : "", sqlite3_column_name(rows, i));
	char *columns = sqlite3_str_finish(names);
	struct pts_block *block =
		columns ? pts_block_create(query->name, query->budget, columns) : NULL;

	sqlite3_free(columns);
	return block;
}

int pts_block_write_query(sqlite3 *db, const struct pts_block_query *query,
			  struct pts_document *document, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	int rc = pts_rows_open(db, query->sql, &rows, err);

	if (rc)
		return rc;
	PTS_AUTO(block) struct pts_block *block = create_for(rows, query);
	PTS_AUTO(memory)
	struct pts_cell *cells = block ? calloc(block->columns.count, sizeof(*cells)) : NULL;

	if (!cells)
		return pts_fail_memory(err);
	while ((rc = pts_rows_step(rows, err)) > 0) {
		for (size_t i = 0; i < block->columns.count; i++)
			cells[i] = pts_rows_cell(rows, (int)i);
		pts_block_add(block, cells);
	}
	return rc ?: pts_block_write(block, document, err);
}
