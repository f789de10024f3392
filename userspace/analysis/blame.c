#include "analysis/blame.h"

#include "analysis/regions.h"

#define STANDARD_ERRORS 2.5 /* A smaller difference may be sampling noise. */
#define LEAST_SHARE 1e-9
#define LEAST_COVERAGE 0.9 /* Of the run, for slices to speak for themselves. */
#define MOST_CORRECTION 4

struct part_key {
	const char *function, *culprit;
	int64_t cause;
};

struct part {
	double late_ns, waiter_ns, serial_ns;
	double share; /* Of its class's charge. */
};

static const struct part_key *key_of(const struct part *part)
{
	return pts_table_key(part);
}

/* A newcomer takes the place and the sum of the least, so whoever has most is never lost. */
static void add_victim(struct pts_account *account, struct pts_victim victim)
{
	struct pts_victim *place = account->victims;

	for (struct pts_victim *at = place; at < account->victims + PTS_BLAME_VICTIMS; at++) {
		if (at->rank == victim.rank && at->site == victim.site) {
			place = at;
			break;
		}
		if (at->ns < place->ns)
			place = at;
	}
	victim.ns += place->ns;
	*place = victim;
}

void pts_account_charge(struct pts_account *account, struct pts_charge charge,
			const struct pts_lane *waiter, const struct pts_step *step)
{
	double ns = fmin(charge.ns, (double)pts_step_wait_ns(step));

	account->charge.ns += charge.ns;
	account->charge.indirect_ns += charge.indirect_ns;
	add_victim(account, (struct pts_victim){ waiter->rank, step->site, charge.ns });
	if (ns > account->worst_ns) {
		account->worst_ns = ns;
		account->worst = (struct pts_span){ step->enter, step->waited_until };
	}
}

static struct part *obtain(struct pts_table *parts, struct part_key key)
{
	return pts_table_obtain(parts, &key, sizeof(key), sizeof(struct part), NULL);
}

bool pts_blame_add(struct pts_blame *blame, const struct pts_ingredient *what, double ns,
		   bool is_serial)
{
	struct part *part = obtain(&blame->parts,
				   (struct part_key){ what->function, what->culprit, what->cause });

	if (!part)
		return false;
	part->late_ns += ns;
	part->serial_ns += is_serial ? ns : 0;
	return true;
}

void pts_blame_excuse(struct pts_blame *blame, const struct pts_ingredient *what, double ns)
{
	const struct part_key key = { what->function, what->culprit, what->cause };
	struct part *part = pts_table_find(&blame->parts, &key, sizeof(key));

	if (part)
		part->waiter_ns += ns;
}

#define EACH_PART(part, parts, class)                                                              \
	PTS_TABLE_EACH(struct part, part, parts)                                                   \
		if (pts_time_class_of((int)key_of(part)->cause) == (class))

/* The standard error of a part's excess, where one sample stands for sample_ns. */
static double error_of(const struct part *part, const struct part *all, double sample_ns)
{
	double late = part->late_ns * (1 - part->late_ns / all->late_ns);
	double waiter =
		part->waiter_ns ? part->waiter_ns * (1 - part->waiter_ns / all->waiter_ns) : 0;

	return sqrt(sample_ns * fmax(0, late + waiter));
}

/*
 * Sets the shares of a class. Parts whose excess is beyond doubt get as much as they can explain,
 * and the others the rest. Returns the excess that is beyond doubt.
 */
static double share_out(struct pts_table *parts, enum pts_time_class class, double samples)
{
	struct part all = { 0 };
	double sure = 0, doubtful = 0, variance = 0;

	EACH_PART(part, parts, class)
	{
		all.late_ns += part->late_ns;
		all.waiter_ns += part->waiter_ns;
	}
	EACH_PART(part, parts, class)
	{
		double excess = fmax(0, part->late_ns - part->waiter_ns);
		double error = excess ? error_of(part, &all, all.late_ns / samples) : 0;
		bool is_sure = excess > STANDARD_ERRORS * error;

		*(is_sure ? &sure : &doubtful) += excess;
		variance += is_sure ? error * error : 0;
		part->share = is_sure ? excess : -excess;
	}
	double rest = fmin(doubtful,
			   all.late_ns - all.waiter_ns - sure - STANDARD_ERRORS * sqrt(variance));

	rest = sure ? fmax(0, rest) : doubtful;
	EACH_PART(part, parts, class)
	if (part->share)
		part->share *= (part->share > 0 ? 1 : -rest / doubtful) / (sure + rest);
	return sure;
}

static const struct pts_victim *main_victim(const struct pts_account *account)
{
	const struct pts_victim *most = account->victims;

	for (size_t i = 1; i < PTS_BLAME_VICTIMS; i++)
		if (account->victims[i].ns > most->ns)
			most = &account->victims[i];
	return most;
}

