#include "merge/frame_pages.h"

#include "merge/visit.h"

#define PAGE_FRAMES 4096
/* Frames and symbols, of about 64 bytes each. Those of other nodes are less likely to be needed. */
#define MAX_HELD (1 << 19)
#define MAX_HELD_OF_OTHERS (1 << 17)

struct page {
	int64_t first_id, last_id;
	size_t count;
	struct pts_chunk_place place;
	struct pts_held_frame *frames; /* By id. NULL if they are not held. */
};

struct pts_node_frames {
	PTS_ARRAY(struct page) pages;
	struct pts_table kernel_symbols; /* int64_t id to const struct pts_function *. */
};

static void drop_pages(struct pts_node_frames *node)
{
	PTS_EACH(page, &node->pages)
		free(PTS_MOVE(page->frames));
}

void pts_frame_pages_release(struct pts_frame_pages *frames)
{
	PTS_TABLE_EACH(struct pts_node_frames, node, &frames->nodes) {
		drop_pages(node);
		free(node->pages.items);
		pts_table_clear(&node->kernel_symbols);
	}
	pts_table_clear(&frames->nodes);
	*frames = (struct pts_frame_pages){ frames->namer };
}

/* Here and below, a row whose id does not rise is left out. */
static int find_pages(struct pts_frame_pages *frames, struct pts_err *err)
{
	PTS_AUTO(cursor)
	struct pts_cursor *cursor =
		pts_cursor_open(frames->node->log, pts_stream_of(PTS_KIND_FRAME, 0));
	struct page *page = NULL;

	if (!cursor)
		return pts_fail_memory(err);
	for (const struct pts_frame_row *row; (row = pts_cursor_next(cursor));) {
		if (row->id <= (page ? page->last_id : 0))
			continue;
		if (!page || page->count == PAGE_FRAMES) {
			page = PTS_PUSH(&frames->current->pages);
			if (!page)
				return pts_fail_memory(err);
			*page = (struct page){ row->id, .place = pts_cursor_place(cursor) };
		}
		page->last_id = row->id;
		page->count++;
	}
	return pts_cursor_status(cursor, err);
}

static int load_page(struct pts_frame_pages *frames, struct page *page, struct pts_err *err)
{
	PTS_AUTO(cursor)
	struct pts_cursor *cursor = pts_cursor_open_at(
		frames->node->log, pts_stream_of(PTS_KIND_FRAME, 0), page->place);
	const struct pts_frame_row *row;
	int64_t last_id = page->first_id - 1;

	page->frames = cursor ? calloc(page->count, sizeof(*page->frames)) : NULL;
	if (!page->frames)
		return pts_fail_memory(err);
	frames->held += page->count;
	for (size_t i = 0; i < page->count && (row = pts_cursor_next(cursor));) {
		if (row->id <= last_id)
			continue;
		page->frames[i++] = (struct pts_held_frame){ row->id, row->caller, row->object,
							     row->address, row->flags };
		last_id = row->id;
	}
	return pts_cursor_status(cursor, err);
}

static int on_kernel_symbol(void *context, const void *data, struct pts_err *err)
{
	struct pts_frame_pages *frames = context;
	const struct pts_kernel_symbol_row *row = data;
	const struct pts_function **slot = pts_table_obtain(
		&frames->current->kernel_symbols, &row->id, sizeof(row->id), sizeof(*slot), NULL);

	if (!slot)
		return pts_fail_memory(err);
	frames->held++;
	*slot = pts_namer_function(frames->namer,
				   (struct pts_function){ row->name.data, "[kernel]", true });
	return *slot ? 0 : pts_fail_memory(err);
}

int pts_frame_pages_turn_to(struct pts_frame_pages *frames, const struct pts_node *node,
			    struct pts_err *err)
{
	bool is_new;

	if (node == frames->node) {
		if (frames->held > MAX_HELD) {
			drop_pages(frames->current);
			frames->held = 0;
		}
		return 0;
	}
	if (frames->held > MAX_HELD_OF_OTHERS)
		pts_frame_pages_release(frames);
	frames->node = node;
	frames->current = pts_table_obtain(&frames->nodes, &node, sizeof(void *),
					   sizeof(*frames->current), &is_new);

	int rc = frames->current ? 0 : pts_fail_memory(err);

	if (!rc && is_new)
		rc = find_pages(frames, err)
			     ?: pts_visit(node->log, pts_stream_of(PTS_KIND_KERNEL_SYMBOL, 0),
					  on_kernel_symbol, frames, err);
	if (rc)
		pts_frame_pages_release(frames);
	return rc;
}

static int compare_with_page(const void *key, const void *item)
{
	const int64_t id = *(const int64_t *)key;
	const struct page *page = item;

	return (id > page->last_id) - (id < page->first_id);
}

static int compare_with_frame(const void *id, const void *frame)
{
	return pts_compare(*(const int64_t *)id, ((const struct pts_held_frame *)frame)->id);
}

int pts_frame_pages_find(struct pts_frame_pages *frames, int64_t id, struct pts_held_frame **out,
			 struct pts_err *err)
{
	const struct pts_node_frames *node = frames->current;
	struct page *page = node->pages.count ? bsearch(&id, node->pages.items, node->pages.count,
							sizeof(*page), compare_with_page)
					      : NULL;
	int rc = page && !page->frames ? load_page(frames, page, err) : 0;

	*out = NULL;
	if (rc || !page)
		return rc;
	size_t at = id - page->first_id;

	/* Ids leave gaps only after damage. */
	if (at < page->count && page->frames[at].id == id)
		*out = &page->frames[at];
	else
		*out = bsearch(&id, page->frames, page->count, sizeof(**out), compare_with_frame);
	return 0;
}

const struct pts_function *pts_frame_pages_kernel_symbol(const struct pts_frame_pages *frames,
							 int64_t id)
{
	const struct pts_function **known =
		pts_table_find(&frames->current->kernel_symbols, &id, sizeof(id));

	return known ? *known : NULL;
}
