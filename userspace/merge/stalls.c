#include "merge/stalls.h"

#include "merge/visit.h"

struct row_search {
	int64_t wanted;
	struct pts_stall_rows *rows;
};

struct fact_search {
	int64_t time;
	size_t count;
	struct pts_fact facts[PTS_MAX_STALL_FACTS];
};

static int visit(const struct pts_rank *rank, enum pts_kind kind, pts_visitor *visitor,
		 void *search, struct pts_err *err)
{
	return rank->is_mpi
		       ? pts_visit(rank->node->log, pts_stream_of(kind, rank->processes.items[0]),
				   visitor, search, err)
		       : 0;
}

static int on_stall(void *context, const void *data, struct pts_err *err)
{
	struct row_search *search = context;
	struct pts_stall_row row = *(const struct pts_stall_row *)data;

	(void)err;
	row.still_ns = pts_duration(row.still_ns);
	search->rows->last = row;
	if (row.described && !row.ended)
		search->rows->last_living = row;
	if (row.time == search->wanted)
		search->rows->wanted = row;
	return 0;
}

int pts_stall_rows_read(const struct pts_rank *rank, int64_t wanted, struct pts_stall_rows *out,
			struct pts_err *err)
{
	*out = (struct pts_stall_rows){ 0 };
	return visit(rank, PTS_KIND_STALL, on_stall, &(struct row_search){ wanted, out }, err);
}

static int on_fact(void *context, const void *data, struct pts_err *err)
{
	struct fact_search *search = context;
	const struct pts_stall_fact_row *row = data;

	(void)err;
	if (row->time == search->time && search->count < PTS_MAX_STALL_FACTS)
		search->facts[search->count++] =
			(struct pts_fact){ row->kind,	      row->flags, (int32_t)row->peer,
					   (int32_t)row->tag, row->comm,  row->count };
	return 0;
}

int pts_stall_load(const struct pts_rank *rank, const struct pts_stall_row *row,
		   struct pts_stall **out, struct pts_err *err)
{
	struct fact_search search;

	search.time = row->described;
	search.count = 0;

	int rc = row->described ? visit(rank, PTS_KIND_STALL_FACT, on_fact, &search, err) : 0;

	if (rc)
		return rc;
	/* A part of the facts could make a healthy wait look hopeless. */
	if (row->described && (int64_t)search.count != row->facts)
		search.count = 0;

	struct pts_stall *stall = malloc(pts_stall_size(search.count));

	if (!stall)
		return pts_fail_memory(err);
	*stall = (struct pts_stall){
		.world = rank->is_mpi ? rank->world : -1,
		.world_rank = rank->world_rank,
		.kind = row->kind,
		.flags = row->flags | (search.count ? 0 : PTS_STALL_PARTIAL),
		.site = row->site,
		.still_ns = row->still_ns,
		.fact_count = search.count,
	};
	memcpy(stall->facts, search.facts, search.count * sizeof(*search.facts));
	*out = stall;
	return 0;
}
