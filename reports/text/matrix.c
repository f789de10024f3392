/* Who sends to whom: a grid of figures for few ranks, a map of blocks of ranks for many. */
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "reports/examined.h"
#include "reports/prose.h"

/* Choosing a rank asks whom it talks to, so its partners are shown too. */
#define PAIRS " FROM pairs WHERE chosen(src) OR chosen(dst)"

enum {
	MAX_SIDE = 32,
	GRID_COLUMN = 11,
	MAP_MARGIN = 14
};

struct traffic {
	double messages, bytes;
};

/* The ranks that take part, in blocks of equal size. */
struct matrix {
	struct pts_ranks ranks;
	size_t block, side;
	struct traffic cells[MAX_SIDE][MAX_SIDE], total;
};

static int find_ranks(const struct pts_scope *scope, struct matrix *matrix, struct pts_err *err)
{
	return pts_ranks_read(scope->db,
			      "SELECT rank FROM ranks WHERE chosen(rank)"
			      " UNION SELECT src" PAIRS " UNION SELECT dst" PAIRS " ORDER BY 1",
			      NULL, &matrix->ranks, err);
}

static size_t block_of(const struct matrix *matrix, sqlite3_stmt *row, int column)
{
	const int64_t *rank = pts_ranks_find(&matrix->ranks, sqlite3_column_int64(row, column));

	return (rank - matrix->ranks.numbers.items) / matrix->block;
}

static int fill(const struct pts_scope *scope, struct matrix *matrix, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	size_t count = matrix->ranks.numbers.count;
	size_t room = MIN(MAX_SIDE, (scope->request->width - MAP_MARGIN) / 2);
	int rc = pts_scope_first(scope, "SELECT src, dst, messages, bytes" PAIRS, &rows, err);

	matrix->block = MAX(1, (count + room - 1) / room);
	matrix->side = (count + matrix->block - 1) / matrix->block;
	for (; rc > 0; rc = pts_rows_next(rows, err)) {
		struct traffic pair = { sqlite3_column_double(rows, 2),
					sqlite3_column_double(rows, 3) };
		struct traffic *cell =
			&matrix->cells[block_of(matrix, rows, 0)][block_of(matrix, rows, 1)];

		cell->messages += pair.messages;
		cell->bytes += pair.bytes;
		matrix->total.messages += pair.messages;
		matrix->total.bytes += pair.bytes;
	}
	return rc;
}

static int show_grid(const struct pts_request *request, const struct matrix *matrix, bool of_bytes,
		     struct pts_err *err)
{
	struct pts_field fields[1 + MAX_SIDE] = { { NULL, of_bytes ? "Bytes   " : "Messages" } };
	char titles[MAX_SIDE][32], label[32];
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;

	for (size_t to = 0; to < matrix->side; to++) {
		snprintf(titles[to], sizeof(titles[to]), "to %" PRId64,
			 matrix->ranks.numbers.items[to]);
		fields[1 + to] = (struct pts_field){ NULL, titles[to],
						     of_bytes ? PTS_STYLE_BYTES : PTS_STYLE_COUNT };
	}
	int rc = pts_sheet_open(request->out, PTS_FORMAT_TEXT, 0, fields, 1 + matrix->side, &sheet,
				err);

	for (size_t from = 0; !rc && from < matrix->side; from++) {
		snprintf(label, sizeof(label), "from %" PRId64, matrix->ranks.numbers.items[from]);
		struct pts_cell cells[1 + MAX_SIDE] = { pts_cell_text(label) };

		for (size_t to = 0; to < matrix->side; to++) {
			const struct traffic *cell = &matrix->cells[from][to];

			cells[1 + to] = cell->messages ? pts_cell_real(of_bytes ? cell->bytes
										: cell->messages)
						       : pts_cell_text(".");
		}
		rc = pts_sheet_add(sheet, cells, err);
	}
	rc = rc ?: pts_sheet_add_line(sheet, "", err);
	return rc ?: pts_sheet_finish(sheet, err);
}

