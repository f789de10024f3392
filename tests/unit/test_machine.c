/* Quantities as people type them, and machine files. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

#include "analysis/machine.h"
#include "base/cleanup.h"
#include "base/quantity.h"

#define TIME PTS_QUANTITY_TIME
#define SIZE PTS_QUANTITY_SIZE
#define BANDWIDTH PTS_QUANTITY_BANDWIDTH

#define assert_near(value, expected)                                                               \
	do {                                                                                       \
		if (!(fabs((value) - (expected)) <= 1e-9 * (expected)))                            \
			fail_msg("%s is %g, not %g", #value, value, (double)(expected));           \
	} while (0)

static void quantities_are_read_as_typed(void **state)
{
	static const struct {
		const char *text;
		enum pts_quantity kind;
		double value;
	} cases[] = {
		{ "1.5us", TIME, 1.5e-6 },
		{ " 1.5 \u00b5s ", TIME, 1.5e-6 },
		{ "1,5\u00a0\u03bcs", TIME, 1.5e-6 },
		{ "0,125 MS", TIME, 125e-6 },
		{ "2e-6 s", TIME, 2e-6 },
		{ ".5 microseconds", TIME, 5e-7 },
		{ "1,500.5 ns", TIME, 1500.5e-9 },
		{ "1 500 ns", TIME, 1.5e-6 },
		{ "0", TIME, 0 },
		{ "64 KiB", SIZE, 65536 },
		{ "64k", SIZE, 65536 },
		{ "64 kb", SIZE, 64000 },
		{ "1,048,576 bytes", SIZE, 1048576 },
		{ "10 Gbit/s", BANDWIDTH, 1.25e9 },
		{ "10Gbps", BANDWIDTH, 1.25e9 },
		{ "10 GBIT/S", BANDWIDTH, 1.25e9 },
		{ "10 Gb/s", BANDWIDTH, 1.25e9 },
		{ "200mbit", BANDWIDTH, 25e6 },
		{ "12.5 GB/s", BANDWIDTH, 12.5e9 },
		{ "2 GBps", BANDWIDTH, 2e9 },
		{ "1 MiB / s", BANDWIDTH, 1048576 },
		{ "8 gigabits per second", BANDWIDTH, 1e9 },
		{ "8 GFLOPS", PTS_QUANTITY_FLOP_RATE, 8e9 },
		{ "0.8 ns/byte", PTS_QUANTITY_TIME_PER_BYTE, 8e-10 },
		{ "1,024", PTS_QUANTITY_COUNT, 1024 },
	};
	struct pts_err err;
	double value = NAN;

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(cases); i++) {
		if (pts_quantity_parse(cases[i].text, cases[i].kind, &value, &err))
			fail_msg("%s", err.text);
		assert_near(value, cases[i].value);
	}
}

static void faults_get_their_line_and_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "\r\n\r\nlatency = 1,500 us",
		  "line 3: latency: the comma in \"1,500 us\" is unclear; write 1.5 or 1500" },
		{ "bandwidth = 10 gb/s", "line 1: bandwidth: \"10 gb/s\" may be bits or bytes" },
		{ "bandwidth = 10 GB", "has an unknown unit" },
		{ "bandwidth = 0 Gbit/s", "is too small" },
		{ "bandwidth = 1e999 Gbit/s", "is too large" },
		{ "latency = 2", "has no unit" },
		{ "latency = -2 us", "is no number" },
		{ "latency = nan", "is no number" },
		{ "latency =", "is no number" },
		{ "latency = 1.2.3 us", "has an unknown unit" },
		{ "latency = 2 Gbit/s", "has an unknown unit; give a time" },
		{ "ranks_per_node = 1.5", "has a fraction" },
		{ "latency 2 us", "line 1: it has no =" },
		{ "[between]\nlatncy = 2 us",
		  "line 2: unknown key \"latncy\"; use one of: latency," },
		{ "[bsp]\nlatency = 2 us", "line 2: latency is out of place" },
		{ "latency = 1 us\n[netwrok]", "line 2: unknown section [netwrok]" },
		{ "[within] latency = 1 us", "line 1: write [SECTION] on a line of its own" },
		{ "[within]\nlatency = 1 us\nLATENCY = 2 us", "line 3: line 2 has set latency" },
		{ "latency = 1 us\n[between]\nlatency = 2 us", "line 3: line 1 has set latency" },
		{ "[bcast]\n1 KiB = 1 us\n1024 B = 2 us", "line 3: [bcast] has 1024 B already" },
		{ "[within.one_way]\nbasis = 1 2", "line 2: the basis was changed" },
		{ "format = 2\nsomething new = 1", "line 1: this ptsample reads format 1" },
		{ "latency = 1 \xb5s", "line 1: this is not UTF-8" },
		{ "\033[2J = 1", "line 1: this is not UTF-8" },
		{ "; nothing\n", "it has no figures" },
	};
	struct pts_machine machine;
	struct pts_err err;

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(cases); i++) {
		assert_int_equal(pts_machine_parse(cases[i][0], &machine, &err), -EINVAL);
		if (!strstr(err.text, cases[i][1]))
			fail_msg("\"%s\" lacks \"%s\"", err.text, cases[i][1]);
	}
}

static struct pts_machine parsed(const char *text)
{
	struct pts_machine machine;
	struct pts_err err;

	if (pts_machine_parse(text, &machine, &err))
		fail_msg("%s", err.text);
	return machine;
}

static void two_untidy_lines_make_a_machine(void **state)
{
	const struct pts_machine machine =
		parsed("\ufeff  Latency=2us # caf\xe9\r\n\r\n\tBANDWIDTH : \"8 Gbit/s\";fast\r[ "
		       "Within ]\n Eager-Limit = 4k");

	(void)state;
	assert_near(machine.within.latency, 2e-6);
	assert_near(machine.between.latency, 2e-6);
	assert_near(machine.between.bandwidth, 1e9);
	assert_near(machine.within.eager_limit, 4096);
	assert_true(isnan(machine.between.eager_limit) && isnan(machine.bsp_g));
	assert_int_equal(machine.ranks_per_node, 0);
}

static void input_past_the_limits_is_refused(void **state)
{
	char text[1024] = "[bcast]\n";
	struct pts_machine machine;
	struct pts_err err;

	(void)state;
	assert_int_equal(pts_machine_load("/dev/zero", &machine, &err), -EFBIG);
	for (int i = 0; i <= PTS_CURVE_POINTS; i++)
		snprintf(text + strlen(text), sizeof(text) - strlen(text), "%d B = 1 us\n", i);
	assert_int_equal(pts_machine_parse(text, &machine, &err), -EINVAL);
	assert_non_null(strstr(err.text, "line 34: [bcast] has over 32 sizes"));
	memset(text, 'x', sizeof(text) - 1);
	assert_int_equal(pts_machine_parse(text, &machine, &err), -EINVAL);
	assert_non_null(strstr(err.text, "line 1: it is over"));
}

static void a_curve_is_straight_between_its_points(void **state)
{
	const struct pts_machine machine = parsed("[bcast]\n300 B = 7 s\n100 B = 1 s\n200 B = 3 s");
	const struct pts_curve *curve = &machine.collectives[PTS_COLLECTIVE_BCAST];

	(void)state;
	assert_near(pts_curve_at(curve, 0), 1);
	assert_near(pts_curve_at(curve, 150), 2);
	assert_near(pts_curve_at(curve, 400), 11);
	assert_true(isnan(pts_curve_at(&machine.within.one_way, 8)));
}

/* Measured at 2 us and 1 GB/s. The large message has 3 latencies, 1,000 us of wire and 94 more. */
#define MEASURED                                                                                   \
	"eager_limit = 4 KiB\n[between.one_way]\nbasis = 2e-6 nan 1e9 nan 4096\n0 B = 2 us\n"      \
	"1 MB = 1100 us\n[allreduce]\n1 MB = 2200 us\n[bsp]\ng = 2 ns/B\nl = 6 us\n"

