#include "merge/profile.h"

#include <sys/stat.h>

#include "base/progress.h"
#include "merge/columns_table.h"
#include "merge/event_tables.h"
#include "merge/mark_tables.h"
#include "merge/model_masks.h"
#include "merge/node_tables.h"
#include "merge/reducers.h"
#include "merge/samples_table.h"
#include "merge/shares.h"
#include "merge/site_labels.h"
#include "merge/store.h"

#define SQL_STEPS_PER_SIGN_OF_LIFE 100000

static const struct pts_window whole_run = { -INFINITY, INFINITY };

struct pts_profile {
	struct pts_model *model;
	struct pts_namer *namer;
	struct pts_stack_names *stacks;
	struct pts_plan plan;
	sqlite3 *whole;	   /* Of the whole run. Stale or NULL until it has been checked. */
	sqlite3 *windowed; /* NULL without a window. */
	struct pts_window window;
	struct pts_samples_source samples;
	struct pts_events_source events;
};

static int load(struct pts_profile *profile, const char *dir, bool anew, struct pts_err *err)
{
	PTS_TASK("opening the logs", 0);

	profile->whole = pts_store_open(dir);

	int rc = pts_model_reload(dir, anew ? NULL : profile->whole, &profile->model, err);

	if (rc)
		return rc;
	profile->namer = pts_namer_create(profile->model);
	if (profile->namer)
		profile->stacks = pts_stacks_create(profile->namer);
	if (!profile->stacks)
		return pts_fail_memory(err);
	return pts_plan_make(&profile->plan, profile->model, err);
}

static int name_sites(struct pts_profile *profile, bool improve, struct pts_err *err)
{
	pts_namer_reuse(profile->namer, profile->whole, improve);
	return pts_label_sites(profile->model, profile->namer, err);
}

static int reduce(struct pts_profile *profile, const struct pts_window *window, sqlite3 *db,
		  const struct pts_temporary *files, struct pts_err *err)
{
	struct pts_reduction reduction = {
		.model = profile->model,
		.namer = profile->namer,
		.stacks = profile->stacks,
		.saved = profile->whole,
		.is_window = window != &whole_run,
		.window = pts_window_span(window),
		.db.handle = db,
	};
	int rc = pts_shares_reduce_all(&reduction, &profile->plan, files, err);

	rc = rc ?: pts_shares_join(&reduction, files, err);
	pts_db_release(&reduction.db);
	return rc;
}

static int reduce_to_scratch(struct pts_profile *profile, const struct pts_window *window,
			     sqlite3 **out, struct pts_err *err)
{
	__attribute__((cleanup(pts_temporary_release))) struct pts_temporary files = { 0 };
	const char *folder = getenv("TMPDIR") ?: P_tmpdir;
	size_t shares = pts_plan_local_shares(&profile->plan);

	/* One share needs no file. */
	if (shares > 1 && pts_temporary_create(&files, folder, shares, S_IRUSR | S_IWUSR))
		pts_temporary_release(&files);
	return pts_store_open_scratch(out, err) ?: reduce(profile, window, *out, &files, err);
}

static void replace_whole(struct pts_profile *profile, sqlite3 *db)
{
	pts_namer_reuse(profile->namer, db, false);
	sqlite3_close_v2(profile->whole);
	profile->whole = db;
}

static int merge_into_folder(struct pts_profile *profile, const char *dir, struct pts_err *err)
{
	__attribute__((cleanup(pts_draft_release))) struct pts_draft draft = { 0 };
	sqlite3 *db = NULL;
	int rc = pts_draft_create(&draft, dir, pts_plan_local_shares(&profile->plan), err);

	rc = rc ?: reduce(profile, &whole_run, draft.db, &draft.files, err);
	rc = rc ?: pts_draft_publish(&draft, dir, &db, err);
	if (!rc)
		replace_whole(profile, db);
	return rc;
}

static int merge_into_scratch(struct pts_profile *profile, struct pts_err *err)
{
	PTS_AUTO(connection) sqlite3 *db = NULL;
	int rc = reduce_to_scratch(profile, &whole_run, &db, err);

	if (!rc)
		replace_whole(profile, PTS_MOVE(db));
	return rc;
}

