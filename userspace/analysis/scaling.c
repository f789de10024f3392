#include "analysis/scaling.h"

#include <math.h>
#include <string.h>

#include "base/cleanup.h"

/* Computation that grows faster than this power of the ranks is taken for a growing problem. */
#define WEAK_EXPONENT 0.75

struct study {
	const struct pts_digest *runs;
	size_t count;
	double *values;		       /* Room for one of each run. */
	const struct pts_item **found; /* Each run's own of the item at hand, or NULL. */
	struct pts_scaling *scaling;
};

struct entry {
	const struct pts_item *item;
	size_t run;
};

static int ascending(const void *left, const void *right)
{
	const double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* Leaves them sorted. */
static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), ascending);
	return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

static void fold_size(const struct study *study, struct pts_size *size)
{
	/* The wall time last, so that its values are the ones left. */
	for (int part = PTS_PARTS - 1; part >= PTS_PART_WALL; part--) {
		size->runs = 0;
		for (const struct pts_digest *run = study->runs; run < study->runs + study->count;
		     run++)
			if (run->ranks == size->ranks && !isnan(run->parts[part]))
				study->values[size->runs++] = run->parts[part];
		size->parts[part] = median(study->values, (size_t)size->runs);
	}
	size->shortest_s = study->values[0];
	size->longest_s = study->values[size->runs - 1];
}

/* 0 if there is none. */
static int next_size(const struct study *study, int above)
{
	int next = 0;

	for (size_t i = 0; i < study->count; i++)
		if (study->runs[i].ranks > above && (!next || study->runs[i].ranks < next))
			next = study->runs[i].ranks;
	return next;
}

static double ideal_factor(const struct pts_scaling *scaling, const struct pts_size *size)
{
	return scaling->kind == PTS_SCALING_WEAK
		       ? 1
		       : (double)scaling->sizes.items[0].ranks / size->ranks;
}

static void rate_size(const struct pts_scaling *scaling, struct pts_size *size)
{
	const struct pts_size *base = scaling->sizes.items;
	const double ratio = (double)size->ranks / base->ranks;

	size->ideal_s = base->parts[PTS_PART_WALL] * ideal_factor(scaling, size);
	size->efficiency = size->ideal_s / size->parts[PTS_PART_WALL];
	size->speedup = ratio * size->efficiency;
	if (size == base)
		size->serial_fraction = NAN;
	else if (scaling->kind == PTS_SCALING_WEAK) /* Gustafson's law. */
		size->serial_fraction = (ratio - size->speedup) / (ratio - 1);
	else /* Karp and Flatt's measure. */
		size->serial_fraction = (1 / size->speedup - 1 / ratio) / (1 - 1 / ratio);
}

/* A program that mostly waits for devices or files has its work off the CPU. */
static double work_of(const struct pts_size *size, const struct pts_size *base)
{
	const bool sleeps = base->parts[PTS_PART_OFF_CPU] > base->parts[PTS_PART_COMPUTE];
	const double compute =
		size->parts[PTS_PART_COMPUTE] + (sleeps ? size->parts[PTS_PART_OFF_CPU] : 0);

	return size->ranks * (compute > 0 ? compute : size->parts[PTS_PART_WALL]);
}

static void rate_sizes(struct pts_scaling *scaling)
{
	const struct pts_size *base = scaling->sizes.items, *last = base + scaling->sizes.count - 1;

	scaling->work_growth = work_of(last, base) / work_of(base, base);
	if (scaling->kind == PTS_SCALING_UNTOLD)
		scaling->kind =
			scaling->work_growth > pow((double)last->ranks / base->ranks, WEAK_EXPONENT)
				? PTS_SCALING_WEAK
				: PTS_SCALING_STRONG;
	PTS_EACH(size, &scaling->sizes)
		rate_size(scaling, size);
}

/*
 * A function that one rank runs while the others wait has a mean that scales perfectly: only the
 * rank with most of it tells.
 */
