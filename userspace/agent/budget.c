#include "agent/budget.h"

#include <math.h>
#include <sys/param.h>

#include "agent/ration.h"
#include "mpi-shim/hash.h"

#define PERIOD_NS PTS_NS_PER_S
/* Shares of the budget: what we aim at, and what events get however much the rest has taken. */
#define AIM 0.9
#define FLOOR 0.1
#define VISITS 0.25 /* The most that logging the visits of regions may take. */
/* The budget of this much time is lent at the start, for the bursts of a short job. */
#define ADVANCE_NS PTS_NS_PER_S
/* More than a ring holds, so that a rank asks for its first drain before it has run out. */
#define FIRST_EVENTS 65536

/* Guesses, until the rank and the log have shown better. */
#define SHIM_EVENT_NS 30
#define AGENT_EVENT_NS 70
#define EVENT_BYTES 8
#define VISIT_BYTES 10
/* With this many events in a drain, the rest of the agent's work hardly matters. */
#define BULK_EVENTS 4096

static double share_of(const struct pts_settings *settings)
{
	return settings->budget_ppm * 1e-6;
}

uint64_t pts_budget_first_allowance(const struct pts_settings *settings)
{
	double advance = share_of(settings) * ADVANCE_NS / (SHIM_EVENT_NS + AGENT_EVENT_NS);

	return (uint64_t)fmin(advance, FIRST_EVENTS);
}

/*
 * A period has the window of one of its halves. So nodes that differ for a moment on the factor
 * still share every window of the thinner one.
 */
static int64_t opening_in(int64_t period, unsigned factor)
{
	for (; factor > 1; factor /= 2)
		period = 2 * period + (int64_t)(pts_hash(factor, period) % 2);
	return period * PERIOD_NS +
	       (int64_t)(pts_hash(1, period) % (PERIOD_NS / PTS_BUDGET_TICK_NS)) *
		       PTS_BUDGET_TICK_NS;
}

int64_t pts_budget_window_at(const struct pts_pace *pace, int64_t now)
{
	unsigned factor = pts_pace_factor(pace, now);
	int64_t period = now / (PERIOD_NS * factor), opening = opening_in(period, factor);

	return opening <= now ? opening : opening_in(period - 1, factor);
}

static double price_of_event_ns(struct pts_budget *budget, const struct pts_spending *spending)
{
	int64_t events = spending->shim.events - budget->events;

	if (events >= BULK_EVENTS) {
		budget->bulk_events += events;
		budget->bulk_agent_ns += spending->agent_ns - budget->agent_ns;
	}
	budget->events = spending->shim.events;
	budget->agent_ns = spending->agent_ns;

	/* The first drains also open the program's files, so the guess has some weight. */
	const double weight = 64 * BULK_EVENTS;
	double agent_ns = ((double)budget->bulk_agent_ns + AGENT_EVENT_NS * weight) /
			  ((double)budget->bulk_events + weight);

	return (spending->shim.event_ns ?: SHIM_EVENT_NS) + agent_ns;
}

/* From now on. What is left unspent is kept: the budget holds for the run, not for each moment. */
static double events_in_time(double share, const struct pts_spending *spending, double price_ns)
{
	double age = (double)MAX(spending->now - spending->joined, 0);
	double spent = (double)spending->shim.cost_ns +
		       (double)(spending->sampler_ns + spending->agent_ns);
	double left = share * (AIM * age + ADVANCE_NS) - spent;
	double assured = share * (FLOOR * age + ADVANCE_NS);

	return fmax(left / price_ns, assured / price_ns - (double)spending->shim.events);
}

/* In all, since the start. */
static double events_in_log(const struct pts_pace *pace, const struct pts_spending *spending)
{
	double bytes = pts_ration_bytes(PTS_RATION_EVENTS, pace, spending->now);

	if (spending->has_markers)
		bytes -= pts_ration_bytes(PTS_RATION_VISITS, pace, spending->now);
	return bytes / (spending->event_bytes ?: EVENT_BYTES);
}

void pts_budget_review(struct pts_budget *budget, const struct pts_settings *settings,
		       const struct pts_spending *spending)
{
	int64_t opening = pts_budget_window_at(&settings->pace, spending->now);
	double share = share_of(settings), written = (double)spending->shim.events;
	double price_ns = price_of_event_ns(budget, spending);
	/* A window lies ahead only if the clock has been set back. */
	int64_t latest = (int64_t)budget->window > spending->now ? 0 : (int64_t)budget->window;

	if (opening > MAX(latest, spending->joined)) {
		budget->window = (uint64_t)opening;
		budget->assured = written + FLOOR * share * PERIOD_NS / price_ns;
	}
	double events = fmax(written + events_in_time(share, spending, price_ns), budget->assured);

	events = fmin(events, events_in_log(&settings->pace, spending));
	budget->allowance =
		(uint64_t)fmax(events - (double)pts_budget_first_allowance(settings), 0);
}

uint64_t pts_budget_visits(const struct pts_settings *settings, int64_t joined, int64_t now)
{
	double time_ns = share_of(settings) * (VISITS * (double)MAX(now - joined, 0) + ADVANCE_NS);
	const struct pts_pace *pace = &settings->pace;
	/* What the ration grew by before the first marker, events may have spent. */
	double bytes = pts_ration_bytes(PTS_RATION_VISITS, pace, pace->start) +
		       fmax(pts_ration_bytes(PTS_RATION_VISITS, pace, now) -
				    pts_ration_bytes(PTS_RATION_VISITS, pace, joined),
			    0);

	if (settings->trace == PTS_TRACE_ALL)
		return INT64_MAX;
	return (uint64_t)fmin(time_ns / AGENT_EVENT_NS, bytes / VISIT_BYTES);
}

static bool has_divisor(int number)
{
	for (int divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return true;
	return false;
}

int pts_budget_rate_hz(int budget_ppm)
{
	int rate_hz = PTS_DEFAULT_RATE_HZ * MIN(budget_ppm, PTS_DEFAULT_BUDGET_PPM) /
		      PTS_DEFAULT_BUDGET_PPM;

	while (has_divisor(rate_hz))
		rate_hz--;
	return MAX(rate_hz, 1);
}
