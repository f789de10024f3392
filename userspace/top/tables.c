#include "top/tables.h"

#include <strings.h>

const char *const pts_top_table_names[] = { "ranks", "nodes", "functions", "findings", NULL };
const char *const pts_top_state_names[] = { "computing", "mpi",	  "off-cpu", "paused",
					    "frozen",	 "ended", "silent" };

#define FIELD(key, title, style, cell) { key, title, PTS_STYLE_##style },
#define CELL(key, title, style, cell) cell,
#define TEXT(text) pts_cell_text(text)
/* Statuses have single precision, so further digits would be noise. */
#define REAL(number) pts_cell_real(round(100.0 * (number)) / 100)
#define SECONDS(number) pts_cell_real(round(1e6 * (number)) / 1e6)
#define PERCENT(share) REAL(100 * (share))
#define WHOLE_IF(is_known, number) ((is_known) ? pts_cell_integer(number) : pts_cell_null())
#define OF_RANK(figure) pts_top_figure(rank, PTS_RANK_##figure)
#define OF_NODE(figure) node->figures[PTS_NODE_##figure]

/* clang-format off */
#define RANK_NUMBERS(X) \
	X("rank", "rank", PLAIN, WHOLE_IF(row->rank >= 0, row->rank)) \
	X("pid", NULL, PLAIN, pts_cell_integer(row->pid))
#define RANK_TEXTS(X) \
	X("name", NULL, NAME, TEXT(pts_status_string(rank->status, row->name))) \
	X("host", "node", NAME, TEXT(rank->node->watched->name)) \
	X("state", NULL, PLAIN, TEXT(pts_top_state_names[rank->state])) \
	X("call", NULL, PLAIN, TEXT(is_in_call ? call : NULL)) \
	X("file", NULL, PLAIN, TEXT(rank->site ? rank->site->file : NULL)) \
	X("line", NULL, PLAIN, WHOLE_IF(rank->site && rank->site->line, rank->site->line)) \
	X(NULL, "state", PLAIN, TEXT(doing))
#define RANK_FIGURES(X) \
	X("call_s", NULL, SECONDS, SECONDS(is_in_call ? row->call_s : NAN)) \
	X("call_timed", NULL, PLAIN, WHOLE_IF(is_in_call, row->call_is_timed != 0)) \
	X("peer", NULL, PLAIN, WHOLE_IF(is_in_call && row->peer >= 0, row->peer)) \
	X("compute_pct", "comp%", PERCENT, PERCENT(OF_RANK(COMPUTE))) \
	X("mpi_pct", "MPI%", PERCENT, PERCENT(OF_RANK(MPI))) \
	X("off_cpu_pct", "off%", PERCENT, PERCENT(OF_RANK(OFF_CPU))) \
	X("apart_pct", NULL, PERCENT, PERCENT(rank->apart)) \
	X("cpu_pct", NULL, PERCENT, PERCENT(OF_RANK(CPUS))) \
	X("delayed_pct", NULL, PERCENT, PERCENT(OF_RANK(DELAYED))) \
	X("calls_per_s", NULL, COUNT, REAL(OF_RANK(CALLS))) \
	X("messages_per_s", "msg/s", COUNT, REAL(OF_RANK(MESSAGES))) \
	X("bytes_per_s", "sent/s", BYTES, REAL(OF_RANK(MESSAGE_BYTES))) \
	X("faults_per_s", NULL, COUNT, REAL(OF_RANK(FAULTS))) \
	X("disk_bytes_per_s", NULL, BYTES, REAL(OF_RANK(DISK_BYTES))) \
	X("resident_bytes", NULL, BYTES, REAL(OF_RANK(RESIDENT))) \
	X("seconds", NULL, SECONDS, SECONDS(interval_of(rank)))
#define RANK_HEAT(X) \
	X("function_pct", "hot%", PERCENT, PERCENT(rank->hottest_share)) \
	X("function", "hottest function", NAME, TEXT(rank->hottest ? rank->hottest->name : NULL))

