/* The markers' memory as a whole: its blocks, its names, and what the agent writes there. */
#include <math.h>

#include "agent/marker_reader_state.h"
#include "agent/shim_memory.h"

#define PS_PER_NS 1000.0
/* Bounds what stray writes can make of a cost: 36 years, in ns. */
#define LARGEST_COST 0x1p60

static void grant(struct pts_marker_reader *reader, int64_t realtime)
{
	const struct pts_marker_context *context = &reader->context;

	reader->scale = (uint64_t)ldexp(pts_timebase_ns_per_stamp(context->timebase),
					PTS_MARKER_SCALE_BITS);
	reader->allowance = pts_budget_visits(context->settings, context->joined, realtime);
	PTS_STORE(reader->header->scale, reader->scale);
	PTS_STORE(reader->header->quota,
		  reader->allowance > reader->logged ? reader->allowance - reader->logged : 0);
}

int pts_marker_reader_open(int memory_fd, const struct pts_marker_context *context,
			   struct pts_marker_reader **out, struct pts_err *err)
{
	struct pts_marker_reader *reader = calloc(1, sizeof(*reader));
	void *memory;

	if (!reader)
		return pts_fail_memory(err);
	int rc = pts_shim_memory_map(memory_fd, PTS_MARKERS_MAGIC, sizeof(*reader->header), &memory,
				     &reader->size, err);

	if (rc) {
		free(reader);
		return rc;
	}
	reader->context = *context;
	reader->header = memory;
	reader->scanned = sizeof(*reader->header);
	grant(reader, context->joined);
	*out = reader;
	return 0;
}

void pts_marker_reader_free(struct pts_marker_reader *reader)
{
	if (!reader)
		return;
	munmap(reader->header, reader->size);
	free(reader->names.items);
	free(reader->rings.items);
	free(reader->visited.items);
	free(reader->valued.items);
	free(reader);
}

void pts_marker_reader_log(struct pts_marker_reader *reader, enum pts_kind kind, const void *row)
{
	const struct pts_process *process = reader->context.process;

	pts_writer_append(process->writer, pts_stream_of(kind, process->number), row);
}

struct pts_named *pts_marker_reader_name(const struct pts_marker_reader *reader, uint32_t number,
					 bool is_counter)
{
	struct pts_named *name =
		number && number <= reader->names.count ? &reader->names.items[number - 1] : NULL;

	return name && name->is_counter == is_counter ? name : NULL;
}

static bool add_name(struct pts_marker_reader *reader, const struct pts_marker_name *shared)
{
	struct pts_named *name =
		reader->names.count < PTS_MARKER_NAMES ? PTS_PUSH(&reader->names) : NULL;

	if (!name)
		return false;
	name->id = ++reader->context.process->last_mark;
	name->is_counter = PTS_LOAD(shared->is_counter);
	memcpy(name->text, shared->text, PTS_MARKER_NAME_BYTES);
	pts_marker_reader_log(reader, PTS_KIND_MARK,
			      &(struct pts_mark_row){
				      .time = pts_clock_ns(CLOCK_MONOTONIC),
				      .id = name->id,
				      .kind = name->is_counter ? PTS_MARK_COUNTER : PTS_MARK_REGION,
				      .name = pts_text(name->text),
			      });
	return true;
}

static bool add_ring(struct pts_marker_reader *reader, struct pts_marker_thread *shared,
		     size_t size)
{
	uint64_t capacity = PTS_LOAD(shared->capacity);

	if (!capacity || (capacity & (capacity - 1)) ||
	    capacity > (size - sizeof(*shared)) / sizeof(*shared->ring))
		return false;
	struct pts_marker_ring *ring = PTS_PUSH(&reader->rings);

	if (ring) {
		ring->shared = shared;
		ring->capacity = capacity;
	}
	return ring;
}