static void show_map_row(FILE *out, const struct matrix *matrix, size_t from, double most)
{
	const int64_t *ranks = matrix->ranks.numbers.items;
	size_t first = from * matrix->block;
	size_t last = MIN(first + matrix->block, matrix->ranks.numbers.count) - 1;
	char label[48];

	if (first == last)
		snprintf(label, sizeof(label), "%" PRId64, ranks[first]);
	else
		snprintf(label, sizeof(label), "%" PRId64 "-%" PRId64, ranks[first], ranks[last]);
	fprintf(out, "%*s ", MAP_MARGIN - 2, label);
	for (size_t to = 0; to < matrix->side; to++) {
		const struct traffic *cell = &matrix->cells[from][to];
		int shade = cell->bytes ? (int)ceil(9 * (cell->bytes / most)) : 0;

		fprintf(out, " %c", cell->messages ? '0' + shade : '.');
	}
	fputc('\n', out);
}

static void show_map(const struct pts_request *request, const struct matrix *matrix)
{
	double most = 0;

	for (size_t from = 0; from < matrix->side; from++)
		for (size_t to = 0; to < matrix->side; to++)
			most = fmax(most, matrix->cells[from][to].bytes);
	fprintf(request->out, "%*s  ", MAP_MARGIN - 2, "from \\ to");
	for (size_t to = 0; to < matrix->side; to += 4)
		fprintf(request->out, "%-*" PRId64, to + 4 < matrix->side ? 8 : 0,
			matrix->ranks.numbers.items[to * matrix->block]);
	fputc('\n', request->out);
	for (size_t from = 0; from < matrix->side; from++)
		show_map_row(request->out, matrix, from, most);
	pts_prose(request, "",
		  "Digits are bytes in ninths of the fullest cell (%s), rounded up; a dot is no "
		  "messages. Look closer with --rank.",
		  pts_figure_of(PTS_STYLE_BYTES, most).text);
	pts_prose_gap(request);
}

static int list_pairs(const struct pts_scope *scope, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ "src", "from" },
		{ "dst", "to" },
		{ "messages", "messages", PTS_STYLE_COUNT },
		{ "bytes", "bytes", PTS_STYLE_BYTES },
		{ NULL, "mean size", PTS_STYLE_BYTES },
	};
	static const struct pts_listing listing = {
		"SELECT src, dst, messages, bytes, 1.0 * bytes / messages" PAIRS
		" ORDER BY bytes DESC, src, dst",
		fields, PTS_COUNT(fields), 10, "pairs"
	};

	return pts_scope_list(scope, &listing, err);
}

static int show_text(const struct pts_scope *scope, struct matrix *matrix, struct pts_err *err)
{
	const struct pts_request *request = scope->request;
	int rc = find_ranks(scope, matrix, err) ?: fill(scope, matrix, err);

	if (rc)
		return rc;
	pts_prose_heading(scope, "Point-to-point messages");
	if (matrix->total.messages && matrix->block == 1 &&
	    (1 + matrix->side) * GRID_COLUMN <= (size_t)request->width) {
		rc = show_grid(request, matrix, true, err)
			     ?: show_grid(request, matrix, false, err);
	} else if (matrix->total.messages) {
		show_map(request, matrix);
		rc = list_pairs(scope, err);
	}
	if (!rc)
		pts_prose(request, "",
			  "%s message%s, %s in all. For collectives, see the mpi "
			  "view.",
			  pts_figure_of(PTS_STYLE_COUNT, matrix->total.messages).text,
			  pts_plural(matrix->total.messages),
			  pts_figure_of(PTS_STYLE_BYTES, matrix->total.bytes).text);
	return rc;
}

static int show(const struct pts_scope *scope, struct pts_err *err)
{
	struct matrix matrix = { 0 };

	if (pts_is_attached(scope->db)) {
		pts_prose(scope->request, "", "Messages are n/a: " PTS_ATTACHED_REASON ".");
		return scope->is_text ? 0 : list_pairs(scope, err);
	}
	int rc = scope->is_text ? show_text(scope, &matrix, err) : list_pairs(scope, err);

	free(matrix.ranks.numbers.items);
	return rc;
}

int pts_view_matrix(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show, err);
}