/* sql is static, and has the rank as its parameter. NULL without memory. */
static sqlite3_stmt *ask(struct pts_db *db, const char *sql, const struct pts_rank *rank)
{
	sqlite3_stmt **kept = pts_db_statement(db, &sql, sizeof(sql));

	if (!kept)
		return NULL;
	*kept = *kept ?: pts_db_query(db->handle, sql);
	if (*kept)
		sqlite3_bind_int(*kept, 1, rank->rank);
	return *kept;
}

/* With several threads, each function's time is scaled to the main thread's part. */
static int read_profile(struct pts_table *parts, const struct pts_examination *examination,
			const struct pts_rank *rank, bool is_late, struct pts_db *db,
			struct pts_err *err)
{
	static const char sql[] =
		"SELECT function, 1e9 * self_s * (SELECT min(1, compute_s / (SELECT total(self_s)"
		" FROM functions WHERE rank = ?1 AND NOT is_mpi)) FROM ranks WHERE rank = ?1"
		" AND (SELECT count(*) FROM threads WHERE rank = ?1 AND samples > 0) > 1"
		" UNION ALL SELECT 1) FROM functions WHERE rank = ?1 AND self_s > 0 AND NOT is_mpi";
	sqlite3_stmt *rows = ask(db, sql, rank);

	if (!rows)
		return pts_fail_memory(err);
	while (sqlite3_step(rows) == SQLITE_ROW) {
		const char *name =
			pts_namer_intern(examination->namer, pts_db_column_text(rows, 0) ?: "");
		struct part *part = name ? obtain(parts, (struct part_key){ name }) : NULL;

		if (!part) {
			sqlite3_reset(rows);
			return pts_fail_memory(err);
		}
		*(is_late ? &part->late_ns : &part->waiter_ns) += sqlite3_column_double(rows, 1);
	}
	sqlite3_reset(rows);
	return 0;
}

/* profile has its shares. They replace those of the computation that the slices showed. */
static int adopt(struct pts_blame *blame, const struct pts_table *profile, struct pts_err *err)
{
	double computing = 1;

	EACH_PART(part, &blame->parts, PTS_TIME_WORK)
	{
		if (key_of(part)->cause == PTS_CAUSE_COMPUTE)
			part->share = 0;
		computing -= part->share;
	}
	PTS_TABLE_EACH(struct part, whole, profile) {
		if (whole->share <= 0)
			continue;
		struct part *part = obtain(&blame->parts, *key_of(whole));

		if (!part)
			return pts_fail_memory(err);
		part->share = computing * whole->share;
	}
	return 0;
}

/*
 * Tracing windows hold few samples. If the profiles of the whole run differ by enough to explain
 * the waiting, they name its functions far more surely.
 */
static int consult_profiles(struct pts_blame *blame, const struct pts_examination *examination,
			    struct pts_db *db, struct pts_err *err)
{
	const struct pts_account *work = &blame->accounts[PTS_TIME_WORK];
	const struct pts_rank *waiter = main_victim(work)->rank;
	struct pts_table profile = { 0 };
	double late_ns = 0;
	int rc = read_profile(&profile, examination, blame->rank, true, db, err)
			 ?: read_profile(&profile, examination, waiter, false, db, err);

	PTS_TABLE_EACH(struct part, part, &profile)
		late_ns += part->late_ns;

	double samples = fmax(1, late_ns * 1e-9 * blame->rank->node->rate_hz);

	if (!rc && share_out(&profile, PTS_TIME_WORK, samples) >
			   work->charge.ns / 2 / fmax(1, blame->rank->world_size - 1))
		rc = adopt(blame, &profile, err);
	pts_table_clear(&profile);
	return rc;
}

/* Returns whether most of the lane's blame had no place. */
static bool place_the_rest(struct pts_blame *blame)
{
	const struct pts_account *rest = &blame->accounts[PTS_TIME_CLASSES];
	double placed = 0;

	for (int i = 0; i < PTS_TIME_CLASSES; i++)
		placed += blame->accounts[i].charge.ns;
	if (placed <= 0)
		blame->accounts[PTS_TIME_WORK] = *rest;
	for (int i = 0; placed > 0 && i < PTS_TIME_CLASSES; i++) {
		struct pts_charge *charge = &blame->accounts[i].charge;

		charge->indirect_ns += rest->charge.indirect_ns * charge->ns / placed;
		charge->ns += rest->charge.ns * charge->ns / placed;
	}
	return rest->charge.ns > placed;
}

/*
 * One preemption more or less in a short window would count many times over. The rank's totals for
 * the run tell by how much the windows had too much or too little of work and of preemption.
 */
static void correct_by_totals(struct pts_blame *blame, struct pts_db *db)
{
	static const char sql[] =
		"SELECT compute_s, (SELECT in_span FROM rank_totals WHERE rank = ?1"
		" AND metric = 'rank.run_delay') FROM ranks WHERE rank = ?1";
	sqlite3_stmt *row = ask(db, sql, blame->rank);
	const bool has_row = row && sqlite3_step(row) == SQLITE_ROW;

	for (int i = PTS_TIME_WORK; has_row && i <= PTS_TIME_PREEMPTED; i++) {
		struct pts_charge *charge = &blame->accounts[i].charge;
		double total_ns = 1e9 * sqlite3_column_double(row, i);

		if (total_ns > 0 && blame->spent_ns[i] > 0)
			*charge = pts_charge_times(
				*charge, fmin(MOST_CORRECTION, total_ns / blame->spent_ns[i]));
	}
	sqlite3_reset(row);
}

