/* A rank's profiles. The work is done once for each distinct stack, not for each sample. */
#include "merge/batch.h"
#include "merge/reduce.h"

/* Their texts are held at once, and a deep one is long. */
#define STACKS_PER_BATCH 512

/* What a key has gathered. Keys are pointers to the namer's functions and strings, or paths. */
struct tally {
	int64_t self_ns, total_ns, samples;
	const void *last_stack; /* So that a stack adds once, however often it recurses. */
	bool whole;
	int functions; /* For a name: how many bear it. */
	const char *named_caller;
	int64_t named_caller_ns;
};

struct key {
	const void *first, *second;
	int64_t line;
};

struct pts_profiles {
	struct pts_table stacks;	/* path */
	struct pts_table kernel_stacks; /* user function's name, path */
	struct pts_table lines;		/* function's name, file, line */
	struct pts_table functions;	/* function */
	struct pts_table names;		/* function's name */
	struct pts_table arcs;		/* caller's name, callee's name */
	struct pts_table named_callers; /* function, caller's name */
	PTS_ARRAY(const struct pts_function *) frames;
};

void pts_profiles_free(struct pts_profiles *profiles)
{
	if (!profiles)
		return;
	pts_table_clear(&profiles->stacks);
	pts_table_clear(&profiles->kernel_stacks);
	pts_table_clear(&profiles->lines);
	pts_table_clear(&profiles->functions);
	pts_table_clear(&profiles->names);
	pts_table_clear(&profiles->arcs);
	pts_table_clear(&profiles->named_callers);
	free(profiles->frames.items);
	free(profiles);
}

static const struct key *key_of(const struct tally *tally)
{
	return pts_table_key(tally);
}

static struct tally *add_self(struct pts_table *table, struct key key, int64_t ns)
{
	struct tally *tally = pts_table_obtain(table, &key, sizeof(key), sizeof(*tally), NULL);

	if (tally)
		pts_accumulate(&tally->self_ns, ns);
	return tally;
}

static struct tally *add_once(struct pts_table *table, struct key key, const struct tally *stack,
			      bool is_self)
{
	struct tally *tally = add_self(table, key, 0);

	if (tally && tally->last_stack != stack) {
		tally->last_stack = stack;
		pts_accumulate(&tally->total_ns, stack->self_ns);
		pts_accumulate(&tally->self_ns, is_self ? stack->self_ns : 0);
	}
	return tally;
}

static int add_kernel_stack(struct pts_rank_totals *totals, struct pts_profiles *profiles,
			    const char *function, const struct pts_sample_totals *alike,
			    struct pts_err *err)
{
	const struct pts_sample_key *ids = pts_table_key(alike);
	struct pts_stack stack;

	if (!ids->kernel_stack)
		return 0;
	int rc = pts_stacks_resolve(totals->reduction->stacks, totals->rank, ids->kernel_stack, 0,
				    &stack, err);

	if (!rc && !add_self(&profiles->kernel_stacks, (struct key){ function, stack.path },
			     alike->weight_ns))
		return pts_fail_memory(err);
	return rc;
}

static int add_samples(struct pts_rank_totals *totals, struct pts_profiles *profiles,
		       const struct pts_sample_totals *alike, struct pts_err *err)
{
	const struct pts_sample_key *ids = pts_table_key(alike);
	struct pts_stack stack;
	int rc = pts_stacks_resolve(totals->reduction->stacks, totals->rank, ids->stack, ids->site,
				    &stack, err);

	if (rc)
		return rc;
	const char *leaf = stack.path->function->name;
	const struct key line = { leaf, stack.file, stack.line };
	struct tally *tally =
		add_self(&profiles->stacks, (struct key){ stack.path }, alike->weight_ns);

	if (!tally || (stack.file && !add_self(&profiles->lines, line, alike->weight_ns)))
		return pts_fail_memory(err);
	tally->samples += alike->samples;
	tally->whole = stack.whole;
	totals->whole_stacks += stack.whole ? alike->samples : 0;
	totals->guessed_stacks += stack.guessed ? alike->samples : 0;
	return add_kernel_stack(totals, profiles, leaf, alike, err);
}

