/*
 * ptsample-events, the only program with libpfm4. It answers one question on its stdin; or, given a
 * word, which may be empty, lists the groups and events that have it.
 */
#include "base/cleanup.h"
#include "base/message.h"
#include "counters/catalog.h"
#include "counters/pfm.h"
#include "counters/planner.h"
#include "counters/trials.h"
#include "reports/escape.h"

static int plan(const struct pts_events_question *question, struct pts_events_answer *answer)
{
	int rc = 0;

	if (question->is_default)
		return pts_planner_plan_default(&answer->plan, &answer->err);
	if (question->is_request)
		memcpy(answer->request, question->text, sizeof(answer->request) - 1);
	else
		rc = pts_planner_resolve(question->text, answer->request, &answer->err);
	return rc ?: pts_planner_plan(answer->request, &answer->plan, &answer->err);
}

static int answer_question(void)
{
	static struct pts_events_question question;
	static struct pts_events_answer answer;
	struct pts_err *err = &answer.err;

	if (pts_message_receive(STDIN_FILENO, &question, sizeof(question), NULL)) {
		fputs(PTS_EVENTS_FILE ": ptsample starts this program; run ptsample events\n",
		      stderr);
		return 2;
	}
	answer.status = pts_pfm_start(err) ?: plan(&question, &answer);
	answer.plan.switch_ns = pts_trials_switch_ns(&answer.plan);
	return pts_message_send(STDIN_FILENO, &answer, sizeof(answer), -1) != 0;
}

struct listing {
	const char *word, *heading; /* The heading is NULL once it is printed. */
	int count;
};

static void print_match(void *context, const char *name, const char *description)
{
	struct listing *listing = context;
	PTS_AUTO(memory) char *safe_name = pts_escape_terminal(name, strlen(name));
	PTS_AUTO(memory) char *safe_text = pts_escape_terminal(description, strlen(description));

	if (!strcasestr(name, listing->word) && !strcasestr(description, listing->word))
		return;
	if (listing->heading)
		printf("%s%s\n", listing->count ? "\n" : "", PTS_MOVE(listing->heading));
	printf("  %-14s %s\n", safe_name ?: "", safe_text ?: "");
	listing->count++;
}

static void list_group(struct listing *listing, const char *path)
{
	PTS_SCOPED_GROUP group = { 0 };
	struct pts_err fault;

	if (pts_group_load(path, &group, &fault) || pts_planner_check(&group, &fault)) {
		pts_err_prefix(&fault, "faulty: %s", path);
		print_match(listing, pts_table_key(path), fault.text);
	} else {
		print_match(listing, pts_table_key(path), group.description);
	}
}

static int list(char *word, struct pts_err *err)
{
	__attribute__((cleanup(pts_table_clear))) struct pts_table catalog = { 0 };
	char *cpu_end = strstr(word, "::");
	struct listing listing = { cpu_end ? cpu_end + 2 : word, "Groups" };
	int rc = pts_pfm_start(err) ?: cpu_end ? 0 : pts_catalog_read(&catalog, err);

	if (rc)
		return rc;
	PTS_TABLE_EACH(char, path, &catalog)
		list_group(&listing, path);
	if (cpu_end)
		*cpu_end = '\0';
	listing.heading = cpu_end ? "Events" : "Events that libpfm4 knows for this machine";
	pts_pfm_list(cpu_end ? word : "", *listing.word, print_match, &listing);
	if (!listing.count)
		return pts_fail(err, -ENOENT, "no group or event matches; try a shorter word");
	return fflush(stdout) ? pts_fail(err, -errno, "cannot write the list: %m") : 0;
}

int main(int argc, char **argv)
{
	struct pts_err err;

	if (argc < 2)
		return answer_question();
	if (!list(argv[1], &err))
		return 0;
	fprintf(stderr, "ptsample: %s\n", err.text);
	return 1;
}