void pts_blame_close(struct pts_blame *blame, const struct pts_examination *examination,
		     struct pts_db *db, double *sums)
{
	const struct pts_span run = pts_rank_span(blame->rank, examination->window);
	/* A region's totals say nothing of the time around it, which the slices have too. */
	const bool has_gaps =
		!blame->rank->region &&
		blame->span_ns < LEAST_COVERAGE * (double)pts_mask_ns(blame->rank->recorded, run);

	blame->is_patchy = place_the_rest(blame) || has_gaps;
	if (has_gaps)
		correct_by_totals(blame, db);
	for (int i = 0; i < PTS_TIME_CLASSES; i++)
		sums[i] += blame->accounts[i].charge.ns;
}

static void write_row(const struct pts_blame *blame, const struct part_key *key,
		      const struct part *part, double scale, struct pts_db *db)
{
	const struct pts_account *account = &blame->accounts[pts_time_class_of((int)key->cause)];
	const struct pts_victim *victim = main_victim(account);
	const double factor = 1e-9 * scale * part->share;
	const double excess = part->late_ns - part->waiter_ns;

	if (part->share < LEAST_SHARE || account->charge.ns <= 0)
		return;
	PTS_DB_RUN(
		db,
		"INSERT INTO root_causes VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)"
		" ON CONFLICT DO UPDATE SET seconds = seconds + ?5,"
		" indirect_s = indirect_s + ?6, serial_s = serial_s + ?7",
		pts_db_int(blame->rank->rank), pts_db_text(key->function),
		pts_db_text(key->cause == PTS_CAUSE_TRANSFER
				    ? "transfer"
				    : pts_cause_name((enum pts_cause)key->cause)),
		pts_db_text(key->culprit ?: ""), pts_db_real(factor * account->charge.ns),
		pts_db_real(factor * account->charge.indirect_ns),
		pts_db_real(part->serial_ns > 0 ? factor * account->charge.ns * part->serial_ns /
							  fmax(excess, part->serial_ns)
						: 0),
		pts_db_int(victim->rank->rank), pts_db_text(victim->site->function),
		pts_db_text(victim->site->label), pts_db_seconds(account->worst.from),
		pts_db_seconds(account->worst.to));
}

/* The largest part stays, however small it is. */
static void prune(struct pts_table *parts, enum pts_time_class class, double least)
{
	double all = 0, kept = 0, most = 0;

	EACH_PART(part, parts, class)
	{
		all += part->share;
		most = fmax(most, part->share);
	}
	least = fmin(least, most);
	EACH_PART(part, parts, class)
	kept += part->share >= least ? part->share : 0;
	EACH_PART(part, parts, class)
	part->share = part->share >= least && kept > 0 ? part->share * all / kept : 0;
}

/* What no part explains is charged all the same, so that the total stays that of the waiting. */
static void write_class(struct pts_blame *blame, enum pts_time_class class, double scale,
			struct pts_db *db)
{
	static const int causes[] = { PTS_CAUSE_COMPUTE, PTS_CAUSE_PREEMPTED, PTS_CAUSE_ASLEEP,
				      PTS_CAUSE_TRANSFER };
	struct part rest = { .share = 1 };

	EACH_PART(part, &blame->parts, class)
	{
		write_row(blame, key_of(part), part, scale, db);
		rest.share -= part->share;
	}
	write_row(blame, &(struct part_key){ PTS_UNKNOWN_CODE, NULL, causes[class] }, &rest, scale,
		  db);
}

int pts_blame_write(struct pts_blame *blame, const struct pts_examination *examination,
		    const double *scales, double least_ns, struct pts_db *db, struct pts_err *err)
{
	double late_ns = 0;
	int rc = 0;

	EACH_PART(part, &blame->parts, PTS_TIME_WORK)
	late_ns += part->late_ns;
	share_out(&blame->parts, PTS_TIME_WORK,
		  fmax(1, fmin(late_ns, blame->examined_ns) * 1e-9 * blame->rank->node->rate_hz));
	if (blame->is_patchy && blame->accounts[PTS_TIME_WORK].charge.ns > 0)
		rc = consult_profiles(blame, examination, db, err);
	for (enum pts_time_class class = 0; class < PTS_TIME_CLASSES; class ++) {
		if (class != PTS_TIME_WORK)
			share_out(&blame->parts, class, INFINITY);
		prune(&blame->parts, class,
		      least_ns / (scales[class] * blame->accounts[class].charge.ns));
		write_class(blame, class, scales[class], db);
	}
	return rc;
}