static bool add_named_caller(struct pts_profiles *profiles, struct tally *function,
			     const char *caller, const struct tally *stack)
{
	const struct tally *pair =
		add_once(&profiles->named_callers, (struct key){ key_of(function)->first, caller },
			 stack, false);

	if (pair && (!function->named_caller || pair->total_ns > function->named_caller_ns)) {
		function->named_caller = caller;
		function->named_caller_ns = pair->total_ns;
	}
	return pair;
}

/* Every function of a stripped program is under these, so they tell nothing. */
static bool starts_program(const struct pts_function *function)
{
	return !strncmp(function->name, "__libc_start_", strlen("__libc_start_"));
}

/* Charges a stack to its functions and arcs, from the outermost in. False without memory. */
static bool spread_stack(struct pts_profiles *profiles, const struct tally *stack)
{
	const struct pts_path *path = key_of(stack)->first;
	const struct pts_function *leaf = path->function, *caller = NULL;
	const char *named_caller = NULL;

	profiles->frames.count = 0;
	if (!PTS_EXTEND(&profiles->frames, path->depth))
		return false;
	for (; path; path = path->caller)
		profiles->frames.items[path->depth - 1] = path->function;
	PTS_EACH(frame, &profiles->frames) {
		const struct pts_function *function = *frame;
		struct tally *tally = add_once(&profiles->functions, (struct key){ function },
					       stack, function == leaf);

		if (!tally ||
		    !add_once(&profiles->names, (struct key){ function->name }, stack, false))
			return false;
		if (caller &&
		    !add_once(&profiles->arcs, (struct key){ caller->name, function->name }, stack,
			      function->name == leaf->name))
			return false;
		if (function->named)
			named_caller = starts_program(function) ? NULL : function->name;
		else if (named_caller && !add_named_caller(profiles, tally, named_caller, stack))
			return false;
		caller = function;
	}
	return true;
}

/* Functions of one name may call each other, and then their totals overlap. */
static void write_namesakes(struct pts_db *db, int rank, const struct pts_profiles *profiles)
{
	PTS_TABLE_EACH(struct tally, tally, &profiles->functions) {
		const struct pts_function *function = key_of(tally)->first;
		const struct key key = { function->name };
		struct tally *name = pts_table_find(&profiles->names, &key, sizeof(key));

		if (name && ++name->functions == 2)
			PTS_DB_RUN(db, "INSERT INTO _namesakes VALUES (?, ?, ?)", pts_db_int(rank),
				   pts_db_text(function->name), pts_db_seconds(name->total_ns));
	}
}

static void write_functions(struct pts_db *db, int rank, const struct pts_profiles *profiles)
{
	static const struct pts_batch_target target = { "functions", 3 };
	struct pts_batch batch = { db, &target };

	PTS_TABLE_EACH(struct tally, tally, &profiles->functions) {
		const struct pts_function *function = key_of(tally)->first;

		PTS_BATCH_ADD(&batch, pts_db_int(rank), pts_db_text(function->name),
			      pts_db_text(function->object), pts_db_seconds(tally->self_ns),
			      pts_db_seconds(tally->total_ns), pts_db_int(function->is_mpi),
			      pts_db_text(tally->named_caller));
	}
	pts_batch_write(&batch);
}

static void write_arcs(struct pts_db *db, int rank, const struct pts_profiles *profiles)
{
	static const struct pts_batch_target target = { "arcs", 3 };
	struct pts_batch batch = { db, &target };

	PTS_TABLE_EACH(struct tally, arc, &profiles->arcs)
		PTS_BATCH_ADD(&batch, pts_db_int(rank), pts_db_text(key_of(arc)->first),
			      pts_db_text(key_of(arc)->second), pts_db_seconds(arc->total_ns),
			      pts_db_seconds(arc->self_ns));
	pts_batch_write(&batch);
}

