#include "counters/planner.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/formula.h"
#include "counters/catalog.h"
#include "counters/pfm.h"
#include "counters/trials.h"

#define GROUP_END "\f"
#define MAX_NAMES 64

/* What a metric's formula may use. */
struct names {
	struct pts_variable variables[MAX_NAMES];
	const char *meanings[MAX_NAMES];
	size_t count;
};

static void gather_names(const struct pts_group *group, const struct pts_group_entry *metric,
			 struct names *names)
{
	*names = (struct names){ { { "seconds" } }, { "seconds" }, 1 };
	PTS_EACH(entry, &group->entries) {
		if (entry->kind != PTS_ENTRY_EVENT || names->count == MAX_NAMES ||
		    (*entry->section && strcmp(entry->section, metric->section) != 0))
			continue;
		names->variables[names->count].name = entry->name;
		names->meanings[names->count++] = entry->value;
	}
}

/* Writes the formula with the events' own names, which are all that a recording has. */
static int spell_out(const struct pts_group *group, const struct pts_group_entry *metric,
		     char out[PTS_FORMULA_SIZE], struct pts_err *err)
{
	struct names names;
	struct pts_result ignored;
	size_t used = 0;

	gather_names(group, metric, &names);

	const struct pts_variables variables = { names.variables, names.count };
	int rc = pts_formula_evaluate(metric->value, variables, &ignored, err);

	for (const char *at = metric->value; !rc && *at;) {
		const struct pts_variable *found = pts_formula_variable_at(at, variables);
		size_t length = found ? strlen(found->name) : pts_formula_word_length(at) ?: 1;
		const char *word = found ? names.meanings[found - names.variables] : at;

		used += snprintf(out + used, PTS_FORMULA_SIZE - used, "%.*s",
				 (int)(found ? strlen(word) : length), word);
		if (used >= PTS_FORMULA_SIZE)
			rc = pts_fail(err, -E2BIG, "the formula is too long; split it in two");
		at += length;
	}
	return rc;
}

int pts_planner_check(const struct pts_group *group, struct pts_err *err)
{
	char formula[PTS_FORMULA_SIZE];

	PTS_EACH(entry, &group->entries) {
		int rc = entry->kind == PTS_ENTRY_METRIC
				 ? spell_out(group, entry, formula, err)
				 : pts_pfm_check(entry->value, entry->section, NULL, err);

		if (rc)
			return pts_wrap(err, rc, "line %d", entry->line);
	}
	return 0;
}

static int resolve_item(const char *item, const struct pts_table *catalog, FILE *out,
			struct pts_err *err)
{
	PTS_SCOPED_GROUP group = { 0 };
	bool is_path = strchr(item, '/') || pts_catalog_is_file_name(item);
	const char *path = is_path ? item : pts_catalog_find(catalog, item);
	int rc;

	if (path)
		rc = pts_group_load(path, &group, err) ?: pts_planner_check(&group, err);
	else
		rc = pts_group_add_event(&group, item, err)
			     ?: pts_pfm_check(group.entries.items->value, "", catalog, err);
	if (rc)
		return path ? pts_wrap(err, rc, "group %s", path) : rc;
	for (const char *letter = basename(item); *letter; letter++)
		fputc(iscntrl((unsigned char)*letter) ? '?' : *letter, out);
	fputc('\n', out);
	pts_group_write(&group, out);
	fputs(GROUP_END, out);
	return 0;
}

static char *trimmed(char *text)
{
	for (char *end = strchr(text, '\0'); end > text && isspace((unsigned char)end[-1]);)
		*--end = '\0';
	return text + strspn(text, " \t");
}

int pts_planner_resolve(const char *list, char request[PTS_REQUEST_SIZE], struct pts_err *err)
{
	__attribute__((cleanup(pts_table_clear))) struct pts_table catalog = { 0 };
	PTS_AUTO(memory) char *items = strdup(list);
	PTS_AUTO(file) FILE *out = fmemopen(request, PTS_REQUEST_SIZE, "w");
	int rc = items && out ? pts_catalog_read(&catalog, err) : pts_fail_memory(err);

	for (char *rest = items; !rc && rest;) {
		const char *item = trimmed(strsep(&rest, ","));

		rc = *item ? resolve_item(item, &catalog, out, err) : 0;
	}
	if (!rc && (fflush(out) || ftell(out) >= PTS_REQUEST_SIZE - 1))
		return pts_fail(err, -E2BIG, "the groups of -e are too large; name fewer");
	if (!rc && !ftell(out))
		return pts_fail(err, -EINVAL, "-e is empty; ptsample events lists what it takes");
	return rc;
}

