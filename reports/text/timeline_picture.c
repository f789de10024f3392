/* The picture: for each rank, or band of ranks, a row of states and a row of messages. */
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>

#include "base/progress.h"
#include "reports/prose.h"
#include "reports/text/timeline.h"
#include "reports/text/timeline_marks.h"
#include "reports/traced.h"

enum {
	MAX_BANDS = 16,
	MAX_COLUMNS = 400,
	MAX_LETTERS = 12,
	MARGIN = 11, /* For the totals on the right. */
	OTHER_CALL = 'M',
	COMPUTE = '=',
	OFF_CPU = '.',
	UNKNOWN = '?',
	PAUSED = '_',
	TRACED = '#',
	PARTLY_TRACED = '+',
	SAMPLED = '~',
};

struct cell {
	double wall, paused, mpi, off_cpu, sent, received;
	double messages, traced_calls, untraced_calls; /* messages is scaled from the windows. */
	const char *function;
	double lead; /* Of function over the others, in a majority vote among the band's ranks. */
	bool lacks_events;
};

struct band {
	char label[48];
	bool lacks_mpi;
	struct cell cells[MAX_COLUMNS], total;
};

struct letter {
	const char *function;
	char symbol;
};

struct picture {
	const struct pts_scope *scope;
	struct pts_time_axis axis;
	size_t ranks_per_band, band_count;
	int indent;
	bool is_mpi, lacks_cpu, is_estimated, has_windows;
	double busiest;		   /* The most messages in a cell. */
	bool drawn[UCHAR_MAX + 1]; /* The states that the legend must explain. */
	bool drew_unknown_messages;
	struct letter letters[MAX_LETTERS];
	size_t letter_count;
	struct band bands[MAX_BANDS];
};

static void add_bin(struct cell *cell, const struct pts_time_bin *bin)
{
	bool agrees = cell->function && bin->function && !strcmp(cell->function, bin->function);

	cell->wall += bin->wall_ns;
	cell->paused += bin->paused_ns;
	cell->mpi += bin->mpi_ns;
	cell->off_cpu += bin->off_cpu_ns;
	cell->sent += bin->sent.messages;
	cell->received += bin->received.messages;
	cell->messages += bin->estimated_messages;
	cell->traced_calls += bin->traced_calls;
	cell->untraced_calls += bin->untraced_calls;
	cell->lacks_events |= bin->lacks_events;
	cell->lead += agrees ? bin->mpi_ns : -bin->mpi_ns;
	if (cell->lead < 0) {
		cell->function = bin->function;
		cell->lead = -cell->lead;
	}
}

/* Exactly, or by scaling from a window in the same column. */
static bool knows_messages(const struct cell *cell)
{
	return !cell->lacks_events || (cell->traced_calls && cell->untraced_calls);
}

static void label_bands(struct picture *picture)
{
	const int64_t *ranks = picture->scope->ranks.numbers.items;
	size_t count = picture->scope->ranks.numbers.count;

	picture->ranks_per_band = (count + MAX_BANDS - 1) / MAX_BANDS;
	picture->indent = sizeof("  messages");
	for (size_t first = 0; first < count; first += picture->ranks_per_band) {
		struct band *band = &picture->bands[picture->band_count++];
		size_t last = pts_min(first + picture->ranks_per_band, count) - 1;

		if (first == last)
			snprintf(band->label, sizeof(band->label), "rank %" PRId64, ranks[first]);
		else
			snprintf(band->label, sizeof(band->label), "ranks %" PRId64 "-%" PRId64,
				 ranks[first], ranks[last]);
		picture->indent = pts_max(picture->indent, strlen(band->label) + 1);
	}
}

static int fill(struct picture *picture, struct pts_err *err)
{
	struct pts_time_bin bins[MAX_COLUMNS];
	struct pts_timeline timeline = { bins };
	PTS_TASK("drawing the timeline", picture->scope->ranks.numbers.count);

	for (size_t i = 0; i < picture->scope->ranks.numbers.count; i++) {
		struct band *band = &picture->bands[i / picture->ranks_per_band];
		int rc = pts_timeline_of(picture->scope, i, &picture->axis, &timeline, err);

		if (rc)
			return rc;
		pts_progress_add(1);
		band->lacks_mpi |= !timeline.knows_mpi || (!picture->is_mpi && !timeline.knows_cpu);
		picture->lacks_cpu |= !timeline.knows_cpu;
		picture->is_estimated |= timeline.is_estimated;
		for (size_t column = 0; column < picture->axis.bins; column++) {
			struct cell *cell = &band->cells[column];

			add_bin(cell, &bins[column]);
			add_bin(&band->total, &bins[column]);
			if (knows_messages(cell))
				picture->busiest = fmax(picture->busiest, cell->messages);
		}
		picture->has_windows |= band->total.untraced_calls > 0;
	}
	return 0;
}

