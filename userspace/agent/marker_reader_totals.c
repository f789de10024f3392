/* The totals of regions and the values of counters, over all of a process's threads. */
#include <math.h>
#include <sys/param.h>

#include "agent/marker_reader_state.h"

static void gather_visits(struct pts_named *name, const struct pts_marker_visits *shared)
{
	for (size_t i = 0; i < PTS_MARKER_BUCKETS; i++) {
		name->gathered[i].calls += PTS_ACQUIRE(shared->buckets[i].calls);
		name->gathered[i].sum_ns += PTS_LOAD(shared->buckets[i].sum_ns);
	}
}

static void log_region(struct pts_marker_reader *reader, struct pts_named *name, int64_t now)
{
	for (int i = 0; i < PTS_MARKER_BUCKETS; i++) {
		const struct pts_mark_total_row row = {
			now, name->id, i,
			(int64_t)(name->gathered[i].calls - name->logged[i].calls),
			(int64_t)(name->gathered[i].sum_ns - name->logged[i].sum_ns)
		};

		if (row.calls < 0 || row.sum_ns < 0)
			pts_marker_reader_damaged(reader);
		else if (row.calls)
			pts_marker_reader_log(reader, PTS_KIND_MARK_TOTAL, &row);
		if (row.calls)
			name->logged[i] = name->gathered[i];
	}
	memset(name->gathered, 0, sizeof(name->gathered));
}

/* Adds what is not logged yet of the batch before the current turn. */
static void gather_batch(struct pts_given *given, struct pts_valued *valued)
{
	const struct pts_marker_batch *shared = &valued->shared->batches[(valued->turn - 1) % 2];
	uint64_t count = PTS_ACQUIRE(shared->count);
	const struct pts_marker_batch batch = *shared;

	if (count <= valued->count)
		return;
	given->min = given->count ? fmin(given->min, batch.min) : batch.min;
	given->max = given->count ? fmax(given->max, batch.max) : batch.max;
	if (batch.stamp >= given->stamp) {
		given->stamp = batch.stamp;
		given->last = batch.last;
	}
	given->count += count - valued->count;
	given->sum += batch.sum - valued->sum;
	valued->count = count;
	valued->sum = batch.sum;
}

/* A value that is on its way as the turn changes is gathered at the next flush. */
static void gather_values(struct pts_given *given, struct pts_valued *valued)
{
	const struct pts_marker_batch *current = &valued->shared->batches[valued->turn % 2];
	bool is_in_use = PTS_ACQUIRE(current->turn) == valued->turn && PTS_ACQUIRE(current->count);

	if (valued->turn)
		gather_batch(given, valued);
	if (!is_in_use)
		return;
	*valued = (struct pts_valued){ valued->shared, valued->name, valued->turn + 1 };
	PTS_PUBLISH(valued->shared->turn, valued->turn);
	gather_batch(given, valued);
}

static int64_t bits_of(double value)
{
	int64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

static void log_counter(struct pts_marker_reader *reader, struct pts_named *name, int64_t now)
{
	const struct pts_given *given = &name->given;

	if (given->count)
		pts_marker_reader_log(reader, PTS_KIND_MARK_VALUE,
				      &(struct pts_mark_value_row){
					      now, name->id, (int64_t)MIN(given->count, INT64_MAX),
					      bits_of(given->sum), bits_of(given->min),
					      bits_of(given->max), bits_of(given->last) });
	name->given = (struct pts_given){ 0 };
}

void pts_marker_reader_log_totals(struct pts_marker_reader *reader, int64_t now)
{
	PTS_EACH(visited, &reader->visited)
		gather_visits(&reader->names.items[visited->name - 1], visited->shared);
	PTS_EACH(valued, &reader->valued)
		gather_values(&reader->names.items[valued->name - 1].given, valued);
	PTS_EACH(name, &reader->names)
		(name->is_counter ? log_counter : log_region)(reader, name, now);
}
