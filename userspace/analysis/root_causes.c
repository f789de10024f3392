#include "analysis/root_causes.h"

#include "analysis/lateness.h"
#include "analysis/serial.h"
#include "analysis/slice_mask.h"

/* How many waits of a slice are followed. The first gets most, since it may be the only one. */
#define FIRST_WAITS 8192
#define FEW_LANES 512
#define LEAST_WAITS 256
#define STEPS_PER_WAIT 1024
#define STALL_DOUBT 20
#define LEAST_ROW 2e-5 /* Of all waiting. It bounds the table. */

struct wait {
	const struct pts_step *step;
	int32_t lane;
	bool is_done;
	struct pts_charge charge;
};

/* Time that a region had in the waits for one lane, summed before it is taken apart. */
struct exposure_key {
	int32_t blamed, region;
	int32_t is_inside, is_excuse;
};

struct exposure {
	double ns[PTS_TIME_CLASSES];
};

struct root_causes {
	const struct pts_examination *examination;
	PTS_ARRAY(struct pts_blame) blames; /* By lane. */
	int64_t slices;
	uint64_t random;

	/* Of the slice at hand. */
	const struct pts_slice *slice;
	struct pts_lateness lateness;
	struct pts_serial serial;
	struct pts_table waits, exposures;
	PTS_ARRAY(struct wait *) heap; /* The one that ends last is first. */
	double least_ns;	       /* A smaller charge is followed by chance. */
};

static int open_causes(const struct pts_examination *examination, void **state, struct pts_err *err)
{
	struct root_causes *causes = calloc(1, sizeof(*causes));

	*state = causes;
	if (!causes)
		return pts_fail_memory(err);
	causes->examination = examination;
	return 0;
}

static void free_causes(void *state)
{
	struct root_causes *causes = state;

	if (!causes)
		return;
	PTS_EACH(blame, &causes->blames)
		pts_table_clear(&blame->parts);
	pts_lateness_release(&causes->lateness);
	pts_serial_release(&causes->serial);
	pts_table_clear(&causes->waits);
	pts_table_clear(&causes->exposures);
	free(causes->blames.items);
	free(causes->heap.items);
	free(causes);
}

static bool ends_later(const struct wait *a, const struct wait *b)
{
	return a->step->waited_until > b->step->waited_until;
}

