#include "analysis/serial.h"

#include <string.h>

#define LEAST_OWN_SHARE 0.98
#define LEAST_OF_SLICE 0.02
#define LEAST_WAITING 0.8
/* Each takes a walk over the slice. */
#define MOST_DOERS 4

/* A majority vote by weight: if any lane has most of the time, it is this one. */
struct vote {
	double total_ns, lead_ns;
	int32_t lane;
};

struct path_key {
	const void *code;
	int64_t world;
};

struct path_time {
	const struct pts_path *path;
	struct vote self, with_callees;
	int32_t doer; /* The lane that alone runs it, or PTS_NOWHERE. */
};

struct stretch {
	struct pts_span span;
	int64_t before_ns; /* The length of those before it. */
};

typedef PTS_ARRAY(struct stretch) stretch_list;

static void add_vote(struct vote *vote, struct vote more)
{
	vote->total_ns += more.total_ns;
	vote->lead_ns += vote->lane == more.lane ? more.lead_ns : -more.lead_ns;
	if (vote->lead_ns < 0) {
		vote->lead_ns = -vote->lead_ns;
		vote->lane = more.lane;
	}
}

static struct path_key key_of(const struct pts_lane *lane, const struct pts_ingredient *ingredient)
{
	const void *path = ingredient->path;

	return (struct path_key){ path ?: ingredient->function, lane->rank->world };
}

static struct path_time *obtain(struct pts_serial *serial, struct path_key key)
{
	return pts_table_obtain(&serial->paths, &key, sizeof(key), sizeof(struct path_time), NULL);
}

/* Leaves each region's length in its share. */
static void measure_regions(struct pts_serial *serial, const struct pts_slice *slice)
{
	PTS_EACH(lane, &slice->lanes) {
		if (!lane->is_main)
			continue;
		PTS_EACH(step, &lane->steps) {
			struct pts_span lead = pts_step_lead(lane, step);

			serial->shares.items[step->before] +=
				(double)pts_max(lead.to - lead.from, 0);
		}
	}
}

static bool vote_on_paths(struct pts_serial *serial, const struct pts_slice *slice)
{
	for (size_t i = 0; i < slice->regions.count; i++) {
		const struct pts_region *region = &slice->regions.items[i];

		for (int32_t j = 0; serial->shares.items[i] > 0 && j < region->count; j++) {
			const struct pts_ingredient *part = &region->ingredients[j];
			double ns = serial->shares.items[i] * part->share;

			if (pts_cause_holds_up(part->cause))
				continue;
			struct path_time *time =
				obtain(serial, key_of(&slice->lanes.items[region->lane], part));

			if (!time)
				return false;
			time->path = part->path;
			add_vote(&time->self, (struct vote){ ns, ns, region->lane });
		}
	}
	return true;
}

static bool add_to_callers(struct pts_serial *serial, struct path_time *time)
{
	struct path_key key = *(const struct path_key *)pts_table_key(time);

	add_vote(&time->with_callees, time->self);
	for (const struct pts_path *path = time->path; path && path->caller; path = path->caller) {
		struct path_time *caller =
			obtain(serial, (struct path_key){ path->caller, key.world });

		if (!caller)
			return false;
		add_vote(&caller->with_callees, time->self);
	}
	return true;
}

static int32_t find_doer(const struct pts_serial *serial, const struct path_time *time,
			 double least_ns)
{
	struct path_key key = *(const struct path_key *)pts_table_key(time);

	for (const struct pts_path *path = time->path;; path = path->caller) {
		const struct vote *vote = &time->with_callees;

		if (vote->total_ns > least_ns &&
		    vote->lead_ns >= (2 * LEAST_OWN_SHARE - 1) * vote->total_ns)
			return vote->lane;
		if (!path || !path->caller)
			return PTS_NOWHERE;
		key.code = path->caller;
		time = pts_table_find(&serial->paths, &key, sizeof(key));
	}
}

static bool is_done_alone(const struct pts_serial *serial, const struct pts_slice *slice,
			  int32_t lane, const struct pts_ingredient *ingredient)
{
	struct path_key key = key_of(&slice->lanes.items[lane], ingredient);
	const struct path_time *time = pts_table_find(&serial->paths, &key, sizeof(key));

	return !pts_cause_holds_up(ingredient->cause) && time && time->doer == lane;
}

static void set_shares(struct pts_serial *serial, const struct pts_slice *slice, int32_t lane,
		       bool is_serial)
{
	for (size_t i = 0; i < slice->regions.count; i++) {
		const struct pts_region *region = &slice->regions.items[i];

		if (region->lane != lane)
			continue;
		serial->shares.items[i] = 0;
		for (int32_t j = 0; is_serial && j < region->count; j++)
			if (is_done_alone(serial, slice, lane, &region->ingredients[j]))
				serial->shares.items[i] += region->ingredients[j].share;
	}
}