static struct pts_estimate fold_item(const struct study *study, const struct pts_item *like,
				     int ranks)
{
	double variance = 0;
	size_t count = 0;

	for (size_t i = 0; i < study->count; i++) {
		const struct pts_item item =
			study->found[i] ? *study->found[i] : pts_item_absent(&study->runs[i], like);
		const struct pts_estimate time = like->site ? item.mean : item.most;

		if (study->runs[i].ranks != ranks || isnan(time.seconds))
			continue;
		study->values[count++] = time.seconds;
		variance += time.variance;
	}
	/* From three on, a median varies about pi / 2 times as much as a mean. */
	return (struct pts_estimate){
		median(study->values, count),
		count ? (count > 2 ? M_PI_2 : 1) * variance / (double)(count * count) : NAN
	};
}

static bool add_loss(const struct study *study, const struct pts_item *item)
{
	struct pts_scaling *scaling = study->scaling;
	const struct pts_size *first = scaling->sizes.items,
			      *last = first + scaling->sizes.count - 1;
	const struct pts_estimate base = fold_item(study, item, first->ranks);
	const struct pts_estimate now = fold_item(study, item, last->ranks);
	const double factor = ideal_factor(scaling, last);
	const double lost = now.seconds - factor * base.seconds;
	const double error = pts_sampling_error(now.variance + factor * factor * base.variance,
						item->site ? 1 : last->ranks);

	if (isnan(lost) || (!base.seconds && !now.seconds))
		return true;

	struct pts_loss *loss = PTS_PUSH(&scaling->losses);

	if (loss)
		*loss = (struct pts_loss){ item, base.seconds, factor * base.seconds, now.seconds,
					   lost, error,	       fabs(lost) <= error };
	return loss;
}

static int by_name(const struct pts_item *a, const struct pts_item *b)
{
	return pts_item_order(a, b) ?: strcmp(a->site ?: "", b->site ?: "");
}

static int by_item(const void *left, const void *right)
{
	return by_name(((const struct entry *)left)->item, ((const struct entry *)right)->item);
}

static int largest_loss_first(const void *left, const void *right)
{
	const struct pts_loss *a = left, *b = right;

	return ascending(&b->lost_s, &a->lost_s) ?: by_name(a->item, b->item);
}

static bool find_losses(const struct study *study)
{
	size_t count = 0;

	for (size_t run = 0; run < study->count; run++)
		count += study->runs[run].items.count;

	PTS_AUTO(memory) struct entry *entries = calloc(count + 1, sizeof(*entries));

	if (!entries)
		return false;
	for (size_t run = 0, at = 0; run < study->count; run++)
		PTS_EACH(item, &study->runs[run].items)
			entries[at++] = (struct entry){ item, run };
	qsort(entries, count, sizeof(*entries), by_item);
	for (size_t at = 0; at < count;) {
		const struct pts_item *item = entries[at].item;

		for (size_t run = 0; run < study->count; run++)
			study->found[run] = NULL;
		for (; at < count && !by_name(entries[at].item, item); at++)
			study->found[entries[at].run] = entries[at].item;
		if (!add_loss(study, item))
			return false;
	}
	if (study->scaling->losses.count)
		qsort(study->scaling->losses.items, study->scaling->losses.count,
		      sizeof(struct pts_loss), largest_loss_first);
	return true;
}

int pts_scaling_find(const struct pts_digest *runs, size_t count, enum pts_scaling_kind kind,
		     struct pts_scaling *scaling, struct pts_err *err)
{
	PTS_AUTO(memory) double *values = calloc(count + 1, sizeof(*values));
	PTS_AUTO(memory) void *found = calloc(count + 1, sizeof(void *));
	const struct study study = { runs, count, values, (const struct pts_item **)found,
				     scaling };

	if (!values || !found)
		return pts_fail_memory(err);
	for (int ranks = 0; (ranks = next_size(&study, ranks));) {
		struct pts_size *size = PTS_PUSH(&scaling->sizes);

		if (!size)
			return pts_fail_memory(err);
		size->ranks = ranks;
		fold_size(&study, size);
	}
	if (scaling->sizes.count < 2)
		return pts_fail(err, -EINVAL,
				"all the runs have the same number of ranks; add one with another, "
				"or use ptsample diff");
	scaling->kind = kind;
	rate_sizes(scaling);
	return find_losses(&study) ? 0 : pts_fail_memory(err);
}

void pts_scaling_release(struct pts_scaling *scaling)
{
	free(scaling->sizes.items);
	free(scaling->losses.items);
	*scaling = (struct pts_scaling){ 0 };
}
