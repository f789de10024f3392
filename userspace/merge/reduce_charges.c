/* A rank's time blocked, page faults and disk bytes, by the function that caused them. */
#include "merge/frozen.h"
#include "merge/kernel_reasons.h"
#include "merge/reduce_kernel.h"

#define MAX_PLACES 8192 /* A long run gives one stack ever new ids. */

struct place {
	struct pts_sample_key ids;
	int64_t awaits_io;
};

struct amounts {
	struct pts_thread_time blocked;
	int64_t cpu_ns;
	int64_t minor_faults, major_faults, read_bytes, written_bytes;
};

struct charges {
	struct pts_kernel_totals *totals;
	struct pts_table places; /* To struct amounts. */
	struct amounts left;	 /* Of the rank's counts: what no function has got. */
	bool only_minor_faults;
};

/* That write() blocks is no news: the question is who called it. */
static bool is_run_time_library(const char *object)
{
	static const char *const names[] = { "libc.so",	 "libc-",	"libpthread", "libstdc++",
					     "libc++.",	 "libgfortran", "libifcore",  "libgomp",
					     "ld-linux", "libptsample" };

	for (size_t i = 0; i < PTS_COUNT(names); i++)
		if (!strncmp(object, names[i], strlen(names[i])))
			return true;
	return false;
}

const char *pts_responsible_function(const struct pts_path *path)
{
	const char *innermost = path->function->name;

	for (const struct pts_path *at = path; at; at = at->caller)
		if (at->function->is_mpi ||
		    (*at->function->object && !is_run_time_library(at->function->object)))
			return at->function->name;
	return innermost;
}

/* Never more than is left, since a live log has charges that its counts do not have yet. */
static int64_t take(int64_t *left, int64_t amount)
{
	amount = pts_clamp(amount, 0, *left);
	*left -= amount;
	return amount;
}

static void write_faults(struct charges *charges, const char *function, const struct amounts *sum,
			 bool in_fault)
{
	const struct pts_rank_totals *totals = charges->totals->rank;
	int64_t lacks = charges->totals->usage.lacks;
	int64_t minor = take(&charges->left.minor_faults, sum->minor_faults);
	int64_t major = take(&charges->left.major_faults, sum->major_faults);
	int64_t cpu_ns = in_fault ? sum->cpu_ns : 0,
		blocked_ns = in_fault ? sum->blocked.all_ns : 0;
	bool counted = !(lacks & PTS_LACKS_COUNTS), timed = !(lacks & PTS_LACKS_KERNEL_STACKS);

	pts_accumulate(&charges->totals->fault_ns, pts_add(cpu_ns, blocked_ns));
	if (minor || major || cpu_ns || blocked_ns)
		PTS_DB_RUN(
			&totals->reduction->db,
			"INSERT INTO faults VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (rank, "
			"function) DO UPDATE SET minor = minor + ?3, major = major + ?4, "
			"cpu_s = cpu_s + ?5, blocked_s = blocked_s + ?6",
			pts_db_int(totals->rank->rank), pts_db_text(function),
			pts_db_if(counted, pts_db_int(minor)),
			pts_db_if(counted && !charges->only_minor_faults, pts_db_int(major)),
			pts_db_if(timed, pts_db_seconds(cpu_ns)),
			pts_db_if(timed && !(lacks & PTS_LACKS_WAITS), pts_db_seconds(blocked_ns)));
}

static void write_disk(struct charges *charges, const char *function, const struct amounts *sum,
		       bool on_disk)
{
	const struct pts_rank_totals *totals = charges->totals->rank;
	int64_t lacks = charges->totals->usage.lacks;
	int64_t read = take(&charges->left.read_bytes, sum->read_bytes);
	int64_t written = take(&charges->left.written_bytes, sum->written_bytes);
	int64_t blocked_ns = on_disk ? sum->blocked.all_ns : 0;
	bool counted = !(lacks & (PTS_LACKS_COUNTS | PTS_LACKS_DISK_BYTES));

	pts_accumulate(&charges->totals->disk_ns, blocked_ns);
	if (read || written || blocked_ns)
		PTS_DB_RUN(&totals->reduction->db,
			   "INSERT INTO disk_io VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (rank, "
			   "function) DO UPDATE SET read_bytes = read_bytes + ?3, "
			   "write_bytes = write_bytes + ?4, blocked_s = blocked_s + ?5",
			   pts_db_int(totals->rank->rank), pts_db_text(function),
			   pts_db_if(counted, pts_db_int(read)),
			   pts_db_if(counted, pts_db_int(written)),
			   pts_db_if(!(lacks & PTS_LACKS_WAITS), pts_db_seconds(blocked_ns)));
}

static void write_blocking(const struct pts_rank_totals *totals, const char *function,
			   int64_t site_id, struct pts_kernel_work work,
			   struct pts_thread_time time)
{
	const struct pts_site *site = pts_rank_site(totals->rank, site_id);

	if (time.all_ns)
		PTS_DB_RUN(&totals->reduction->db,
			   "INSERT INTO blocking VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT "
			   "(rank, function, site, reason, kernel_function) DO UPDATE SET "
			   "seconds = seconds + ?6, main_s = main_s + ?7",
			   pts_db_int(totals->rank->rank), pts_db_text(function),
			   pts_db_text(site ? site->label : ""),
			   pts_db_text(pts_reason_name(work.reason)), pts_db_text(work.function),
			   pts_db_seconds(time.all_ns), pts_db_seconds(time.main_ns));
}