static void curves_follow_an_edited_figure(void **state)
{
	const struct pts_machine late =
		parsed("[between]\nlatency=12us\nbandwidth=1GB/s\n" MEASURED);
	const struct pts_machine slow =
		parsed("[between]\nlatency=2us\nbandwidth=100MB/s\n" MEASURED);
	const struct pts_machine fast = parsed("[between]\nbandwidth=2GB/s\n" MEASURED);

	(void)state;
	assert_near(pts_curve_at(&late.between.one_way, 0), 12e-6);
	assert_near(pts_curve_at(&late.between.one_way, 1e6), 1130e-6);
	assert_near(late.bsp_l, 36e-6);
	assert_near(late.bsp_g, 2e-9);
	assert_near(pts_curve_at(&slow.between.one_way, 1e6), 10100e-6);
	assert_near(pts_curve_at(&slow.collectives[PTS_COLLECTIVE_ALLREDUCE], 1e6), 20200e-6);
	assert_near(slow.bsp_g, 20e-9);
	assert_near(pts_curve_at(&fast.between.one_way, 1e6), 553e-6);
}

static void format_1_keeps_its_figures_also_when_written_again(void **state)
{
	static char text[1 << 14];
	struct pts_machine both[2];
	struct pts_err err;
	FILE *out = fmemopen(text, sizeof(text), "w");

	(void)state;
	assert_int_equal(pts_machine_load("tests/fixtures/machine-1/cluster.ini", both, &err), 0);
	pts_machine_write(both, out);
	fclose(out);
	both[1] = parsed(text);
	for (const struct pts_machine *machine = both; machine < both + 2; machine++) {
		assert_int_equal(machine->ranks, 4);
		assert_int_equal(machine->ranks_per_node, 2);
		assert_near(machine->within.eager_limit, 4040);
		assert_near(machine->within.overhead, 1.403e-6);
		assert_near(machine->between.latency, 1.983e-6);
		assert_near(machine->between.bandwidth, 188.2e6 / 8);
		assert_near(machine->between.burst, 53 * 1024.0);
		assert_near(pts_curve_at(&machine->between.one_way, 1 << 20), 49.83e-3);
		assert_near(pts_curve_at(&machine->collectives[PTS_COLLECTIVE_BCAST], 8), 17.6e-3);
		assert_near(machine->bsp_g, 118.6e-9);
		assert_near(machine->bsp_l, 20.02e-3);
		assert_near(machine->flop_rate, 4.566e9);
		assert_near(machine->memory_bandwidth, 13.14e9);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(quantities_are_read_as_typed),
		cmocka_unit_test(faults_get_their_line_and_cause),
		cmocka_unit_test(two_untidy_lines_make_a_machine),
		cmocka_unit_test(input_past_the_limits_is_refused),
		cmocka_unit_test(a_curve_is_straight_between_its_points),
		cmocka_unit_test(curves_follow_an_edited_figure),
		cmocka_unit_test(format_1_keeps_its_figures_also_when_written_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
