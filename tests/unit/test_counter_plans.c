/* Events from sysfs, and what the default takes beside its first group. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <ftw.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "counters/perf_events.h"
#include "counters/pfm.h"
#include "counters/planner.h"
#include "counters/trials.h"
#include "counters/units.h"

static char folder[] = "/tmp/ptsample-plans-XXXXXX";

static void put(const char *name, const char *text)
{
	char path[256];
	size_t length = strlen(folder);

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	for (char *slash = path + length; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	FILE *file = fopen(path, "we");

	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

#define PUT_UNIT(unit, type)                                                                       \
	(put(unit "/type", type), put(unit "/events/reads", "event=0x105,umask=0xcf,edge\n"),      \
	 put(unit "/format/event", "config:0-7,32-35\n"),                                          \
	 put(unit "/format/umask", "config:8-15\n"), put(unit "/format/edge", "config1:18\n"))

static void an_event_of_sysfs_covers_each_numbered_unit(void **state)
{
	struct pts_planned_event event;
	struct pts_err err;

	(void)state;
	PUT_UNIT("imc_0", "20\n");
	PUT_UNIT("imc_11", "31\n");
	PUT_UNIT("imc_free_running_0", "100\n");
	assert_int_equal(pts_units_encode(folder, "sysfs::imc:reads", &event, &err), 0);
	assert_true(event.of_node);
	assert_int_equal(event.unit_count, 2);
	assert_int_equal(event.unit_types[0] + event.unit_types[1], 20 + 31);
	assert_int_equal(event.attr.config, 0x10000cf05);
	assert_int_equal(event.attr.config1, 1 << 18);
	assert_int_equal(pts_units_encode(folder, "sysfs::imc:writes", &event, &err), -ENOENT);
	assert_int_equal(pts_units_check("sysfs::imc:../type", &err), -EINVAL);
}

static void a_further_group_comes_whole_or_is_named(void **state)
{
	static struct pts_plan plan;
	const struct pts_planned_event clock = { .attr = { PERF_TYPE_SOFTWARE,
							   .config = PERF_COUNT_SW_TASK_CLOCK,
							   .exclude_kernel = 1 } };
	struct pts_err err;

	(void)state;
	if (pts_perf_events_try(&clock))
		skip();
	assert_int_equal(pts_pfm_start(&err), 0);
	assert_int_equal(pts_planner_plan("basic\nevents = task-clock\n", &plan, &err), 0);
	pts_planner_add_if_room("dram", "dram\nevents = major-faults, sysfs::none:reads\n", &plan);
	pts_planner_add_if_room("memory",
				"memory\nevents = page-faults, minor-faults\n"
				"metric.read_gb_per_s = page-faults / seconds\n",
				&plan);
	assert_int_equal(plan.event_count, 3);
	assert_string_equal(plan.events[2].name, "minor-faults");
	assert_string_equal(plan.metrics[0].name, "read_gb_per_s");
	assert_string_equal(plan.left_out, "dram (not on this machine, or not for this user)");
	assert_true(pts_trials_switch_ns(&plan) > 0);

	plan.events[2].attr.type = PERF_TYPE_MAX + 1000; /* No unit will count this one. */
	pts_planner_add_if_room("flops", "flops\nevents = major-faults\n", &plan);
	assert_int_equal(plan.event_count, 3);
	assert_non_null(strstr(plan.left_out, "; flops (no counters are free"));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_event_of_sysfs_covers_each_numbered_unit),
		cmocka_unit_test(a_further_group_comes_whole_or_is_named),
	};
	int failed = mkdtemp(folder) ? cmocka_run_group_tests(tests, NULL, NULL) : 1;

	nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	return failed;
}