static bool is_free(const struct picture *picture, int symbol)
{
	for (size_t i = 0; i < picture->letter_count; i++)
		if (picture->letters[i].symbol == symbol)
			return false;
	return symbol >= 'A' && symbol <= 'Z' && symbol != OTHER_CALL;
}

/* The first free letter of the name after "MPI_". */
static char letter_of(struct picture *picture, const char *function)
{
	const char *name = function ? strchr(function, '_') : NULL;

	if (!name)
		return OTHER_CALL;
	for (size_t i = 0; i < picture->letter_count; i++)
		if (!strcmp(picture->letters[i].function, function))
			return picture->letters[i].symbol;
	for (; *name && picture->letter_count < MAX_LETTERS; name++) {
		char symbol = toupper((unsigned char)*name);

		if (is_free(picture, symbol)) {
			picture->letters[picture->letter_count++] =
				(struct letter){ function, symbol };
			return symbol;
		}
	}
	return OTHER_CALL;
}

static char state_of(struct picture *picture, const struct band *band, const struct cell *cell)
{
	if (cell->paused > cell->wall)
		return PAUSED;
	if (!cell->wall)
		return ' ';
	if (band->lacks_mpi)
		return UNKNOWN;
	if (cell->mpi >= 0.75 * cell->wall)
		return letter_of(picture, cell->function);
	if (cell->mpi >= 0.25 * cell->wall)
		return tolower(letter_of(picture, cell->function));
	return 2 * cell->off_cpu > cell->wall - cell->mpi ? OFF_CPU : COMPUTE;
}

/* With many messages every column would hold both arrows, which tells nothing. */
static bool shows_arrows(const struct picture *picture)
{
	double messages = 0;

	for (size_t i = 0; i < picture->band_count; i++)
		messages += picture->bands[i].total.messages;
	return messages < 2.0 * picture->band_count * picture->axis.bins;
}

static char traffic_of(const struct picture *picture, const struct cell *cell)
{
	if (!knows_messages(cell) || (cell->lacks_events && shows_arrows(picture)))
		return UNKNOWN;
	if (!cell->messages)
		return ' ';
	if (!shows_arrows(picture))
		return '0' + (int)ceil(9 * (cell->messages / picture->busiest));
	return !cell->received ? '>' : !cell->sent ? '<' : '*';
}

static void draw_states(struct picture *picture, const struct band *band)
{
	FILE *out = picture->scope->request->out;

	fprintf(out, "%-*s", picture->indent, band->label);
	for (size_t column = 0; column < picture->axis.bins; column++) {
		unsigned char state = state_of(picture, band, &band->cells[column]);

		picture->drawn[state] = true;
		fputc(state, out);
	}
	if (picture->is_mpi && !band->lacks_mpi && band->total.wall)
		fprintf(out, " %5.0f%% MPI", 100 * band->total.mpi / band->total.wall);
	fputc('\n', out);
}

static void draw_messages(struct picture *picture, const struct band *band)
{
	char row[MAX_COLUMNS];
	int length = 0;

	for (size_t column = 0; column < picture->axis.bins; column++) {
		row[column] = traffic_of(picture, &band->cells[column]);
		picture->drew_unknown_messages |= row[column] == UNKNOWN;
		length = row[column] == ' ' ? length : (int)column + 1;
	}
	fprintf(picture->scope->request->out, "%-*s%.*s\n", length ? picture->indent : 0,
		"  messages", length, row);
}

static char tracing_of(const struct cell *cell)
{
	if (!cell->wall)
		return ' ';
	return !cell->lacks_events ? TRACED : cell->traced_calls ? PARTLY_TRACED : SAMPLED;
}

static void draw_tracing(const struct picture *picture, const struct band *band)
{
	FILE *out = picture->scope->request->out;
	double calls = band->total.traced_calls + band->total.untraced_calls;

	fprintf(out, "%-*s", picture->indent, "  traced");
	for (size_t column = 0; column < picture->axis.bins; column++)
		fputc(tracing_of(&band->cells[column]), out);
	if (calls)
		fprintf(out, " %6s", pts_traced_percent(band->total.traced_calls / calls).text);
	fputc('\n', out);
}

static void explain(const struct picture *picture, const char *symbols, const char *meaning)
{
	char label[16];

	snprintf(label, sizeof(label), "  %-5s", symbols);
	pts_prose(picture->scope->request, label, "%s", meaning);
}

