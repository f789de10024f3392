/* The messages under the picture: all of them if they are few, else the slowest. */
#include "base/progress.h"
#include "merge/message_mask.h"
#include "merge/partners.h"
#include "reports/examined.h"
#include "reports/prose.h"
#include "reports/text/timeline.h"
#include "reports/traced.h"

#define FEW_MESSAGES 20
#define USUAL_SLOWEST 5

struct selection {
	PTS_ARRAY(struct pts_message) kept;
	size_t room; /* This many of the slowest are always among kept. */
	bool is_cut; /* Then a message faster than cutoff is not among them. */
	struct pts_message cutoff;
	double count, bytes, unmatched;
	bool is_windowed;
	struct pts_model partners; /* The ranks that have to be read. */
};

static void release_selection(struct selection *selection)
{
	free(selection->kept.items);
	free(selection->partners.ranks.items);
}

static int64_t delay_of(const struct pts_message *message)
{
	return message->matched ? message->receive.end_ns - message->send.start_ns : INT64_MIN;
}

static int by_time(const void *left, const void *right)
{
	const struct pts_message *a = left, *b = right;

	return pts_compare(a->send.start_ns, b->send.start_ns) ?: pts_compare(a->src, b->src);
}

static int slowest_first(const void *left, const void *right)
{
	const struct pts_message *a = left, *b = right;
	int order = pts_compare(delay_of(b), delay_of(a)) ?: pts_compare(b->bytes, a->bytes);

	return order ?: by_time(a, b);
}

static void keep_slowest(struct selection *selection, size_t count)
{
	qsort(selection->kept.items, selection->kept.count, sizeof(struct pts_message),
	      slowest_first);
	selection->kept.count = count;
	selection->cutoff = selection->kept.items[count - 1];
	selection->is_cut = true;
}

static bool is_shown(const struct pts_request *request, struct pts_span span,
		     const struct pts_message *message)
{
	if (!pts_message_is_in_region(pts_profile_model(request->profile), message))
		return false;
	return (pts_rank_list_has(&request->ranks, message->src) &&
		pts_span_has(span, message->send.start_ns)) ||
	       (pts_rank_list_has(&request->ranks, message->dst) &&
		pts_span_has(span,
			     message->matched ? message->receive.end_ns : message->send.start_ns));
}

static bool is_listed(const void *ranks, int rank)
{
	return pts_rank_list_has(ranks, rank);
}

static int select_messages(const struct pts_request *request, struct pts_span span,
			   struct selection *selection, struct pts_err *err)
{
	PTS_TASK("matching messages", 0);
	PTS_AUTO(matching) struct pts_matching *matching = NULL;
	const struct pts_message *message;
	int rc = pts_model_with_partners(pts_profile_model(request->profile), is_listed,
					 &request->ranks, &selection->partners, err)
			 ?: pts_matching_open(&selection->partners, &matching, err);

	if (rc)
		return rc;
	while ((rc = pts_matching_next(matching, &message, err)) > 0) {
		if (!is_shown(request, span, message))
			continue;
		selection->count++;
		selection->bytes += message->bytes;
		selection->unmatched += !message->matched;
		if (selection->kept.count / 2 > selection->room)
			keep_slowest(selection, selection->room);
		if (selection->is_cut && slowest_first(message, &selection->cutoff) > 0)
			continue;

		struct pts_message *slot = PTS_PUSH(&selection->kept);

		if (!slot)
			return pts_fail_memory(err);
		*slot = *message;
	}
	return rc;
}

