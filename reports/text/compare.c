#include "reports/text/compare.h"

#include <limits.h>
#include <math.h>

#include "base/figure.h"
#include "reports/prose.h"

#define USUAL_ROWS 10

struct pts_label pts_compare_label(const struct pts_item *item)
{
	struct pts_label label;
	/* Where there is no line, the object's name would crowd out the caller's. */
	const char *address = item->site ? strstr(item->site, "+0x") : NULL;

	if (address && *item->group)
		snprintf(label.text, sizeof(label.text), "%s in %s (%s", item->function,
			 item->group, address);
	else if (item->site)
		snprintf(label.text, sizeof(label.text), "%s in %s", item->function, item->site);
	else if (*item->group)
		snprintf(label.text, sizeof(label.text), "%s (under %s)", item->function,
			 item->group);
	else
		snprintf(label.text, sizeof(label.text), "%s", item->function);
	return label;
}

struct pts_figure pts_compare_signed(double seconds, bool is_within_error)
{
	if (isnan(seconds))
		return PTS_FIGURE("n/a");
	return PTS_FIGURE("%s%+.3f", is_within_error ? "~" : "", seconds);
}

long pts_compare_limit(const struct pts_request *request)
{
	return request->limit < 0 ? USUAL_ROWS : request->limit ?: LONG_MAX;
}

void pts_compare_caveats(const struct pts_request *request, const struct pts_digest *runs,
			 size_t count)
{
	const struct pts_digest *odd = NULL;

	for (const struct pts_digest *run = runs; run < runs + count; run++) {
		if (!run->is_complete)
			pts_prose(
				request, "Note: ",
				"%s is incomplete, so its times may cover only a part of the run.",
				run->name);
		if (run->exit_status)
			pts_prose(request, "Note: ",
				  "%s failed with exit status %d, so it may have done less work.",
				  run->name, run->exit_status);
		if (run->paused_s > 0)
			pts_prose(request, "Note: ",
				  "%s was paused for %s, which its times and counts leave out.",
				  run->name, pts_figure_duration(run->paused_s).text);
		if (isnan(run->sample_s))
			pts_prose(request,
				  "Note: ", "%s has no samples, and so no times by function.",
				  run->name);
		if (strcmp(run->sampler, runs->sampler) != 0)
			odd = run;
	}
	if (odd)
		pts_prose(request, "Note: ",
			  "The samplers differ: %s in %s, %s in %s. They charge time in the kernel "
			  "differently, and differ in cost.",
			  runs->sampler, runs->name, odd->sampler, odd->name);
}