/* A folder that is read-only, or on a full disk, can still be read. */
static int bring_up_to_date(struct pts_profile *profile, const char *dir, struct pts_err *err)
{
	bool is_fresh = pts_store_is_fresh(profile->whole, profile->model);
	int rc = name_sites(profile, !is_fresh, err);

	if (rc || is_fresh || !merge_into_folder(profile, dir, err))
		return rc;
	return merge_into_scratch(profile, err);
}

static int show_life(void *unused)
{
	(void)unused;
	pts_progress_add(0);
	return 0;
}

static int add_virtual_tables(struct pts_profile *profile, struct pts_err *err)
{
	sqlite3 *db = pts_profile_db(profile);

	profile->samples = (struct pts_samples_source){ profile->model, profile->stacks,
							pts_window_span(&profile->window) };
	profile->events = (struct pts_events_source){ profile->model, profile->samples.window };

	sqlite3_progress_handler(db, SQL_STEPS_PER_SIGN_OF_LIFE, show_life, NULL);

	int rc = pts_samples_table_add(db, &profile->samples, err);

	rc = rc ?: pts_series_table_add(db, &profile->events, err);
	rc = rc ?: pts_mark_tables_add(db, &profile->events, err);
	rc = rc ?: pts_columns_table_add(db, err);
	rc = rc ?: pts_imbalance_table_add(db, err);
	rc = rc ?: pts_calls_table_add(db, &profile->events, err);
	rc = rc ?: pts_windows_table_add(db, &profile->events, err);
	return rc ?: pts_messages_table_add(db, &profile->events, err);
}

/* Readies a profile for its reader, and moves it to out. */
static int hand_out(struct pts_profile **profile, struct pts_profile **out, struct pts_err *err)
{
	int rc = add_virtual_tables(*profile, err) ?: pts_store_seal(pts_profile_db(*profile), err);

	if (!rc)
		*out = PTS_MOVE(*profile);
	return rc;
}

int pts_profile_open(const char *dir, const struct pts_window *window, struct pts_profile **out,
		     struct pts_err *err)
{
	PTS_AUTO(profile) struct pts_profile *profile = calloc(1, sizeof(*profile));

	if (!profile)
		return pts_fail_memory(err);
	profile->window = window ? *window : whole_run;

	int rc = load(profile, dir, false, err) ?: bring_up_to_date(profile, dir, err);

	if (!rc && profile->window.region)
		rc = pts_model_choose_region(profile->model, profile->window.region,
					     pts_window_span(&profile->window), err);
	if (profile->window.from_s > -INFINITY || profile->window.to_s < INFINITY ||
	    profile->window.region)
		rc = rc ?: reduce_to_scratch(profile, &profile->window, &profile->windowed, err);
	return rc ?: hand_out(&profile, out, err);
}

int pts_profile_merge(const char *dir, struct pts_profile **out, struct pts_err *err)
{
	PTS_AUTO(profile) struct pts_profile *profile = calloc(1, sizeof(*profile));

	if (!profile)
		return pts_fail_memory(err);
	profile->window = whole_run;

	int rc = load(profile, dir, true, err) ?: name_sites(profile, true, err);

	rc = rc ?: merge_into_folder(profile, dir, err);
	return rc || !out ? rc : hand_out(&profile, out, err);
}

void pts_profile_free(struct pts_profile *profile)
{
	if (!profile)
		return;
	pts_plan_release(&profile->plan);
	pts_stacks_free(profile->stacks);
	pts_namer_free(profile->namer);
	sqlite3_close_v2(profile->windowed);
	sqlite3_close_v2(profile->whole);
	pts_model_free(profile->model);
	free(profile);
}

sqlite3 *pts_profile_db(const struct pts_profile *profile)
{
	return profile->windowed ?: profile->whole;
}

struct pts_model *pts_profile_model(const struct pts_profile *profile)
{
	return profile->model;
}

struct pts_namer *pts_profile_namer(const struct pts_profile *profile)
{
	return profile->namer;
}

struct pts_stack_names *pts_profile_stacks(const struct pts_profile *profile)
{
	return profile->stacks;
}
