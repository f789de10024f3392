#include "top/overview.h"

#include <stdarg.h>
#include <sys/param.h>

#include "reports/escape.h"
#include "reports/prose.h"
#include "top/listing.h"

#define LABEL_WIDTH 10
#define LONGEST_ITEM 44
#define MOST_FINDINGS 4
#define NARROWEST_PROSE 40
#define MOST_CALLS 64
#define SAMPLED_LONG_S 2.5

#define COUNT(number) pts_figure_count((double)(number)).text

/* A label, and as many items as fit. */
struct line {
	FILE *out;
	const char *label;
	int width, used;
	bool is_full;
};

static PTS_PRINTF(2, 3) void add(struct line *line, const char *format, ...)
{
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	PTS_AUTO(memory) char *safe = pts_escape_terminal(text, strlen(text));
	int width = safe ? (int)pts_escape_width(safe) : 0;

	line->is_full |= line->used && line->used + 2 + width > line->width;
	if (!safe || line->is_full)
		return;
	fprintf(line->out, "%-*s%s", line->used ? 2 : LABEL_WIDTH, line->used ? "," : line->label,
		safe);
	line->used += (line->used ? 2 : LABEL_WIDTH) + width;
}

static void pts_drop_line(const struct line *line)
{
	if (line->used)
		fputc('\n', line->out);
}

#define LINE(label) PTS_AUTO(line) struct line line = { out, label, width }

static void write_title(const struct pts_top_picture *picture, FILE *out)
{
	size_t ranks = picture->ranks.count, nodes = picture->nodes.count;
	const char *noun = picture->is_mpi ? "rank" : "process";

	pts_escape_print(out, picture->watch->dir);
	fprintf(out, ": %s %s%s on %s node%s", COUNT(ranks), noun,
		ranks == 1 ? "" : (picture->is_mpi ? "s" : "es"), COUNT(nodes),
		pts_plural((double)nodes));
	if (picture->watch->has_ended)
		fputs(", ended", out);
	else if (!isnan(picture->job_s))
		fprintf(out, ", %.0f:%02.0f:%02.0f into the job", floor(picture->job_s / 3600),
			floor(fmod(picture->job_s / 60, 60)), floor(fmod(picture->job_s, 60)));
	if (picture->sampled_s > SAMPLED_LONG_S)
		fprintf(out, "; samples of the last %.0f s", picture->sampled_s);
	fputc('\n', out);
}

static void write_states(const struct pts_top_picture *picture, FILE *out, int width)
{
	static const char *const phrases[PTS_RANK_STATES] = {
		[PTS_STATE_IN_MPI] = "in MPI", [PTS_STATE_OFF_CPU] = "off the CPU"
	};
	LINE("State");

	for (int state = 0; state < PTS_RANK_STATES; state++)
		if (picture->states[state])
			add(&line, "%s %s", COUNT(picture->states[state]),
			    phrases[state] ?: pts_top_state_names[state]);
	if (picture->unheard)
		add(&line, "%s with no status (ended, or not begun)", COUNT(picture->unheard));
}

struct call {
	const char *name;
	size_t ranks;
	double longest_s;
};

static int by_ranks(const void *one, const void *other)
{
	const struct call *a = one, *b = other;

	return (a->ranks < b->ranks) - (a->ranks > b->ranks) ?: strcmp(a->name, b->name);
}

static void write_calls(const struct pts_top_picture *picture, FILE *out, int width)
{
	struct call calls[MOST_CALLS + 1];
	size_t count = 0;
	LINE("In MPI");

	PTS_EACH(rank, &picture->ranks) {
		struct call *call = calls;

		if (rank->state != PTS_STATE_IN_MPI)
			continue;
		calls[count] =
			(struct call){ pts_status_string(rank->status, rank->row->site.call) };
		while (strcmp(call->name, calls[count].name) != 0)
			call++;
		count += call == &calls[count] && count < MOST_CALLS;
		call->ranks++;
		call->longest_s = fmax(call->longest_s, rank->row->call_s);
	}
	qsort(calls, count, sizeof(*calls), by_ranks);
	for (const struct call *call = calls; call < calls + count; call++)
		add(&line, "%s in %.*s%s", COUNT(call->ranks), LONGEST_ITEM, call->name,
		    call->longest_s < 1 ? ""
					: PTS_FIGURE(" (up to %.30s)",
						     pts_figure_duration(call->longest_s).text)
						  .text);
}

static void write_spread(const char *label, const struct pts_top_spread *spread,
			 enum pts_rank_figure figure, FILE *out, int width)
{
	LINE(label);

	if (!spread->most)
		return;
	add(&line, "median %.0f%%", 100 * spread->median);
	if (spread->most == spread->least)
		return;
	add(&line, "least %.0f%% (%s)", 100 * pts_top_figure(spread->least, figure),
	    pts_top_rank_label(spread->least).text);
	add(&line, "most %.0f%% (%s)", 100 * pts_top_figure(spread->most, figure),
	    pts_top_rank_label(spread->most).text);
}