/* How much of the stretches, of which there is one at least, lies before ns. */
static int64_t covered_until(const stretch_list *stretches, int64_t ns)
{
	size_t low = 0, high = stretches->count;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		*(stretches->items[middle].span.from <= ns ? &low : &high) = middle;
	}
	const struct stretch *last = &stretches->items[low];

	return pts_add(last->before_ns,
		       pts_clamp(ns, last->span.from, last->span.to) - last->span.from);
}

static double mean_waiting_ns(const struct pts_slice *slice, const struct pts_lane *doer,
			      const stretch_list *stretches)
{
	double waiting_ns = 0, others = 0;

	PTS_EACH(lane, &slice->lanes) {
		if (lane == doer || !lane->is_main || lane->rank->world != doer->rank->world ||
		    !lane->steps.count)
			continue;
		others++;
		PTS_EACH(step, &lane->steps)
			waiting_ns += (double)pts_step_mpi_ns(
				step, covered_until(stretches, step->exit) -
					      covered_until(stretches, step->enter));
	}
	return others ? waiting_ns / others : 0;
}

static bool try_doer(struct pts_serial *serial, const struct pts_slice *slice, int32_t index)
{
	const struct pts_lane *lane = &slice->lanes.items[index];
	stretch_list stretches = { 0 };
	int64_t length_ns = 0;
	double alone_ns = 0;

	set_shares(serial, slice, index, true);
	PTS_EACH(step, &lane->steps) {
		struct pts_span lead = pts_step_lead(lane, step);
		double share = serial->shares.items[step->before];

		if (share <= 0 || lead.to <= lead.from)
			continue;
		if (!PTS_PUSH(&stretches)) {
			free(stretches.items);
			return false;
		}
		stretches.items[stretches.count - 1] = (struct stretch){ lead, length_ns };
		length_ns = pts_add(length_ns, lead.to - lead.from);
		alone_ns += share * (double)(lead.to - lead.from);
	}
	if (stretches.count && mean_waiting_ns(slice, lane, &stretches) >= LEAST_WAITING * alone_ns)
		serial->is_present = true;
	else
		set_shares(serial, slice, index, false);
	free(stretches.items);
	return true;
}

static bool try_doers(struct pts_serial *serial, const struct pts_slice *slice)
{
	double least_ns = LEAST_OF_SLICE * ((double)slice->span.to - (double)slice->span.from);
	PTS_AUTO(memory) double *alone_ns = calloc(slice->lanes.count + 1, sizeof(*alone_ns));

	if (!alone_ns)
		return false;
	PTS_TABLE_EACH(struct path_time, time, &serial->paths) {
		time->doer = find_doer(serial, time, least_ns);
		if (time->doer != PTS_NOWHERE)
			alone_ns[time->doer] += time->self.total_ns;
	}
	for (int tried = 0; tried < MOST_DOERS; tried++) {
		size_t most = 0;

		for (size_t i = 0; i < slice->lanes.count; i++)
			most = alone_ns[i] > alone_ns[most] ? i : most;
		if (alone_ns[most] <= 0)
			break;
		alone_ns[most] = 0;
		if (!try_doer(serial, slice, (int32_t)most))
			return false;
	}
	return true;
}

int pts_serial_find(struct pts_serial *serial, const struct pts_slice *slice, struct pts_err *err)
{
	serial->is_present = false;
	serial->shares.count = 0;
	pts_table_clear(&serial->paths);
	if (!slice->regions.count)
		return 0;
	if (!PTS_EXTEND(&serial->shares, slice->regions.count))
		return pts_fail_memory(err);
	measure_regions(serial, slice);
	if (!vote_on_paths(serial, slice))
		return pts_fail_memory(err);
	PTS_TABLE_EACH(struct path_time, time, &serial->paths)
		if (!add_to_callers(serial, time))
			return pts_fail_memory(err);
	memset(serial->shares.items, 0, serial->shares.count * sizeof(*serial->shares.items));
	return try_doers(serial, slice) ? 0 : pts_fail_memory(err);
}

bool pts_serial_has(const struct pts_serial *serial, const struct pts_slice *slice, int32_t region,
		    const struct pts_ingredient *ingredient)
{
	return serial->is_present && serial->shares.items[region] > 0 &&
	       is_done_alone(serial, slice, slice->regions.items[region].lane, ingredient);
}

void pts_serial_release(struct pts_serial *serial)
{
	free(serial->shares.items);
	pts_table_clear(&serial->paths);
}