#define NODE_COLUMNS(X) \
	X("host", "node", NAME, TEXT(watched->name)) \
	X("state", "state", PLAIN, TEXT(state_of(watched))) \
	X("silent_s", NULL, SECONDS, \
	  REAL(watched->is_silent ? pts_seconds(picture->now - watched->changed_at) : NAN)) \
	X("sampler", NULL, PLAIN, \
	  TEXT(head ? pts_status_string(&watched->status, head->sampler) : NULL)) \
	X("ranks", "ranks", COUNT, WHOLE_IF(head, node->ranks)) \
	X("compute_pct", "comp%", PERCENT, PERCENT(node->compute)) \
	X("apart_pct", NULL, PERCENT, PERCENT(node->apart)) \
	X("cpus", "CPUs", COUNT, WHOLE_IF(head, head->cpus)) \
	X("cpu_busy_pct", "busy%", PERCENT, PERCENT(OF_NODE(BUSY))) \
	X("load", "load", PERCENT, REAL(OF_NODE(LOAD))) \
	X("memory_bytes", "memory", BYTES, REAL(OF_NODE(MEMORY))) \
	X("memory_total_bytes", NULL, BYTES, REAL(OF_NODE(MEMORY_TOTAL))) \
	X("tx_bytes_per_s", "sent/s", BYTES, REAL(OF_NODE(SENT_BYTES))) \
	X("rx_bytes_per_s", "received/s", BYTES, REAL(OF_NODE(RECEIVED_BYTES))) \
	X("retransmits_per_s", NULL, COUNT, REAL(OF_NODE(RETRANSMITS)))

#define FUNCTION_COLUMNS(X) \
	X("cpu_pct", "CPU%", PERCENT, PERCENT(function->cpus / picture->cpus)) \
	X("ranks", "ranks", COUNT, pts_cell_integer(function->ranks)) \
	X("function", "function", NAME, TEXT(function->name)) \
	X("object", "object", NAME, TEXT(function->object))

#define FINDING_COLUMNS(X) \
	X("kind", "kind", PLAIN, TEXT(finding->kind)) \
	X("gain_pct", "gain%", PERCENT, PERCENT(finding->share)) \
	X("rank", "rank", PLAIN, \
	  WHOLE_IF(finding->rank && finding->rank->row->rank >= 0, finding->rank->row->rank)) \
	X("host", "node", NAME, TEXT(finding->node ? finding->node->watched->name : NULL)) \
	X("culprit", "culprit", NAME, TEXT(*finding->culprit ? finding->culprit : NULL)) \
	X("evidence", "evidence", NAME, TEXT(finding->evidence))
/* clang-format on */

static const struct pts_field rank_fields[] = { RANK_NUMBERS(FIELD) RANK_TEXTS(FIELD)
							RANK_FIGURES(FIELD) };
static const struct pts_field heat_fields[] = { RANK_HEAT(FIELD) };
static const struct pts_field variable_fields[] = { RANK_NUMBERS(FIELD) RANK_FIGURES(FIELD) };
static const struct pts_field node_fields[] = { NODE_COLUMNS(FIELD) };
static const struct pts_field function_fields[] = { FUNCTION_COLUMNS(FIELD) };
static const struct pts_field finding_fields[] = { FINDING_COLUMNS(FIELD) };

#define MOST_RANK_FIELDS                                                                           \
	(PTS_COUNT(rank_fields) + PTS_COUNT(heat_fields) + PTS_MAX_COUNTERS +                      \
	 (size_t)2 * PTS_MAX_OWN_METRICS)
_Static_assert(MOST_RANK_FIELDS <= PTS_TOP_MAX_FIELDS, "a row has room for all");

static bool has_key(const struct pts_field *fields, size_t count, const char *key)
{
	for (size_t i = 0; i < count; i++)
		if (fields[i].key && !strcasecmp(fields[i].key, key))
			return true;
	return false;
}

bool pts_top_is_rank_column(const char *key)
{
	return has_key(rank_fields, PTS_COUNT(rank_fields), key) ||
	       has_key(heat_fields, PTS_COUNT(heat_fields), key);
}