static void write_messages(const struct pts_top_picture *picture, FILE *out, int width)
{
	const struct pts_top_rank *most = picture->messages.most;
	LINE("Messages");

	if (!most)
		return;
	add(&line, "%s/s", COUNT(picture->messages.sum));
	add(&line, "%s/s", pts_figure_of(PTS_STYLE_BYTES, picture->message_bytes.sum).text);
	if (picture->messages.sum >= 1)
		add(&line, "most from %s (%s/s)", pts_top_rank_label(most).text,
		    COUNT(pts_top_figure(most, PTS_RANK_MESSAGES)));
}

static void write_functions(const struct pts_top_picture *picture, FILE *out, int width)
{
	LINE("Hot");

	PTS_EACH(function, &picture->functions) {
		double percent = 100 * (*function)->cpus / picture->cpus;

		if (percent < 1 && line.used)
			return;
		PTS_AUTO(memory)
		char *name = pts_escape_terminal((*function)->name, strlen((*function)->name));

		if (!name)
			return;
		pts_escape_shorten(name, LONGEST_ITEM);
		add(&line, "%.0f%% %s", percent, name);
	}
}

static void write_load(const struct pts_top_picture *picture, FILE *out, int width)
{
	const struct pts_top_node *least = NULL, *most = NULL, *outlier = NULL;
	LINE("Nodes");

	PTS_EACH(node, &picture->nodes) {
		float busy = node->figures[PTS_NODE_BUSY];

		if (!isnan(node->apart) && (!outlier || node->apart > outlier->apart))
			outlier = node;
		if (!isnan(busy) && (!least || busy < least->figures[PTS_NODE_BUSY]))
			least = node;
		if (!isnan(busy) && (!most || busy >= most->figures[PTS_NODE_BUSY]))
			most = node;
	}
	if (!least || !most)
		return;
	if (least == most) {
		add(&line, "CPUs %.0f%% busy", 100 * most->figures[PTS_NODE_BUSY]);
		add(&line, "load %s",
		    pts_figure_of(PTS_STYLE_PERCENT, most->figures[PTS_NODE_LOAD]).text);
		add(&line, "%s of memory in use",
		    pts_figure_of(PTS_STYLE_BYTES, most->figures[PTS_NODE_MEMORY]).text);
		return;
	}
	add(&line, "CPUs from %.0f%% busy (%s) to %.0f%% (%s)", 100 * least->figures[PTS_NODE_BUSY],
	    least->watched->name, 100 * most->figures[PTS_NODE_BUSY], most->watched->name);
	if (outlier && outlier->apart >= 0.05)
		add(&line, "%s computes %.0f%%", outlier->watched->name, 100 * outlier->compute);
}

static void write_silence(const struct pts_top_picture *picture, FILE *out, int width)
{
	size_t silent = 0;
	LINE("Silent");

	PTS_EACH(node, &picture->nodes)
		silent += node->watched->is_silent;
	if (silent && silent == picture->nodes.count) {
		add(&line, "every node; if the job was killed, see ptsample report");
		return;
	}
	if (silent > 1)
		add(&line, "%s nodes", COUNT(silent));
	PTS_EACH(node, &picture->nodes)
		if (node->watched->is_silent)
			add(&line, "%s for %.0f s or more", node->watched->name,
			    floor(pts_seconds(picture->now - node->watched->changed_at)));
}

static void write_findings(const struct pts_top_picture *picture, FILE *out, int width)
{
	const struct pts_request request = { .out = out, .width = MAX(width, NARROWEST_PROSE) };

	for (size_t i = 0; i < picture->findings.count && i < MOST_FINDINGS; i++) {
		const struct pts_top_finding *finding = &picture->findings.items[i];

		pts_prose(&request, "Finding   ", "%s%s: %s", finding->kind,
			  isnan(finding->share) ? ""
						: PTS_FIGURE(" ~%.0f%%", 100 * finding->share).text,
			  finding->evidence);
	}
	LINE("Findings");

	if (picture->findings.count > MOST_FINDINGS)
		add(&line, "%zu more", picture->findings.count - MOST_FINDINGS);
	else if (!picture->findings.count && picture->compute.most)
		add(&line, picture->is_judged ? "none in the last seconds" : "too early to tell");
}

void pts_top_overview(const struct pts_top_picture *picture, FILE *out, int width)
{
	write_title(picture, out);
	write_states(picture, out, width);
	write_silence(picture, out, width);
	write_findings(picture, out, width);
	write_spread("Compute", &picture->compute, PTS_RANK_COMPUTE, out, width);
	if (picture->is_mpi) {
		write_spread("MPI", &picture->mpi, PTS_RANK_MPI, out, width);
		write_messages(picture, out, width);
	}
	write_functions(picture, out, width);
	write_load(picture, out, width);
	if (picture->ranks.count > PTS_TOP_FEW_ROWS)
		write_calls(picture, out, width);
}
