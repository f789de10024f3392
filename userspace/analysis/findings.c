/* Runs each rule over the joined tables, settles the gains, and keeps the causes that cost enough.
 */
#include <string.h>

#include "analysis/sql_figures.h"
#include "merge/reducers.h"

static const unsigned char preamble[] = {
#include "findings.inc"
	0
};

static const struct rule {
	const char *kind;
	const unsigned char *sql;
} rules[] = {
#include "rules.inc"
};

static const unsigned char gains[] = {
#include "gains.inc"
	0
};

static const char *const keep_what_a_rule_said[] = {
	"INSERT INTO all_suspects SELECT ?, * FROM suspects",
	"INSERT INTO all_losses SELECT ?, rank, cause, total(seconds) FROM losses GROUP BY 2, 3",
	"INSERT INTO all_verdicts SELECT ?, * FROM verdict LIMIT 1",
};

/* SQLite takes the other columns from the row that has the maximum. */
static const char keep_the_worst[] =
	"INSERT INTO findings SELECT kind, rank, host, culprit, min(max(seconds), run_s), method,"
	" evidence, advice FROM all_suspects, job WHERE kind = ? AND seconds >= least_s"
	" GROUP BY culprit ORDER BY 5 DESC, 2 LIMIT 2";

/* In a run of under a second a large share can be too short to count, and would puzzle a reader. */
static const char keep_the_verdict[] =
	"INSERT INTO checks SELECT ?1, 'found', NULL"
	" WHERE EXISTS (SELECT 1 FROM findings WHERE kind = ?1) UNION ALL"
	" SELECT ?1, iif(measured, 'ruled out', 'not measured'),"
	" iif(run_s < 1 AND detail GLOB '*%' AND CAST(detail AS REAL) >= 5, 'under 50 ms', detail)"
	" FROM all_verdicts, job WHERE kind = ?1 LIMIT 1";

static const char put_in_order[] =
	"CREATE TEMP TABLE unordered AS SELECT * FROM findings; DELETE FROM findings;"
	"INSERT INTO findings SELECT * FROM unordered ORDER BY seconds DESC, kind, rank";

/* A window's connection goes on to serve the user's queries. */
static int drop_temporary_tables(struct pts_db *db, struct pts_err *err)
{
	static const char sql[] = "SELECT group_concat('DROP ' || type || ' temp.' || name, ';')"
				  " FROM temp.sqlite_schema WHERE type IN ('table', 'view')";
	PTS_AUTO(prepared) sqlite3_stmt *row = pts_db_query(db->handle, sql);

	if (!row || sqlite3_step(row) != SQLITE_ROW)
		return pts_fail_memory(err);
	PTS_AUTO(memory) char *script = strdup(pts_db_column_text(row, 0) ?: "");

	if (!script)
		return pts_fail_memory(err);
	sqlite3_reset(row);
	pts_db_script(db, script);
	return pts_db_status(db, err);
}

static int run_rule(struct pts_db *db, const struct rule *rule, struct pts_err *err)
{
	pts_db_script(db, (const char *)rule->sql);
	for (size_t i = 0; i < PTS_COUNT(keep_what_a_rule_said); i++)
		PTS_DB_RUN(db, keep_what_a_rule_said[i], pts_db_text(rule->kind));
	pts_db_script(db, "DELETE FROM suspects; DELETE FROM verdict; DELETE FROM losses");

	int rc = pts_db_status(db, err);

	return rc ? pts_wrap(err, rc, "the rule for %s", rule->kind) : 0;
}

static int judge(struct pts_db *db, struct pts_err *err)
{
	for (size_t i = 0; i < PTS_COUNT(rules); i++) {
		int rc = run_rule(db, &rules[i], err);

		if (rc)
			return rc;
	}
	pts_db_script(db, (const char *)gains);
	for (size_t i = 0; i < PTS_COUNT(rules); i++) {
		PTS_DB_RUN(db, keep_the_worst, pts_db_text(rules[i].kind));
		PTS_DB_RUN(db, keep_the_verdict, pts_db_text(rules[i].kind));
	}
	pts_db_script(db, put_in_order);
	return pts_db_status(db, err);
}

int pts_analyse_findings(struct pts_reduction *reduction, struct pts_err *err)
{
	struct pts_db *db = &reduction->db;

	if (pts_sql_add_figures(db->handle) != SQLITE_OK)
		return pts_fail_memory(err);
	pts_db_script(db, (const char *)preamble);

	int rc = reduction->model->ranks.count ? judge(db, err) : 0;

	return rc ?: drop_temporary_tables(db, err);
}