static bool add_visits(struct pts_marker_reader *reader, const struct pts_marker_visits *shared)
{
	uint32_t name = PTS_LOAD(shared->name), thread = PTS_LOAD(shared->thread);

	if (!pts_marker_reader_name(reader, name, false) || thread >= reader->rings.count)
		return false;
	struct pts_visited *visited = PTS_PUSH(&reader->visited);

	if (!visited)
		return false;
	*visited = (struct pts_visited){ shared, name };
	reader->rings.items[thread].visited[name] = reader->visited.count;
	return true;
}

static bool add_values(struct pts_marker_reader *reader, struct pts_marker_values *shared)
{
	uint32_t name = PTS_LOAD(shared->name);
	struct pts_valued *valued =
		pts_marker_reader_name(reader, name, true) ? PTS_PUSH(&reader->valued) : NULL;

	if (valued)
		*valued = (struct pts_valued){ shared, name };
	return valued;
}

static bool add_block(void *reader, void *block, uint32_t kind, size_t size)
{
	switch (kind) {
	case PTS_MARKER_BLOCK_NAME:
		return size >= sizeof(struct pts_marker_name) && add_name(reader, block);
	case PTS_MARKER_BLOCK_THREAD:
		return size >= sizeof(struct pts_marker_thread) && add_ring(reader, block, size);
	case PTS_MARKER_BLOCK_VISITS:
		return size >= sizeof(struct pts_marker_visits) && add_visits(reader, block);
	case PTS_MARKER_BLOCK_VALUES:
		return size >= sizeof(struct pts_marker_values) && add_values(reader, block);
	default:
		return false;
	}
}

void pts_marker_reader_scan(struct pts_marker_reader *reader)
{
	if (!pts_shim_memory_scan(reader->header, reader->size, PTS_ACQUIRE(reader->header->used),
				  &reader->scanned, add_block, reader))
		pts_marker_reader_damaged(reader);
}

static void end_drain(struct pts_marker_reader *reader, int64_t realtime)
{
	grant(reader, realtime);
	pts_marker_reader_tell_troubles(reader);
}

void pts_marker_reader_drain(struct pts_marker_reader *reader, int64_t realtime)
{
	pts_marker_reader_drain_visits(reader);
	end_drain(reader, realtime);
}

static void flush(struct pts_marker_reader *reader, int64_t realtime, int64_t now, bool has_ended)
{
	pts_marker_reader_cut_visits(reader, now, has_ended);
	pts_marker_reader_log_totals(reader, now);
	end_drain(reader, realtime);
}

void pts_marker_reader_flush(struct pts_marker_reader *reader, int64_t realtime, int64_t now)
{
	flush(reader, realtime, now, false);
}

void pts_marker_reader_finish(struct pts_marker_reader *reader, int64_t realtime, int64_t end)
{
	flush(reader, realtime, end, true);
}

void pts_marker_reader_hold(struct pts_marker_reader *reader, enum pts_marker_hold hold, bool holds)
{
	if (reader)
		pts_marker_hold(reader->header, hold, holds,
				pts_timebase_stamp(reader->context.timebase));
}

void pts_marker_reader_postpone(struct pts_marker_reader *reader, int64_t ns)
{
	if (reader)
		reader->context.joined += ns;
}

int64_t pts_marker_reader_take_cost_ns(struct pts_marker_reader *reader)
{
	double visit_ps = PTS_LOAD(reader->header->visit_ps);
	double value_ps = PTS_LOAD(reader->header->value_ps), picoseconds = 0;
	int64_t taken = reader->cost_ns;

	/* Threads pay side by side, so the one that pays most is what delays the process. */
	PTS_EACH(ring, &reader->rings)
		picoseconds = fmax(picoseconds,
				   (double)PTS_LOAD(ring->shared->visits) * visit_ps +
					   (double)PTS_LOAD(ring->shared->values) * value_ps);
	reader->cost_ns = (int64_t)fmin(fmax(picoseconds / PS_PER_NS, (double)taken), LARGEST_COST);
	return reader->cost_ns - taken;
}

bool pts_marker_reader_can_wait(const struct pts_marker_reader *reader)
{
	return !reader || reader->is_calm;
}