static void write_lines(struct pts_db *db, int rank, const struct pts_profiles *profiles)
{
	static const struct pts_batch_target target = { "lines", 4 };
	struct pts_batch batch = { db, &target };

	PTS_TABLE_EACH(struct tally, line, &profiles->lines)
		PTS_BATCH_ADD(&batch, pts_db_int(rank), pts_db_text(key_of(line)->first),
			      pts_db_text(key_of(line)->second), pts_db_int(key_of(line)->line),
			      pts_db_seconds(line->self_ns));
	pts_batch_write(&batch);
}

/* Paths that differ only in their functions' objects have the same text, and so share a row. */
static int write_stacks(struct pts_db *db, int rank, const struct pts_profiles *profiles,
			struct pts_err *err)
{
	static const struct pts_batch_target target = {
		"stacks", 2,
		"UPDATE SET self_s = self_s + excluded.self_s, samples = samples + excluded.samples"
	};
	struct pts_batch batch = { db, &target };
	char *texts[STACKS_PER_BATCH];

	for (struct tally *stack = pts_table_first(&profiles->stacks); stack;) {
		size_t count = 0;

		for (; stack && count < STACKS_PER_BATCH; stack = pts_table_next(stack)) {
			texts[count] = pts_path_text(key_of(stack)->first);
			if (!texts[count])
				break;
			PTS_BATCH_ADD(&batch, pts_db_int(rank), pts_db_text(texts[count++]),
				      pts_db_seconds(stack->self_ns), pts_db_int(stack->samples),
				      pts_db_int(stack->whole));
		}
		pts_batch_write(&batch);
		for (size_t i = 0; i < count; i++)
			free(texts[i]);
		if (stack && count < STACKS_PER_BATCH)
			return pts_fail_memory(err);
	}
	return 0;
}

static int write_kernel_stacks(struct pts_db *db, int rank, const struct pts_profiles *profiles,
			       struct pts_err *err)
{
	PTS_TABLE_EACH(struct tally, stack, &profiles->kernel_stacks) {
		PTS_AUTO(memory) char *text = pts_path_text(key_of(stack)->second);

		if (!text)
			return pts_fail_memory(err);
		PTS_DB_RUN(db,
			   "INSERT INTO kernel_stacks VALUES (?1, ?2, ?3, ?4) "
			   "ON CONFLICT (rank, function, stack) DO UPDATE SET self_s = self_s + ?4",
			   pts_db_int(rank), pts_db_text(key_of(stack)->first), pts_db_text(text),
			   pts_db_seconds(stack->self_ns));
	}
	return 0;
}

int pts_profiles_fold(struct pts_rank_totals *totals, struct pts_err *err)
{
	totals->profiles = totals->profiles ?: calloc(1, sizeof(*totals->profiles));

	int rc = totals->profiles ? 0 : pts_fail_memory(err);

	PTS_TABLE_EACH(struct pts_sample_totals, alike, &totals->samples)
		rc = rc ?: add_samples(totals, totals->profiles, alike, err);
	pts_table_clear(&totals->samples);
	return rc;
}

int pts_reduce_stacks(struct pts_rank_totals *totals, struct pts_err *err)
{
	int rc = pts_profiles_fold(totals, err);
	struct pts_profiles *profiles = totals->profiles;
	struct pts_db *db = &totals->reduction->db;

	if (rc)
		return rc;
	PTS_TABLE_EACH(struct tally, stack, &profiles->stacks)
		if (!spread_stack(profiles, stack))
			return pts_fail_memory(err);
	write_functions(db, totals->rank->rank, profiles);
	write_arcs(db, totals->rank->rank, profiles);
	write_lines(db, totals->rank->rank, profiles);
	write_namesakes(db, totals->rank->rank, profiles);
	return write_stacks(db, totals->rank->rank, profiles, err)
		       ?: write_kernel_stacks(db, totals->rank->rank, profiles, err);
}