static void explain_letter(const struct picture *picture, char symbol, const char *meaning)
{
	const char symbols[] = { symbol, ' ', tolower(symbol), '\0' };

	if (picture->drawn[(int)symbol] || picture->drawn[tolower(symbol)])
		explain(picture, symbols, meaning);
}

static void explain_states(const struct picture *picture)
{
	if (picture->drawn[COMPUTE])
		explain(picture, "=", picture->lacks_cpu ? "outside MPI" : "computing");
	if (picture->drawn[OFF_CPU])
		explain(picture, ".", "off the CPU: asleep, blocked or preempted");
	for (size_t i = 0; i < picture->letter_count; i++)
		explain_letter(picture, picture->letters[i].symbol, picture->letters[i].function);
	explain_letter(picture, OTHER_CALL, "another MPI function");
	if (picture->letter_count || picture->drawn[OTHER_CALL] ||
	    picture->drawn[tolower(OTHER_CALL)])
		explain(picture, "",
			"(capital: MPI takes 3/4 of the column or more; small: 1/4 or more)");
	if (picture->drawn[PAUSED])
		explain(picture, "_", "not recorded: paused");
	if (picture->drawn[' '] && picture->scope->request->window.region)
		explain(picture, "",
			"(blank: outside the region; a column shows only its time within)");
	if (picture->drawn[UNKNOWN] || picture->drew_unknown_messages)
		explain(picture, "?", "not measured, or not traced");
}

static void explain_all(const struct picture *picture)
{
	const struct pts_request *request = picture->scope->request;

	pts_prose(request, "", "Each column is %s. Times count from %s.",
		  pts_figure_of(PTS_STYLE_DURATION, pts_seconds(picture->axis.bin_ns)).text,
		  pts_profile_model(request->profile)->is_attached ? "the attach"
								   : "the start of the job");
	explain_states(picture);
	if (picture->busiest && shows_arrows(picture))
		explain(picture, "> <", "messages sent, received; * is both");
	else if (picture->busiest)
		pts_prose(request, "  1-9  ", "messages sent and received, from few to %s a column",
			  pts_figure_of(PTS_STYLE_COUNT, picture->busiest).text);
	if (picture->has_windows) {
		explain(picture, "# +", "all calls traced, some traced");
		explain(picture, "~", "no call traced: drawn from samples alone");
		pts_timeline_tell_share(picture->scope,
					"Messages in a column with + are estimates, scaled from "
					"the windows by the count of calls.");
	}
	if (picture->is_estimated)
		pts_prose(request, "", "%s from samples, and is only as fine as they are frequent.",
			  picture->is_mpi ? "The time of polls and untraced calls comes"
					  : "The picture comes");
	if (picture->ranks_per_band > 1)
		pts_prose(request, "",
			  "A row is the average of up to %zu ranks; choose %d or fewer with --rank "
			  "to "
			  "see each.",
			  picture->ranks_per_band, MAX_BANDS);
}

int pts_timeline_draw(const struct pts_scope *scope, struct pts_span span, struct pts_err *err)
{
	const struct pts_request *request = scope->request;
	PTS_AUTO(memory) struct picture *picture = calloc(1, sizeof(*picture));
	PTS_AUTO(mark_rows) struct pts_mark_rows marks = { scope };
	bool has_messages = false;

	if (!picture)
		return pts_fail_memory(err);
	picture->scope = scope;
	picture->is_mpi = pts_profile_model(request->profile)->ranks.items[0].is_mpi;
	label_bands(picture);
	picture->axis = pts_time_axis_of(
		span, pts_clamp(request->width - picture->indent - MARGIN, 1, MAX_COLUMNS));

	int rc = fill(picture, err);

	if (rc)
		return rc;
	for (size_t i = 0; i < picture->band_count; i++)
		has_messages |= picture->busiest || picture->bands[i].total.lacks_events;
	has_messages &= !pts_profile_model(request->profile)->is_attached;
	pts_timeline_draw_axis(request->out, &picture->axis, picture->indent);
	for (size_t i = 0; i < picture->band_count; i++) {
		draw_states(picture, &picture->bands[i]);
		if (has_messages)
			draw_messages(picture, &picture->bands[i]);
		if (picture->has_windows)
			draw_tracing(picture, &picture->bands[i]);
		rc = pts_mark_rows_draw(&marks, i * picture->ranks_per_band, &picture->axis,
					picture->indent, err);
		if (rc)
			return rc;
	}
	pts_prose_gap(request);
	explain_all(picture);
	pts_mark_rows_explain(&marks, picture->ranks_per_band > 1);
	return 0;
}