static int write_place(struct charges *charges, const struct place *place,
		       const struct amounts *sum, struct pts_err *err)
{
	struct pts_kernel_totals *totals = charges->totals;
	struct pts_stack_names *stacks = totals->rank->reduction->stacks;
	const struct pts_rank *rank = totals->rank->rank;
	struct pts_stack user, kernel = { 0 };
	int rc = pts_stacks_resolve(stacks, rank, place->ids.stack, place->ids.site, &user, err);

	if (!rc && place->ids.kernel_stack)
		rc = pts_stacks_resolve(stacks, rank, place->ids.kernel_stack, 0, &kernel, err);
	if (rc)
		return rc;
	struct pts_kernel_work work = pts_kernel_work_of(kernel.path, place->awaits_io);
	const char *function = pts_responsible_function(user.path);
	int64_t ns = pts_add(sum->cpu_ns, sum->blocked.all_ns);

	pts_accumulate(&totals->reclaim_ns, work.reason == PTS_REASON_RECLAIM ? ns : 0);
	pts_accumulate(&totals->swap_ns, work.reason == PTS_REASON_SWAP ? ns : 0);
	write_blocking(totals->rank, function, place->ids.site, work, sum->blocked);
	write_faults(charges, function, sum, work.in_fault);
	write_disk(charges, function, sum, work.reason == PTS_REASON_DISK);
	return 0;
}

static int write_places(struct charges *charges, struct pts_err *err)
{
	int rc = 0;

	PTS_TABLE_EACH(struct amounts, sum, &charges->places)
		rc = rc ?: write_place(charges, pts_table_key(sum), sum, err);
	pts_table_clear(&charges->places);
	return rc;
}

static int write_places_if_many(struct charges *charges, struct pts_err *err)
{
	return pts_table_count(&charges->places) < MAX_PLACES ? 0 : write_places(charges, err);
}

static int add_charge(void *context, const void *data, struct pts_err *err)
{
	struct charges *charges = context;
	const struct pts_rank_totals *totals = charges->totals->rank;
	const struct pts_charge_row *row = data;
	const struct place place = { { row->stack, row->site, row->kernel_stack }, row->awaits_io };
	struct amounts *sum =
		pts_table_obtain(&charges->places, &place, sizeof(place), sizeof(*sum), NULL);

	if (!sum)
		return pts_fail_memory(err);
	pts_thread_time_add(&sum->blocked, totals, row->tid, row->time, row->blocked_ns);
	if (!pts_rank_has(totals->rank, totals->reduction->window,
			  pts_node_time(totals->rank->node, row->time)))
		return write_places_if_many(charges, err);
	pts_accumulate(&sum->minor_faults, row->minor_faults);
	pts_accumulate(&sum->major_faults, row->major_faults);
	pts_accumulate(&sum->read_bytes, row->read_bytes);
	pts_accumulate(&sum->written_bytes, row->written_bytes);
	return write_places_if_many(charges, err);
}

static int add_sample(void *context, const void *data, struct pts_err *err)
{
	struct charges *charges = context;
	const struct pts_rank_totals *totals = charges->totals->rank;
	const struct pts_sample_row *row = data;
	const struct place place = { { row->stack, row->site, row->kernel_stack } };

	if (!row->kernel_stack || !pts_totals_cover(totals, row->time))
		return 0;
	struct amounts *sum =
		pts_table_obtain(&charges->places, &place, sizeof(place), sizeof(*sum), NULL);

	if (!sum)
		return pts_fail_memory(err);
	pts_accumulate(&sum->cpu_ns, pts_duration(row->weight_ns));
	return write_places_if_many(charges, err);
}

int pts_reduce_charges(struct pts_kernel_totals *totals, struct pts_err *err)
{
	const struct pts_usage_row *usage = &totals->usage;
	struct charges charges = { totals, .left = { .minor_faults = usage->minor_faults,
						     .major_faults = usage->major_faults,
						     .read_bytes = usage->read_bytes,
						     .written_bytes = usage->written_bytes } };
	int rc = pts_visit_rank(totals->rank->rank, PTS_KIND_CHARGE, add_charge, &charges, err);

	rc = rc
		     ?: pts_visit_rank_without(totals->rank->rank, PTS_KIND_SAMPLE,
					       PTS_SAMPLE_DETAILS, add_sample, &charges, err);
	rc = rc ?: write_places(&charges, err);

	const struct amounts rest = charges.left;

	write_faults(&charges, PTS_UNKNOWN_CODE, &rest, false);
	write_disk(&charges, PTS_UNKNOWN_CODE, &rest, false);
	pts_table_clear(&charges.places);
	return rc;
}

int pts_reduce_sampled_faults(struct pts_kernel_totals *totals, struct pts_err *err)
{
	struct charges charges = { totals, .left.minor_faults = INT64_MAX,
				   .only_minor_faults = true };

	totals->usage.lacks = PTS_LACKS_KERNEL_STACKS;

	int rc = pts_visit_rank(totals->rank->rank, PTS_KIND_CHARGE, add_charge, &charges, err);

	rc = rc ?: write_places(&charges, err);
	pts_table_clear(&charges.places);
	return rc;
}
