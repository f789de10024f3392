#include "counters/pfm.h"

#include <perfmon/pfmlib_perf_event.h>

#include "base/cleanup.h"
#include "counters/perf_events.h"
#include "counters/units.h"

#define BOTH_MODES (PFM_PLM0 | PFM_PLM3)
#define SEPARATORS ", "

#define EACH_PMU(pmu)                                                                              \
	for (pfm_pmu_info_t pmu = { .pmu = PFM_PMU_NONE };                                         \
	     next_pmu(&(pmu));) /* NOLINT(bugprone-macro-parentheses) */

static bool next_pmu(pfm_pmu_info_t *pmu)
{
	for (int id = (int)pmu->pmu + 1; id < PFM_PMU_MAX; id++) {
		*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
		if (pfm_get_pmu_info(id, pmu) == PFM_SUCCESS)
			return true;
	}
	return false;
}

int pts_pfm_start(struct pts_err *err)
{
	/* The compute nodes may have other CPUs than the one that checks the names. */
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);

	int rc = pfm_initialize();

	return rc ? pts_fail(err, -ENOTSUP, "libpfm4 does not start: %s", pfm_strerror(rc)) : 0;
}

/* Moves *cpus past its first word, and copies that. False at the end. */
static bool next_cpu(const char **cpus, char word[PTS_NAME_SIZE])
{
	*cpus += strspn(*cpus, SEPARATORS);

	int length = (int)strcspn(*cpus, SEPARATORS);

	snprintf(word, PTS_NAME_SIZE, "%.*s", length, *cpus);
	*cpus += length;
	return length;
}

static bool is_among(const pfm_pmu_info_t *pmu, const char *cpus)
{
	const char *last_part = strrchr(pmu->name, '_');

	for (char word[PTS_NAME_SIZE]; next_cpu(&cpus, word);)
		if (!strcasecmp(pmu->name, word) || (last_part && !strcasecmp(last_part + 1, word)))
			return true;
	return false;
}

bool pts_pfm_is_present(const char *cpus)
{
	EACH_PMU(pmu)
	if (pmu.is_present && (!*cpus || is_among(&pmu, cpus)))
		return true;
	return false;
}

static void list_masks(const pfm_event_info_t *event, pts_pfm_lister *list, void *context)
{
	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		char name[2 * PTS_NAME_SIZE];

		if (pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		snprintf(name, sizeof(name), "%s:%s", event->name, mask.name);
		list(context, name, mask.desc);
	}
}

static void list_pmu(const pfm_pmu_info_t *pmu, bool with_masks, pts_pfm_lister *list,
		     void *context)
{
	for (int i = pmu->first_event; i >= 0; i = pfm_get_event_next(i)) {
		pfm_event_info_t event = { .size = sizeof(event) };

		if (pfm_get_event_info(i, PFM_OS_NONE, &event))
			continue;
		list(context, event.name, event.desc);
		if (with_masks)
			list_masks(&event, list, context);
	}
}

void pts_pfm_list(const char *cpus, bool with_masks, pts_pfm_lister *list, void *context)
{
	EACH_PMU(pmu)
	if (*cpus ? is_among(&pmu, cpus) : pmu.is_present)
		list_pmu(&pmu, with_masks, list, context);
}

/* Returns libpfm4's status, and gives the event's index. */
static int encode(const char *event, int modes, struct perf_event_attr *attr, int *index)
{
	pfm_perf_encode_arg_t encoding = { .attr = attr, .size = sizeof(encoding) };

	*attr = (struct perf_event_attr){ 0 };

	int rc = pfm_get_os_event_encoding(event, modes, PFM_OS_PERF_EVENT, &encoding);

	*index = encoding.idx;
	return rc;
}

/* Copies the name without PTS_OF_NODE, and tells whether it had that. */
static bool strip_node(const char *event, char bare[PTS_NAME_SIZE])
{
	const char *mark = strrchr(event, '@');
	bool of_node = mark && !strcmp(mark, PTS_OF_NODE);

	snprintf(bare, PTS_NAME_SIZE, "%.*s", of_node ? (int)(mark - event) : PTS_NAME_SIZE, event);
	return of_node;
}

static int encode_for(const pfm_pmu_info_t *pmu, const char *event)
{
	char name[2 * PTS_NAME_SIZE];
	struct perf_event_attr attr;
	int index;

	snprintf(name, sizeof(name), "%s::%s", pmu->name, event);

	int rc = encode(strstr(event, "::") ? event : name, BOTH_MODES, &attr, &index);

	/* The name is right, but this kernel has no such unit. */
	return rc == PFM_ERR_NOTSUPP ? PFM_SUCCESS : rc;
}

static void offer(void *nearest, const char *name, const char *description)
{
	(void)description;
	pts_nearest_offer(nearest, name);
}

static int refuse_name(const char *event, const char *cpus, const struct pts_table *other_names,
		       struct pts_err *err)
{
	const char *prefix_end = strstr(event, "::");
	struct pts_nearest nearest = { prefix_end ? prefix_end + 2 : event };
	char prefix[PTS_NAME_SIZE];