/* Names with one reason share it: "a, b (reason); c (other reason)". */
static void leave_out(struct pts_plan *plan, const char *name, const char *reason)
{
	char *text = plan->left_out, tail[PTS_NAME_SIZE];
	size_t used = strlen(text), length = snprintf(tail, sizeof(tail), " (%.100s)", reason);
	bool is_same = used >= length && !strcmp(text + used - length, tail);
	size_t name_length = strlen(name);
	bool is_repeated = is_same && used >= length + name_length &&
			   !strncmp(text + used - length - name_length, name, name_length);

	if (is_repeated || used + name_length + length + 3 > sizeof(plan->left_out))
		return;
	sprintf(text + used - (is_same ? length : 0), "%s%s%s",
		is_same ? ", "
		: used	? "; "
			: "",
		name, tail);
}

static void plan_event(struct pts_plan *plan, const char *group, const char *name)
{
	struct pts_planned_event event;
	struct pts_err reason;

	for (size_t i = 0; i < plan->event_count; i++)
		if (!strcmp(plan->events[i].name, name))
			return;
	if (pts_pfm_encode(name, &event, &reason))
		leave_out(plan, strcmp(reason.text, PTS_NO_PMU) ? name : group, reason.text);
	else if (plan->event_count == PTS_MAX_COUNTERS)
		leave_out(plan, name, "one run takes 16 events at most");
	else
		plan->events[plan->event_count++] = event;
}

static int plan_metric(struct pts_plan *plan, const struct pts_group *group,
		       const struct pts_group_entry *entry, struct pts_err *err)
{
	struct pts_planned_metric metric = { "" };
	int rc = spell_out(group, entry, metric.formula, err);

	snprintf(metric.name, sizeof(metric.name), "%.100s", entry->name);
	for (size_t i = 0; !rc && i < plan->metric_count; i++) {
		if (strcmp(plan->metrics[i].name, metric.name) != 0)
			continue;
		if (strcmp(plan->metrics[i].formula, metric.formula) != 0)
			leave_out(plan, metric.name, "an earlier group defines it otherwise");
		return 0;
	}
	if (plan->metric_count == PTS_MAX_METRICS)
		leave_out(plan, metric.name, "one run takes 32 metrics at most");
	else if (!rc)
		plan->metrics[plan->metric_count++] = metric;
	return rc;
}

static int plan_group(struct pts_plan *plan, char *text, struct pts_err *err)
{
	PTS_SCOPED_GROUP group = { 0 };
	const char *name = strsep(&text, "\n");
	PTS_AUTO(file) FILE *in = text ? fmemopen(text, strlen(text), "r") : NULL;
	int rc = in ? pts_group_read(in, &group, err) : pts_fail_memory(err);
	bool applies = false;

	PTS_EACH(entry, &group.entries) {
		if (rc || !pts_pfm_is_present(entry->section))
			continue;
		applies = true;
		if (entry->kind == PTS_ENTRY_EVENT)
			plan_event(plan, name, entry->value);
		else
			rc = plan_metric(plan, &group, entry, err);
	}
	if (!applies)
		leave_out(plan, name, "the group has no section for this CPU");
	return rc;
}

int pts_planner_plan(const char *request, struct pts_plan *plan, struct pts_err *err)
{
	PTS_AUTO(memory) char *groups = strdup(request);
	int rc = groups ? 0 : pts_fail_memory(err);

	for (char *rest = groups; !rc && rest && *rest;)
		rc = plan_group(plan, strsep(&rest, GROUP_END), err);
	return rc;
}

/* Taking turns would make estimates of the earlier counts, and cost an interrupt each time. */
void pts_planner_add_if_room(const char *group, const char *request, struct pts_plan *plan)
{
	struct pts_plan larger = *plan;
	struct pts_err ignored;

	*larger.left_out = '\0';
	if (pts_planner_plan(request, &larger, &ignored) || *larger.left_out) {
		leave_out(plan, group, "not on this machine, or not for this user");
	} else if (!pts_trials_fit_at_once(&larger)) {
		leave_out(plan, group, "no counters are free; ask for it with -e");
	} else {
		memcpy(larger.left_out, plan->left_out, sizeof(larger.left_out));
		*plan = larger;
	}
}

int pts_planner_plan_default(struct pts_plan *plan, struct pts_err *err)
{
	static const char *const further[] = { "dram", "memory", "flops" };
	char request[PTS_REQUEST_SIZE] = "";
	struct pts_err ignored;
	int rc = pts_planner_resolve(PTS_DEFAULT_GROUP, request, err)
			 ?: pts_planner_plan(request, plan, err);

	for (size_t i = 0; !rc && plan->event_count && i < PTS_COUNT(further); i++) {
		if (pts_planner_resolve(further[i], request, &ignored))
			leave_out(plan, further[i], "faulty; ptsample events says why");
		else
			pts_planner_add_if_room(further[i], request, plan);
	}
	return rc;
}
