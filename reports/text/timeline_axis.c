/* The time axis of the picture: ticks at round times, as close as their labels allow. */
#include "reports/text/timeline.h"

#define LABEL_GAP 3
#define NS_DECIMALS 9

struct scale {
	int64_t step_ns;
	int decimals;
};

static int label_width(int decimals, int64_t ns)
{
	return snprintf(NULL, 0, "%.*f s", decimals, pts_seconds(ns));
}

static struct scale choose_scale(const struct pts_time_axis *axis)
{
	static const int factors[] = { 1, 2, 5 };
	struct scale scale = { .decimals = NS_DECIMALS };

	for (int64_t power = 1; power < PTS_TIME_LIMIT / 10; power *= 10) {
		int columns = label_width(scale.decimals, axis->span.to) + LABEL_GAP;

		for (size_t i = 0; i < PTS_COUNT(factors); i++) {
			scale.step_ns = factors[i] * power;
			if (scale.step_ns / axis->bin_ns >= columns)
				return scale;
		}
		scale.decimals -= scale.decimals > 0;
	}
	return scale;
}

/* The round time within a column, or -1. */
static int64_t tick_in(const struct pts_time_axis *axis, struct scale scale, size_t column)
{
	struct pts_span span = pts_time_axis_bin(axis, column);
	int64_t tick = (span.to - 1) / scale.step_ns * scale.step_ns;

	return pts_span_has(span, tick) ? tick : -1;
}

void pts_timeline_draw_axis(FILE *out, const struct pts_time_axis *axis, int indent)
{
	const struct scale scale = choose_scale(axis);
	int written = 0;

	for (size_t column = 0; column < axis->bins; column++) {
		int64_t tick = tick_in(axis, scale, column);

		if (tick >= 0 &&
		    column + label_width(scale.decimals, tick) <= axis->bins + LABEL_GAP)
			written += fprintf(out, "%*s%.*f s", indent + (int)column - written, "",
					   scale.decimals, pts_seconds(tick));
	}
	fprintf(out, "\n%*s", indent, "");
	for (size_t column = 0; column < axis->bins; column++)
		fputc(tick_in(axis, scale, column) >= 0 ? '|' : '-', out);
	fputc('\n', out);
}