	snprintf(prefix, sizeof(prefix), "%.*s", prefix_end ? (int)(prefix_end - event) : 0, event);
	if (other_names && !prefix_end)
		PTS_TABLE_EACH(char, value, other_names)
			pts_nearest_offer(&nearest, pts_table_key(value));
	pts_pfm_list(prefix_end ? prefix : cpus, true, offer, &nearest);
	pts_pfm_list("", true, offer, &nearest);
	/* Nothing here is a slip of the finger away, so it may be meant for another CPU. */
	if (!*cpus && !prefix_end && nearest.best[0].distance > 4)
		EACH_PMU(pmu)
	if (pmu.type == PFM_PMU_TYPE_CORE)
		list_pmu(&pmu, true, offer, &nearest);
	return pts_fail(err, -ENOENT,
			"unknown event%s \"%s\"%s%s; the nearest are %s; ptsample events lists all",
			other_names ? " or group" : "", event, *cpus ? " for " : "", cpus,
			pts_nearest_text(&nearest));
}

static int check_cpu(const char *cpu, struct pts_err *err)
{
	struct pts_nearest nearest = { cpu };

	EACH_PMU(pmu)
	{
		if (is_among(&pmu, cpu))
			return 0;
		pts_nearest_offer(&nearest, pmu.name);
		pts_nearest_offer(&nearest, (strrchr(pmu.name, '_') ?: "_perf") + 1);
	}
	return pts_fail(err, -ENOENT, "section [%s] names no CPU of libpfm4; the nearest are %s",
			cpu, pts_nearest_text(&nearest));
}

static bool is_known(const char *event, const char *cpu)
{
	EACH_PMU(pmu)
	if ((!*cpu || is_among(&pmu, cpu) || !strcmp(pmu.name, "perf")) && !encode_for(&pmu, event))
		return true;
	return false;
}

int pts_pfm_check(const char *event, const char *cpus, const struct pts_table *other_names,
		  struct pts_err *err)
{
	char bare[PTS_NAME_SIZE], cpu[PTS_NAME_SIZE];
	int rc = 0;

	if (pts_units_have_name(event))
		return pts_units_check(event, err);
	strip_node(event, bare);
	if (!*cpus)
		return is_known(bare, "") ? 0 : refuse_name(bare, "", other_names, err);
	while (!rc && next_cpu(&cpus, cpu))
		rc = check_cpu(cpu, err)
			     ?: is_known(bare, cpu) ? 0
						    : refuse_name(bare, cpu, NULL, err);
	return rc;
}

/* The scheduler counts these in kernel mode, so without that they would read 0. */
static bool needs_kernel_mode(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT ||
	       (attr->type == PERF_TYPE_SOFTWARE &&
		(attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		 attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		 attr->config > PERF_COUNT_SW_BPF_OUTPUT));
}

static int explain(int code, const struct pts_planned_event *event, struct pts_err *err)
{
	if (code == -EACCES || code == -EPERM)
		return pts_fail(err, code, "that needs root, or kernel.perf_event_paranoid <= %d",
				event->of_node		     ? 0
				: event->attr.exclude_kernel ? 2
							     : 1);
	if (pts_perf_events_lack_pmu())
		return pts_fail(err, code, PTS_NO_PMU);
	return pts_fail(err, code, "the kernel refuses that on this CPU");
}

static int encode_from_sysfs(const char *event, struct pts_planned_event *out, struct pts_err *err)
{
	int rc = pts_units_encode(PTS_UNITS_FOLDER, event, out, err);

	if (rc)
		return rc;
	rc = pts_perf_events_try(out);
	return rc ? explain(rc, out, err) : 0;
}

int pts_pfm_encode(const char *event, struct pts_planned_event *out, struct pts_err *err)
{
	pfm_event_info_t info = { .size = sizeof(info) };
	pfm_pmu_info_t pmu = { .size = sizeof(pmu) };
	char bare[PTS_NAME_SIZE];
	int index;

	if (pts_units_have_name(event))
		return encode_from_sysfs(event, out, err);
	out->unit_count = 0;
	out->of_node = strip_node(event, bare);
	if (encode(bare, BOTH_MODES, &out->attr, &index) ||
	    pfm_get_event_info(index, PFM_OS_NONE, &info) || pfm_get_pmu_info(info.pmu, &pmu) ||
	    !pmu.is_present)
		return pts_fail(err, -ENOENT,
				pts_perf_events_lack_pmu() ? PTS_NO_PMU : "this CPU lacks that");
	if (pmu.type == PFM_PMU_TYPE_UNCORE) {
		/* Such a unit cannot tell who runs, and refuses an event that excludes anyone. */
		out->attr = (struct perf_event_attr){ .type = out->attr.type,
						      .config = out->attr.config,
						      .config1 = out->attr.config1,
						      .config2 = out->attr.config2 };
		out->of_node = true;
	}
	snprintf(out->name, sizeof(out->name), "%s", event);

	int rc = pts_perf_events_try(out);

	if (rc == -EACCES && !out->of_node && !needs_kernel_mode(&out->attr) &&
	    !encode(bare, PFM_PLM3, &out->attr, &index))
		rc = pts_perf_events_try(out);
	return rc ? explain(rc, out, err) : 0;
}
