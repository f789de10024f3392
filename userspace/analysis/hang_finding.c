/* The finding for a job that hung when its logs ended. */
#include <sys/param.h>

#include "analysis/hang.h"
#include "merge/reducers.h"

#define MOST_LINKS_TOLD 3

/* The ranks of a job that is killed die at different moments, and some run a handler first. */
enum reading {
	AS_LAST_SEEN,
	BEFORE_DYING,
	WITHOUT_THE_DEAD,
	READINGS
};

struct inquest {
	const struct pts_model *model;
	struct pts_stall_rows *logged;
	struct pts_stall_row *chosen;
	int64_t latest; /* At which a rank was seen in a long wait. */
};

static int64_t time_of(const struct inquest *inquest, size_t rank, const struct pts_stall_row *row)
{
	return pts_node_time(inquest->model->ranks.items[rank].node, row->time);
}

static bool is_long_wait(const struct pts_stall_row *row)
{
	return (row->kind == PTS_STALL_ALL || row->kind == PTS_STALL_ANY) && row->described &&
	       row->still_ns >= PTS_DEADLOCK_PATIENCE_NS;
}

static const struct pts_stall_row *row_for(const struct inquest *inquest, size_t rank,
					   enum reading reading)
{
	const struct pts_stall_rows *rows = &inquest->logged[rank];
	bool has_just_moved =
		rows->last.ended && !is_long_wait(&rows->last) &&
		is_long_wait(&rows->last_living) &&
		time_of(inquest, rank, &rows->last) - time_of(inquest, rank, &rows->last_living) <
			PTS_LONG_GONE_NS;

	return reading == BEFORE_DYING && has_just_moved ? &rows->last_living : &rows->last;
}

static bool has_departed(const struct inquest *inquest, size_t rank, enum reading reading)
{
	const struct pts_stall_row *row = row_for(inquest, rank, reading);

	return row->ended && (row->kind == PTS_STALL_FINALIZED ||
			      (reading == WITHOUT_THE_DEAD &&
			       inquest->latest - time_of(inquest, rank, row) >= PTS_LONG_GONE_NS));
}

/* The last at which all long waits are known to have lasted; INT64_MAX if there are none. */
static int64_t common_instant(const struct inquest *inquest, enum reading reading)
{
	int64_t instant = INT64_MAX;

	for (size_t i = 0; i < inquest->model->ranks.count; i++) {
		const struct pts_stall_row *row = row_for(inquest, i, reading);
		int64_t time = time_of(inquest, i, row);

		if (is_long_wait(row) && !has_departed(inquest, i, reading) &&
		    (row->ended || inquest->latest - time < PTS_LONG_GONE_NS))
			instant = MIN(instant, time);
	}
	return instant;
}

static void choose_rows(struct inquest *inquest, enum reading reading, int64_t instant)
{
	for (size_t i = 0; i < inquest->model->ranks.count; i++) {
		struct pts_stall_row row = *row_for(inquest, i, reading);
		int64_t later_ns = time_of(inquest, i, &row) - instant;

		if (has_departed(inquest, i, reading) && later_ns <= 0)
			row = pts_hang_of_departed(&inquest->model->ranks.items[i], row, instant);
		else if (later_ns >= 0 || row.kind == PTS_STALL_FINALIZED)
			row.still_ns -= later_ns;
		else
			row.still_ns = 0;
		if (row.still_ns < PTS_DEADLOCK_PATIENCE_NS)
			row.described = 0;
		inquest->chosen[i] = row;
	}
}

static int read_logs(struct inquest *inquest, struct pts_err *err)
{
	inquest->latest = -PTS_TIME_LIMIT;
	for (size_t i = 0; i < inquest->model->ranks.count; i++) {
		int rc = pts_stall_rows_read(&inquest->model->ranks.items[i], 0,
					     &inquest->logged[i], err);
		const struct pts_stall_row *row = row_for(inquest, i, BEFORE_DYING);

		if (rc)
			return rc;
		if (is_long_wait(row))
			inquest->latest = MAX(inquest->latest, time_of(inquest, i, row));
	}
	return 0;
}

/* No cause can have cost more than the time before the hang: one that seems to is its symptom. */
static const char drop_symptoms[] =
	"DELETE FROM findings WHERE seconds > (SELECT max(wall_s) FROM ranks) - ?";

static const char put_first[] =
	"CREATE TEMP TABLE others AS SELECT * FROM findings WHERE kind != 'deadlock';"
	"DELETE FROM findings WHERE kind != 'deadlock';"
	"INSERT INTO findings SELECT * FROM others; DROP TABLE others;"
	"UPDATE checks SET outcome = 'not measured', detail = 'the job hung'"
	" WHERE outcome = 'found' AND kind NOT IN (SELECT kind FROM findings);"
	"INSERT OR REPLACE INTO checks VALUES ('deadlock', 'found', NULL)";

static int write_finding(struct pts_reduction *reduction, const struct pts_hang *hang,
			 struct pts_span hung, struct pts_err *err)
{
	size_t first = hang->deadlock->chain.items[0], size;
	const struct pts_rank *rank = &hang->model->ranks.items[first];
	const struct pts_site *site = pts_hang_site(hang, first);
	PTS_AUTO(memory) char *evidence = NULL;
	FILE *out = open_memstream(&evidence, &size);

	if (!out)
		return pts_fail_memory(err);
	for (size_t i = 0; pts_hang_write_sentence(hang, i, MOST_LINKS_TOLD, out); i++)
		fputc(' ', out);
	if (fclose(out) || !size)
		return pts_fail_memory(err);
	evidence[size - 1] = '\0';
	PTS_DB_RUN(&reduction->db, drop_symptoms, pts_db_seconds(pts_mask_ns(rank->mask, hung)));
	PTS_DB_RUN(&reduction->db,
		   "INSERT INTO findings (kind, rank, host, culprit, seconds, method, evidence, "
		   "advice)"
		   " VALUES ('deadlock', ?, ?, ?, ?, 'time hung', ?, ?)",
		   pts_db_int(rank->rank), pts_db_text(rank->node->host),
		   pts_db_text(site ? site->call->function->name : NULL),
		   pts_db_seconds(hung.to - hung.from), pts_db_text(evidence),
		   pts_db_text(pts_hang_advice(hang)));
	pts_db_script(&reduction->db, put_first);
	return 0;
}

int pts_analyse_hang(struct pts_reduction *reduction, struct pts_err *err)
{
	size_t count = reduction->model->ranks.count;
	PTS_AUTO(memory) struct pts_stall_rows *logged = calloc(count + 1, sizeof(*logged));
	PTS_AUTO(memory) struct pts_stall_row *chosen = calloc(count + 1, sizeof(*chosen));
	struct inquest inquest = { reduction->model, logged, chosen };
	int rc = logged && chosen ? read_logs(&inquest, err) : pts_fail_memory(err);

	for (enum reading reading = 0; !rc && reading < READINGS; reading++) {
		PTS_AUTO(hang) struct pts_hang *hang = NULL;
		int64_t instant = common_instant(&inquest, reading);

		if (instant == INT64_MAX)
			continue;
		choose_rows(&inquest, reading, instant);
		rc = pts_hang_judge(inquest.model, chosen, &hang, err);
		if (rc || !hang->deadlock->stuck)
			continue;
		struct pts_span hung = pts_span_within(
			(struct pts_span){ instant - hang->deadlock->hung_ns, instant },
			reduction->window);

		return hung.to > hung.from ? write_finding(reduction, hang, hung, err) : 0;
	}
	return rc;
}
