#include "reports/metric_columns.h"

#include <math.h>

static bool is_number(const struct pts_field *field)
{
	return field->key && field->style != PTS_STYLE_NAME && field->style != PTS_STYLE_JSON;
}

/* A name that ends each line of text stays there. */
static size_t place_in(const struct pts_listing *listing)
{
	const struct pts_field *last = &listing->fields[listing->field_count - 1];

	return listing->field_count - (!last->key && last->style == PTS_STYLE_PLAIN);
}

static bool add_fields(struct pts_metric_columns *columns)
{
	const struct pts_listing *listing = columns->listing;
	size_t added = 2 * columns->metrics->count;
	struct pts_field *fields = PTS_EXTEND(&columns->fields, listing->field_count + added);

	if (!fields)
		return false;
	columns->place = place_in(listing);
	for (size_t i = 0; i < listing->field_count; i++)
		fields[i < columns->place ? i : i + added] = listing->fields[i];
	fields += columns->place;
	for (size_t i = 0; i < columns->metrics->count; i++) {
		*fields++ = (struct pts_field){ columns->metrics->items[i].name };
		*fields++ = (struct pts_field){ NULL, columns->metrics->items[i].name,
						PTS_STYLE_COUNT };
	}
	return true;
}

static bool add_variable(struct pts_metric_columns *columns, const char *name)
{
	struct pts_variable *variable = PTS_PUSH(&columns->variables);

	if (variable)
		variable->name = name;
	return variable;
}

static bool add_extra(struct pts_metric_columns *columns, sqlite3_stmt *row)
{
	const char *key = pts_rows_text(row, 0) ?: "", *name = pts_rows_text(row, 1) ?: "";
	bool is_new;
	struct pts_table *values =
		pts_table_obtain(&columns->extras, name, strlen(name), sizeof(*values), &is_new);

	if (!values || (is_new && !add_variable(columns, pts_table_key(values))))
		return false;
	struct pts_result *sum = pts_table_obtain(values, key, strlen(key), sizeof(*sum), NULL);

	if (sum) {
		sum->value += pts_rows_number(row, 2);
		sum->is_estimate |= pts_rows_number(row, 3) > 0;
	}
	return sum;
}

static int load_extras(struct pts_metric_columns *columns, sqlite3 *db, struct pts_err *err)
{
	PTS_AUTO(rows) sqlite3_stmt *rows = NULL;
	int rc = pts_rows_open(db, columns->listing->extras, &rows, err);

	while (!rc && (rc = pts_rows_step(rows, err)) > 0)
		rc = add_extra(columns, rows) ? 0 : pts_fail_memory(err);
	return rc;
}

static int evaluate(struct pts_metric_columns *columns, struct pts_err *err)
{
	return pts_own_metrics_evaluate(
		columns->metrics,
		(struct pts_variables){ columns->variables.items, columns->variables.count },
		columns->results, err);
}

static int check_names(const struct pts_metric_columns *columns, struct pts_err *err)
{
	const struct pts_listing *listing = columns->listing;

	for (size_t i = 0; i < listing->field_count; i++)
		for (size_t m = 0; listing->fields[i].key && m < columns->metrics->count; m++)
			if (!strcasecmp(listing->fields[i].key, columns->metrics->items[m].name))
				return pts_fail(err, -EINVAL,
						"--metric %s: that name is taken; choose another",
						columns->metrics->items[m].name);
	return 0;
}

int pts_metric_columns_open(const struct pts_scope *scope, const struct pts_listing *listing,
			    struct pts_metric_columns *out, struct pts_err *err)
{
	static const struct pts_own_metrics none;
	bool applies = listing->takes_metrics && scope->request->metrics;

	*out = (struct pts_metric_columns){ applies ? scope->request->metrics : &none, listing };
	if (!add_fields(out))
		return pts_fail_memory(err);
	if (!applies)
		return 0;
	for (size_t i = 0; i < listing->field_count; i++)
		if (is_number(&listing->fields[i]) && !add_variable(out, listing->fields[i].key))
			return pts_fail_memory(err);

	int rc = listing->extras ? load_extras(out, scope->db, err) : 0;

	return rc ?: check_names(out, err) ?: evaluate(out, err);
}

void pts_metric_columns_release(struct pts_metric_columns *columns)
{
	PTS_TABLE_EACH(struct pts_table, values, &columns->extras)
		pts_table_clear(values);
	pts_table_clear(&columns->extras);
	free(columns->fields.items);
	free(columns->variables.items);
}

int pts_metric_columns_evaluate(struct pts_metric_columns *columns, sqlite3_stmt *row,
				struct pts_err *err)
{
	const struct pts_listing *listing = columns->listing;
	struct pts_variable *variable = columns->variables.items;

	if (!columns->metrics->count)
		return 0;
	for (int i = 0; i < (int)listing->field_count; i++)
		if (is_number(&listing->fields[i]))
			variable++->value = sqlite3_column_type(row, i) == SQLITE_TEXT
						    ? NAN
						    : pts_rows_number(row, i);

	/* On a copy: asking for a number's text would change the row. */
	sqlite3_value *first = sqlite3_value_dup(sqlite3_column_value(row, 0));
	const char *key = (const char *)sqlite3_value_text(first) ?: "";

	PTS_TABLE_EACH(struct pts_table, values, &columns->extras) {
		const struct pts_result *extra = pts_table_find(values, key, strlen(key));

		variable->value = extra ? extra->value : NAN;
		variable++->is_estimate = extra && extra->is_estimate;
	}
	sqlite3_value_free(first);
	return evaluate(columns, err);
}

int pts_metric_columns_copy(struct pts_metric_columns *columns, sqlite3_stmt *row,
			    struct pts_sheet *sheet, struct pts_err *err)
{
	size_t added = 2 * columns->metrics->count;
	struct pts_cell cells[columns->fields.count];
	struct pts_figure shown[PTS_MAX_OWN_METRICS];
	int rc = pts_metric_columns_evaluate(columns, row, err);

	if (rc)
		return rc;
	for (size_t i = 0; i < columns->listing->field_count; i++)
		cells[i < columns->place ? i : i + added] = pts_rows_cell(row, (int)i);
	for (size_t i = 0; i < columns->metrics->count; i++) {
		shown[i] = pts_own_metric_figure(columns->results[i]);
		cells[columns->place + 2 * i] = pts_cell_real(columns->results[i].value);
		cells[columns->place + 2 * i + 1] = pts_cell_text(shown[i].text);
	}
	return pts_sheet_add(sheet, cells, err);
}