static int add_row(struct pts_sheet *sheet, const struct pts_message *message, struct pts_err *err)
{
	char route[32], sent[32], received[32];

	snprintf(route, sizeof(route), "%d -> %d", message->src, message->dst);
	snprintf(sent, sizeof(sent), "%.6f s", pts_seconds(message->send.start_ns));
	snprintf(received, sizeof(received), "%.6f s", pts_seconds(message->receive.end_ns));

	const struct pts_cell cells[] = {
		pts_cell_text(route),
		pts_cell_integer(message->tag),
		pts_cell_integer(message->bytes),
		pts_cell_text(sent),
		pts_cell_text(message->matched ? received : NULL),
		pts_cell_real(message->matched ? pts_seconds(delay_of(message)) : NAN),
	};

	return pts_sheet_add(sheet, cells, err);
}

static int write_table(const struct pts_request *request, const struct selection *selection,
		       struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "ranks" }, { NULL, "tag" },	 { NULL, "size", PTS_STYLE_BYTES },
		{ NULL, "sent" },  { NULL, "received" }, { NULL, "took", PTS_STYLE_DURATION },
	};
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	int rc = pts_sheet_open(request->out, PTS_FORMAT_TEXT, request->width, fields,
				PTS_COUNT(fields), &sheet, err);

	for (size_t i = 0; !rc && i < selection->kept.count; i++)
		rc = add_row(sheet, &selection->kept.items[i], err);
	return rc ?: pts_sheet_finish(sheet, err);
}

static void suggest_zoom(const struct pts_request *request, const struct pts_message *slowest)
{
	int64_t delay = pts_max(delay_of(slowest), 0), margin = pts_max(delay / 4, 2000);

	pts_prose(request, "", "To look at the first, use: --from %.6f --to %.6f",
		  pts_seconds(pts_max(slowest->send.start_ns - margin, 0)),
		  pts_seconds(slowest->send.start_ns + delay + margin));
	pts_prose(request, "", "To list them all, use: --limit 0");
}

static int show_selection(const struct pts_request *request, struct selection *selection,
			  struct pts_err *err)
{
	bool is_all = selection->count <= selection->room;

	if (is_all)
		qsort(selection->kept.items, selection->kept.count, sizeof(struct pts_message),
		      by_time);
	else
		keep_slowest(selection, request->limit < 0 ? USUAL_SLOWEST : selection->room);
	pts_prose(request, "", "%s message%s%s, %s in all%s",
		  pts_figure_of(PTS_STYLE_COUNT, selection->count).text,
		  pts_plural(selection->count), selection->is_windowed ? " in the windows" : "",
		  pts_figure_of(PTS_STYLE_BYTES, selection->bytes).text,
		  is_all ? ":" : ". Those that took longest:");

	const struct pts_message first = selection->kept.items[0];
	int rc = write_table(request, selection, err);

	if (selection->unmatched)
		pts_prose(request, "",
			  "No receive is known for %s: there was none, or events are missing.",
			  pts_figure_of(PTS_STYLE_COUNT, selection->unmatched).text);
	if (selection->is_windowed)
		pts_prose(request, "", "The matrix view counts all messages, traced or not.");
	if (!is_all)
		suggest_zoom(request, &first);
	return rc;
}

int pts_timeline_list_messages(const struct pts_scope *scope, struct pts_span span,
			       struct pts_err *err)
{
	const struct pts_request *request = scope->request;
	const struct pts_model *model = pts_profile_model(request->profile);
	__attribute__((cleanup(release_selection))) struct selection selection = {
		.room = pts_scope_limit(scope, FEW_MESSAGES),
		.is_windowed = pts_traced_share(scope->db) < 1,
	};

	if (!model->ranks.items[0].is_mpi)
		return 0;

	int rc = select_messages(request, span, &selection, err);

	if (rc)
		return rc;
	pts_prose_gap(request);
	if (selection.kept.items)
		return show_selection(request, &selection, err);
	if (model->is_attached) {
		pts_prose(request, "", "Messages are n/a: " PTS_ATTACHED_REASON ".");
		return 0;
	}
	pts_prose(request, "", "%s",
		  model->trace_off ? "Messages were not traced (--trace off); the matrix view has "
				     "their totals."
				   : "No traced point-to-point messages.");
	return 0;
}