static bool push_wait(struct root_causes *causes, struct wait *wait)
{
	size_t at = causes->heap.count;

	if (!PTS_PUSH(&causes->heap))
		return false;
	struct wait **heap = causes->heap.items;

	for (; at && ends_later(wait, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = wait;
	return true;
}

static struct wait *pop_wait(struct root_causes *causes)
{
	struct wait **heap = causes->heap.items, *first = heap[0];
	const size_t count = --causes->heap.count;
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && ends_later(heap[child + 1], heap[child]);
		if (!ends_later(heap[child], heap[count]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = heap[count];
	return first;
}

/* From 0 to 1, and the same in every merge. */
static double draw(struct root_causes *causes)
{
	causes->random =
		causes->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (double)(causes->random >> 11) * 0x1p-53;
}

static void settle(struct root_causes *causes, const struct wait *wait, int class,
		   struct pts_charge charge)
{
	pts_account_charge(&causes->blames.items[wait->step->late.lane].accounts[class], charge,
			   &causes->slice->lanes.items[wait->lane], wait->step);
}

/* Adds to what a wait has to answer for. A small charge is dropped, or stands for those that are.
 */
static bool burden(struct root_causes *causes, int32_t lane, const struct pts_step *step,
		   struct pts_charge charge)
{
	if (charge.ns < causes->least_ns) {
		if (draw(causes) * causes->least_ns >= charge.ns)
			return true;
		charge = pts_charge_times(charge, causes->least_ns / charge.ns);
	}
	const void *key = step;
	bool is_new;
	struct wait *wait =
		pts_table_obtain(&causes->waits, &key, sizeof(key), sizeof(*wait), &is_new);

	if (!wait)
		return false;
	wait->step = step;
	wait->lane = lane;
	wait->charge.ns += charge.ns;
	wait->charge.indirect_ns += charge.indirect_ns;
	/* Only times that are out of order lead back to a wait that is done. */
	if (wait->is_done)
		settle(causes, wait, PTS_TIME_CLASSES, charge);
	return !is_new || push_wait(causes, wait);
}

static bool expose_transfer(struct pts_blame *blame, const struct pts_deed *deed, double factor,
			    bool is_excuse)
{
	const struct pts_ingredient call = { PTS_CAUSE_TRANSFER, deed->step->site->callee->name };

	if (is_excuse)
		pts_blame_excuse(blame, &call, deed->ns * factor);
	return is_excuse || pts_blame_add(blame, &call, deed->ns * factor, false);
}

/* factors is by class, and 0 for one of which the late lane had no more than the waiter. */
static bool expose(struct root_causes *causes, int32_t blamed, const struct pts_conduct *conduct,
		   const double *factors)
{
	const bool is_excuse = conduct == &causes->lateness.waiter;

	PTS_EACH(deed, &conduct->deeds) {
		if (deed->kind == PTS_DEED_TRANSFER && factors[PTS_TIME_TRANSFER] > 0 &&
		    !expose_transfer(&causes->blames.items[blamed], deed,
				     factors[PTS_TIME_TRANSFER], is_excuse))
			return false;
		if (deed->kind == PTS_DEED_TRANSFER || deed->kind == PTS_DEED_WAIT)
			continue;
		const bool is_inside = deed->kind == PTS_DEED_STALL;
		const struct exposure_key key = { blamed,
						  is_inside ? deed->step->inside
							    : deed->step->before,
						  is_inside, is_excuse };
		struct exposure *exposure = pts_table_obtain(&causes->exposures, &key, sizeof(key),
							     sizeof(*exposure), NULL);

		if (!exposure)
			return false;
		for (int i = 0; i < PTS_TIME_CLASSES; i++)
			exposure->ns[i] += deed->ns * factors[i];
	}
	return true;
}

static bool pass_upstream(struct root_causes *causes, int32_t lane, double ns)
{
	const struct pts_conduct *late = &causes->lateness.late;

	PTS_EACH(deed, &late->deeds) {
		double part = ns * deed->ns / late->wait_ns;

		if (deed->kind == PTS_DEED_WAIT &&
		    !burden(causes, lane, deed->step, (struct pts_charge){ part, part }))
			return false;
	}
	return true;
}

/* Splits the charge of a wait over what the late lane had more of than the waiter. */
static bool follow(struct root_causes *causes, struct wait *wait)
{
	const struct pts_conduct *late = &causes->lateness.late, *waiter = &causes->lateness.waiter;
	const int32_t blamed = wait->step->late.lane;
	double factors[PTS_TIME_CLASSES] = { 0 };

	wait->is_done = true;
	if (!pts_party_is_here(wait->step->late)) {
		settle(causes, wait, PTS_TIME_CLASSES, wait->charge);
		return true;
	}
	if (!pts_lateness_compare(&causes->lateness, wait->lane, wait->step))
		return false;
	const struct pts_charge charge = wait->charge;
	const double upstream_ns = fmax(0, late->wait_ns - waiter->wait_ns);
	double excess_ns = upstream_ns;

	for (int i = 0; i < PTS_TIME_CLASSES; i++)
		excess_ns += fmax(0, late->ns[i] - waiter->ns[i]);

	/* It falls short if the late lane's slice starts after the wait does. */
	const double whole_ns = fmax(excess_ns, fmax(1, (double)pts_step_wait_ns(wait->step)));

	if (whole_ns > excess_ns)
		settle(causes, wait, PTS_TIME_CLASSES,
		       pts_charge_times(charge, 1 - excess_ns / whole_ns));
	for (int i = 0; i < PTS_TIME_CLASSES; i++)
		if (late->ns[i] > waiter->ns[i]) {
			factors[i] = charge.ns / whole_ns;
			settle(causes, wait, i,
			       pts_charge_times(charge, (late->ns[i] - waiter->ns[i]) / whole_ns));
		}
	return expose(causes, blamed, late, factors) && expose(causes, blamed, waiter, factors) &&
	       (upstream_ns <= 0 ||
		pass_upstream(causes, blamed, charge.ns * upstream_ns / whole_ns));
}

static bool take_apart(struct root_causes *causes, const struct exposure *exposure)
{
	const struct exposure_key *key = pts_table_key(exposure);
	const struct pts_region *region = &causes->slice->regions.items[key->region];
	const double whole = causes->lateness.makeups.items[key->region].stalled;
	struct pts_blame *blame = &causes->blames.items[key->blamed];

	for (int32_t i = 0; i < region->count; i++) {
		const struct pts_ingredient *part = &region->ingredients[i];
		double ns = exposure->ns[pts_time_class_of(part->cause)] * part->share / whole;

		if (!(ns > 0) || (key->is_inside && part->cause == PTS_CAUSE_COMPUTE))
			continue;
		if (key->is_excuse)
			pts_blame_excuse(blame, part, ns);
		else if (!pts_blame_add(
				 blame, part, ns,
				 pts_serial_has(&causes->serial, causes->slice, key->region, part)))
			return false;
	}
	return true;
}

/* Adds up the slice, and decides which charges are too small to follow each. */
static void survey(struct root_causes *causes)
{
	const struct pts_slice *slice = causes->slice;
	double waited_ns = 0;
	int64_t steps = 0, waits = 0;

	for (size_t i = 0; i < slice->lanes.count; i++) {
		const struct pts_lane *lane = &slice->lanes.items[i];
		struct pts_blame *blame = &causes->blames.items[i];
		double outside_ns = 0;

		PTS_EACH(step, &lane->steps) {
			const struct pts_span lead = pts_step_lead(lane, step);

			outside_ns += (double)(lead.to - lead.from + step->work_ns);
			if (step->wait && pts_call_is_in_region(lane, step)) {
				waited_ns += (double)pts_step_wait_ns(step);
				waits++;
			}
		}
		steps += (int64_t)lane->steps.count;
		blame->rank = lane->rank;
		blame->examined_ns += outside_ns;
		blame->span_ns += (double)slice->span.to - (double)slice->span.from;
		if (lane->is_main)
			pts_lateness_add_up(&causes->lateness, lane, blame->spent_ns);
	}
	const int64_t most =
		LEAST_WAITS +
		FIRST_WAITS / (++causes->slices * (1 + (int64_t)slice->lanes.count / FEW_LANES)) +
		steps / STEPS_PER_WAIT;

	causes->least_ns = waits > most ? waited_ns * slice->weight / (double)most : 0;
}

/* The last wait comes first, so that each has all that is passed to it before it is followed. */
static bool follow_all(struct root_causes *causes)
{
	const struct pts_slice *slice = causes->slice;

	for (int32_t i = 0; i < (int32_t)slice->lanes.count; i++)
		PTS_EACH(step, &slice->lanes.items[i].steps) {
			double ns = (double)pts_step_wait_ns(step) * slice->weight;

			if (ns > 0 && pts_call_is_in_region(&slice->lanes.items[i], step) &&
			    !burden(causes, i, step, (struct pts_charge){ ns }))
				return false;
		}
	while (causes->heap.count)
		if (!follow(causes, pop_wait(causes)))
			return false;
	for (int is_excuse = 0; is_excuse < 2; is_excuse++)
		PTS_TABLE_EACH(struct exposure, exposure, &causes->exposures) {
			const struct exposure_key *key = pts_table_key(exposure);

			if (key->is_excuse == is_excuse && !take_apart(causes, exposure))
				return false;
		}
	return true;
}

static int take_slice(void *state, const struct pts_slice *slice, struct pts_err *err)
{
	struct root_causes *causes = state;

	causes->slice = slice;
	pts_table_clear(&causes->waits);
	pts_table_clear(&causes->exposures);
	if ((slice->lanes.count > causes->blames.count &&
	     !PTS_EXTEND(&causes->blames, slice->lanes.count - causes->blames.count)) ||
	    !pts_lateness_turn_to(&causes->lateness, slice))
		return pts_fail_memory(err);
	survey(causes);

	int rc = pts_serial_find(&causes->serial, slice, err);

	return rc || follow_all(causes) ? rc : pts_fail_memory(err);
}

/* Makes the sums of the classes add up. Stalls are few and long, so their sum is the least sure. */
static void find_scales(const double *sums, double waited_ns, double *scales)
{
	const double work_ns = sums[PTS_TIME_WORK];
	double rest_ns = -work_ns;

	for (int i = 0; i < PTS_TIME_CLASSES; i++)
		rest_ns += sums[i];

	const double even = waited_ns / (work_ns + rest_ns);
	const double step = (waited_ns - work_ns - rest_ns) / (work_ns + STALL_DOUBT * rest_ns);
	const double rest =
		work_ns > 0 ? fmin(fmax(1 + STALL_DOUBT * step, fmin(even, 0.5)), fmax(even, 2))
			    : even;

	for (int i = 0; i < PTS_TIME_CLASSES; i++)
		scales[i] = rest;
	scales[PTS_TIME_WORK] = work_ns > 0 ? (waited_ns - rest * rest_ns) / work_ns : 0;
}

/* The table waits has the last word on the total, since it knows each call site's whole time. */
static int write_causes(void *state, struct pts_db *db, struct pts_err *err)
{
	struct root_causes *causes = state;
	PTS_AUTO(prepared)
	sqlite3_stmt *total = pts_db_query(db->handle, "SELECT 1e9 * total(seconds) FROM waits");
	double sums[PTS_TIME_CLASSES] = { 0 }, scales[PTS_TIME_CLASSES];
	int rc = 0;

	if (!total || sqlite3_step(total) != SQLITE_ROW)
		return pts_fail_memory(err);
	const double waited_ns = sqlite3_column_double(total, 0);

	if (waited_ns <= 0)
		return 0;
	PTS_EACH(blame, &causes->blames)
		pts_blame_close(blame, causes->examination, db, sums);
	find_scales(sums, waited_ns, scales);
	PTS_EACH(blame, &causes->blames)
		rc = rc
			     ?: pts_blame_write(blame, causes->examination, scales,
						LEAST_ROW * waited_ns, db, err);
	return rc ?: pts_db_status(db, err);
}

const struct pts_examiner pts_root_causes_examiner = { open_causes, take_slice, write_causes,
						       free_causes };
