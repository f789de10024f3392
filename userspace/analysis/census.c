#include "analysis/census.h"

#include <sys/param.h>

#include "merge/frame_pages.h"
#include "merge/site_labels.h"
#include "merge/visit.h"

/* Another controller's order, which is only partly answered, may be this much later than ours. */
#define SAME_INQUIRY_NS PTS_NS_PER_S
#define MOST_LINES 4096

struct search {
	struct pts_census *census;
	size_t rank, first; /* The first thread of the process. */
	int64_t asked;
};

static int on_thread(void *context, const void *data, struct pts_err *err)
{
	struct search *search = context;
	const struct pts_whereabouts_row *row = data;
	struct pts_census *census = search->census;

	if (census->threads.count > search->first &&
	    census->threads.items[search->first].row.time != row->time)
		census->threads.count = search->first;

	struct pts_found_thread *thread = PTS_PUSH(&census->threads);

	if (!thread)
		return pts_fail_memory(err);
	*thread = (struct pts_found_thread){ search->rank, *row };
	search->asked = MAX(search->asked, row->asked);
	return 0;
}

static int find_threads(struct pts_census *census, struct pts_err *err)
{
	struct search search = { census };
	size_t kept = 0;
	int rc = 0;

	for (; search.rank < census->model->ranks.count; search.rank++) {
		const struct pts_rank *rank = &census->model->ranks.items[search.rank];

		PTS_EACH(process, &rank->processes) {
			search.first = census->threads.count;
			rc = rc
				     ?: pts_visit(rank->node->log,
						  pts_stream_of(PTS_KIND_WHEREABOUTS, *process),
						  on_thread, &search, err);
		}
	}
	PTS_EACH(thread, &census->threads)
		if (thread->row.asked >= search.asked - SAME_INQUIRY_NS)
			census->threads.items[kept++] = *thread;
	census->threads.count = kept;
	return rc;
}

static int add_lines(struct pts_census *census, const struct pts_node *node, int64_t object,
		     int64_t address, struct pts_err *err)
{
	const struct pts_location *location;
	int rc = pts_namer_locate(census->namer, node, object, address, &location, err);

	if (rc || location->in_shim)
		return rc;
	const struct pts_line **lines = PTS_EXTEND(&census->lines, location->count);

	if (!lines)
		return pts_fail_memory(err);
	for (size_t i = 0; i < location->count; i++)
		lines[i] = &location->lines[i];
	return 0;
}

static int name_thread(struct pts_census *census, struct pts_frame_pages *frames,
		       struct pts_found_thread *thread, struct pts_err *err)
{
	const struct pts_rank *rank = &census->model->ranks.items[thread->rank];
	const struct pts_site *site = pts_rank_site(rank, thread->row.site);
	struct pts_held_frame *frame = NULL;
	int rc = pts_frame_pages_turn_to(frames, rank->node, err)
			 ?: pts_frame_pages_find(frames, thread->row.stack, &frame, err);

	thread->first_line = census->lines.count;
	if (!rc && !frame && site)
		rc = add_lines(census, rank->node, site->object, site->address, err);
	while (!rc && frame && census->lines.count - thread->first_line < MOST_LINES) {
		thread->is_cut = frame->caller || frame->flags & PTS_FRAME_CUT;
		rc = add_lines(census, rank->node, frame->object, frame->address, err)
			     ?: pts_frame_pages_find(frames,
						     frame->caller < frame->id ? frame->caller : 0,
						     &frame, err);
	}
	thread->line_count = census->lines.count - thread->first_line;
	return rc;
}

static int name_threads(struct pts_census *census, struct pts_err *err)
{
	struct pts_frame_pages frames = { census->namer };
	int rc = pts_label_sites(census->model, census->namer, err);

	PTS_EACH(thread, &census->threads)
		rc = rc ?: name_thread(census, &frames, thread, err);
	pts_frame_pages_release(&frames);
	return rc;
}

static int judge(struct pts_census *census, struct pts_err *err)
{
	const struct pts_model *model = census->model;
	PTS_AUTO(memory) struct pts_stall_row *rows = calloc(model->ranks.count + 1, sizeof(*rows));
	int64_t now = 0;

	if (!rows)
		return pts_fail_memory(err);
	PTS_EACH(thread, &census->threads) {
		rows[thread->rank].time = thread->row.time;
		now = pts_node_time(model->ranks.items[thread->rank].node, thread->row.time);
	}
	for (size_t i = 0; i < model->ranks.count; i++) {
		struct pts_stall_rows logged;
		int rc = pts_stall_rows_read(&model->ranks.items[i], rows[i].time, &logged, err);

		if (rc)
			return rc;
		if (!rows[i].time && logged.last.ended)
			rows[i] = pts_hang_of_departed(&model->ranks.items[i], logged.last, now);
		else
			rows[i] = logged.wanted;
	}
	return pts_hang_judge(model, rows, &census->hang, err);
}

int pts_census_read(const char *dir, struct pts_census **out, struct pts_err *err)
{
	PTS_AUTO(census) struct pts_census *census = calloc(1, sizeof(*census));
	int rc = census ? pts_model_load(dir, &census->model, err) : pts_fail_memory(err);

	if (rc)
		return rc;
	census->namer = pts_namer_create(census->model);
	rc = census->namer ? find_threads(census, err) : pts_fail_memory(err);
	rc = rc ?: name_threads(census, err) ?: judge(census, err);
	if (!rc)
		*out = PTS_MOVE(census);
	return rc;
}

void pts_census_free(struct pts_census *census)
{
	if (!census)
		return;
	pts_hang_free(census->hang);
	free(census->threads.items);
	free(census->lines.items);
	pts_namer_free(census->namer);
	pts_model_free(census->model);
	free(census);
}
