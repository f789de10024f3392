#include "merge/marks.h"

#include "merge/mask.h"
#include "merge/visit.h"

struct key {
	int64_t process, id;
};

struct loading {
	struct pts_marks *marks;
	uint32_t process;
};

static int on_mark(void *context, const void *data, struct pts_err *err)
{
	const struct loading *loading = context;
	const struct pts_mark_row *row = data;
	const struct key key = { loading->process, row->id };

	if (row->kind < PTS_MARK_REGION || row->kind > PTS_MARK_COUNTER ||
	    pts_marks_find(loading->marks, loading->process, row->id))
		return 0;
	PTS_AUTO(memory) char *name = strdup(row->name.data);
	struct pts_mark *mark = name ? pts_table_obtain(&loading->marks->by_id, &key, sizeof(key),
							sizeof(*mark), NULL)
				     : NULL;

	if (!mark)
		return pts_fail_memory(err);
	*mark = (struct pts_mark){ row->kind, row->object, row->address, PTS_MOVE(name) };
	return 0;
}

int pts_marks_load(const struct pts_rank *rank, struct pts_marks *out, struct pts_err *err)
{
	int rc = 0;

	*out = (struct pts_marks){ rank };
	PTS_EACH(process, &rank->processes)
		rc = rc
			     ?: pts_visit(rank->node->log, pts_stream_of(PTS_KIND_MARK, *process),
					  on_mark, &(struct loading){ out, *process }, err);
	return rc;
}

void pts_marks_release(struct pts_marks *marks)
{
	PTS_TABLE_EACH(struct pts_mark, mark, &marks->by_id)
		free(mark->name);
	pts_table_clear(&marks->by_id);
}

const struct pts_mark *pts_marks_find(const struct pts_marks *marks, uint32_t process, int64_t id)
{
	const struct key key = { process, id };

	return pts_table_find(&marks->by_id, &key, sizeof(key));
}

const char *pts_mark_kind_name(enum pts_mark_kind kind)
{
	return kind == PTS_MARK_REGION ? "region" : kind == PTS_MARK_PROBE ? "probe" : "counter";
}

bool pts_stay_is_on_main_thread(const struct pts_rank *rank, const struct pts_stay *stay)
{
	const struct pts_listed_thread *thread =
		rank->is_mpi ? NULL : pts_table_find(&rank->threads, &stay->tid, sizeof(stay->tid));

	return stay->tid == rank->main_tid || (thread && thread->first);
}

bool pts_span_meets_region(const struct pts_rank *rank, struct pts_span span)
{
	return pts_mask_has(rank->region, span.from) || pts_mask_ns(rank->region, span) > 0;
}

bool pts_marks_read_stay(const struct pts_marks *marks, uint32_t process,
			 const struct pts_visit_row *row, struct pts_stay *out)
{
	*out = (struct pts_stay){
		pts_marks_find(marks, process, row->mark),
		pts_node_span_until(marks->rank->node, row->time, row->duration_ns),
		row->tid,
		row->depth,
		row->flags,
	};
	return out->mark && out->mark->kind != PTS_MARK_COUNTER;
}

struct walk {
	const struct pts_marks *marks;
	uint32_t process;
	pts_stay_visitor *visitor;
	void *context;
};

static int on_visit(void *context, const void *row, struct pts_err *err)
{
	const struct walk *walk = context;
	struct pts_stay stay;

	return pts_marks_read_stay(walk->marks, walk->process, row, &stay)
		       ? walk->visitor(walk->context, &stay, err)
		       : 0;
}

int pts_marks_each_stay(const struct pts_marks *marks, pts_stay_visitor *visitor, void *context,
			struct pts_err *err)
{
	int rc = 0;

	if (!pts_table_count(&marks->by_id))
		return 0;
	PTS_EACH(process, &marks->rank->processes)
		rc = rc
			     ?: pts_visit(marks->rank->node->log,
					  pts_stream_of(PTS_KIND_VISIT, *process), on_visit,
					  &(struct walk){ marks, *process, visitor, context }, err);
	return rc;
}