static void add_fields(struct pts_top_layout *layout, const struct pts_field *fields, size_t size)
{
	memcpy(layout->fields + layout->count, fields, size);
	layout->count += size / sizeof(*fields);
}

static void lay_out_ranks(const struct pts_top_picture *picture, struct pts_top_layout *out)
{
	add_fields(out, rank_fields, sizeof(rank_fields));
	/* Processes have no rank and send nothing, so their ids and names take those places. */
	for (size_t i = 0; !picture->is_mpi && i < out->count; i++) {
		const char *key = out->fields[i].key ?: "";

		if (!strcmp(key, "pid") || !strcmp(key, "name"))
			out->fields[i].title = key;
		if (strstr(" rank mpi_pct messages_per_s bytes_per_s ",
			   PTS_FIGURE(" %s ", key).text))
			out->fields[i].title = NULL;
	}
	for (size_t i = 0; i < picture->counter_count; i++)
		out->fields[out->count++] = (struct pts_field){ picture->counters[i] };
	for (size_t i = 0; i < picture->metrics->count; i++) {
		const char *name = picture->metrics->items[i].name;

		out->fields[out->count++] = (struct pts_field){ NULL, name, PTS_STYLE_COUNT };
		out->fields[out->count++] = (struct pts_field){ name };
	}
	add_fields(out, heat_fields, sizeof(heat_fields));
	out->rows = picture->ranks.count;
}

void pts_top_lay_out(const struct pts_top_picture *picture, enum pts_top_table table,
		     struct pts_top_layout *out)
{
	out->count = 0;
	if (table == PTS_TOP_RANKS) {
		lay_out_ranks(picture, out);
	} else if (table == PTS_TOP_NODES) {
		add_fields(out, node_fields, sizeof(node_fields));
		out->rows = picture->nodes.count;
	} else if (table == PTS_TOP_FUNCTIONS) {
		add_fields(out, function_fields, sizeof(function_fields));
		out->rows = picture->functions.count;
	} else {
		add_fields(out, finding_fields, sizeof(finding_fields));
		out->rows = picture->findings.count;
	}
}

static double interval_of(const struct pts_top_rank *rank)
{
	return rank->is_running ? rank->status->head->interval_s : NAN;
}

static struct pts_result count_of(const struct pts_top_rank *rank, size_t counter)
{
	int at = rank->node->counters[counter];

	if (at < 0)
		return (struct pts_result){ NAN };
	return (struct pts_result){ round(rank->row->counts[at] * interval_of(rank)),
				    rank->row->scaled >> at & 1 };
}

static void say_doing(const struct pts_top_rank *rank, const char *call, char *out, size_t size)
{
	const struct pts_status_rank *row = rank->row;

	if (rank->state != PTS_STATE_IN_MPI)
		snprintf(out, size, "%s", pts_top_state_names[rank->state]);
	else if (row->call_s > 0)
		snprintf(out, size, "%.40s %s%s", call, row->call_is_timed ? "" : ">",
			 pts_figure_duration(row->call_s).text);
	else
		snprintf(out, size, "%.40s", call);
}

__attribute__((nonnull)) static void fill_rank(const struct pts_top_picture *picture,
					       const struct pts_top_rank *rank,
					       struct pts_top_row *out)
{
	const struct pts_status_rank *row = rank->row;
	const char *call = pts_status_string(rank->status, row->site.call), *doing = out->doing;
	bool is_in_call = rank->state == PTS_STATE_IN_MPI;

	say_doing(rank, call, out->doing, sizeof(out->doing));

	const struct pts_cell cells[] = { RANK_NUMBERS(CELL) RANK_TEXTS(CELL) RANK_FIGURES(CELL) };
	const struct pts_cell heat[] = { RANK_HEAT(CELL) };
	struct pts_cell *next = mempcpy(out->cells, cells, sizeof(cells));

	for (size_t i = 0; i < picture->counter_count; i++)
		*next++ = REAL(count_of(rank, i).value);
	for (size_t i = 0; i < picture->metrics->count; i++) {
		out->figures[i] = pts_own_metric_figure(rank->metrics[i]);
		*next++ = TEXT(out->figures[i].text);
		*next++ = pts_cell_real(rank->metrics[i].value);
	}
	memcpy(next, heat, sizeof(heat));
}

static const char *state_of(const struct pts_watched_node *node)
{
	if (node->has_ended)
		return "ended";
	if (node->error && node->error != -ENODATA && (node->is_silent || !node->status.head))
		return "unreadable";
	if (node->is_silent)
		return "silent";
	return node->status.head ? "live" : "starting";
}

static void fill_node(const struct pts_top_picture *picture, const struct pts_top_node *node,
		      struct pts_top_row *out)
{
	const struct pts_watched_node *watched = node->watched;
	const struct pts_status_head *head = watched->status.head;
	const struct pts_cell cells[] = { NODE_COLUMNS(CELL) };

	memcpy(out->cells, cells, sizeof(cells));
}

static void fill_function(const struct pts_top_picture *picture,
			  const struct pts_top_function *function, struct pts_top_row *out)
{
	const struct pts_cell cells[] = { FUNCTION_COLUMNS(CELL) };

	memcpy(out->cells, cells, sizeof(cells));
}

static void fill_finding(const struct pts_top_finding *finding, struct pts_top_row *out)
{
	const struct pts_cell cells[] = { FINDING_COLUMNS(CELL) };

	memcpy(out->cells, cells, sizeof(cells));
}

void pts_top_fill(const struct pts_top_picture *picture, enum pts_top_table table, size_t index,
		  struct pts_top_row *out)
{
	if (table == PTS_TOP_RANKS)
		fill_rank(picture, &picture->ranks.items[index], out);
	else if (table == PTS_TOP_NODES)
		fill_node(picture, &picture->nodes.items[index], out);
	else if (table == PTS_TOP_FUNCTIONS)
		fill_function(picture, picture->functions.items[index], out);
	else
		fill_finding(&picture->findings.items[index], out);
}

static void give_values(const struct pts_top_picture *picture, const struct pts_top_rank *rank,
			struct pts_variable *variable)
{
	const struct pts_status_rank *row = rank->row;
	bool is_in_call = rank->state == PTS_STATE_IN_MPI;
	const struct pts_cell cells[] = { RANK_NUMBERS(CELL) RANK_FIGURES(CELL) };

	for (size_t i = 0; i < PTS_COUNT(cells); i++, variable++)
		variable->value = pts_top_number(&cells[i]);
	for (size_t i = 0; i < picture->counter_count; i++, variable++) {
		struct pts_result count = count_of(rank, i);

		variable->value = count.value;
		variable->is_estimate = count.is_estimate;
	}
}

int pts_top_evaluate_metrics(struct pts_top_picture *picture, struct pts_err *err)
{
	const struct pts_own_metrics *metrics = picture->metrics;
	struct pts_variable items[PTS_COUNT(variable_fields) + PTS_MAX_COUNTERS];
	struct pts_variables variables = { items };
	struct pts_result unused[PTS_MAX_OWN_METRICS];

	if (!metrics->count)
		return 0;
	for (size_t i = 0; i < metrics->count; i++)
		if (pts_top_is_rank_column(metrics->items[i].name))
			return pts_fail(err, -EINVAL,
					"\"%s\" is a column already; give the metric another name",
					metrics->items[i].name);
	for (size_t i = 0; i < PTS_COUNT(variable_fields); i++)
		items[variables.count++] = (struct pts_variable){ variable_fields[i].key, NAN };
	for (size_t i = 0; i < picture->counter_count; i++)
		items[variables.count++] = (struct pts_variable){ picture->counters[i], NAN };
	int rc = pts_own_metrics_evaluate(metrics, variables, unused, err);

	for (size_t i = 0; !rc && i < picture->ranks.count; i++) {
		give_values(picture, &picture->ranks.items[i], items);
		rc = pts_own_metrics_evaluate(metrics, variables, picture->ranks.items[i].metrics,
					      err);
	}
	return rc;
}
