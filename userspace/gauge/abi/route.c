/* Two ranks measure the route between them. The leader keeps the time; the follower obeys. */
#include <string.h>

#include "gauge/abi/gauge.h"

#define SMALL 8
#define ROUND_S 0.1 /* Of a stream. Long against a latency, and against a time slice. */
#define LONGEST_MESSAGE_S 0.12
#define FAR_BYTES (64 << 20)
#define NAP_US 2000

enum tag {
	TAG_DATA,
	TAG_ANSWER,
	TAG_EARLY, /* Sent before its receive is posted. */
	TAG_FETCH, /* Has the early one received. */
	TAG_STOP,
};

struct pair {
	const struct pts_gauge *gauge;
	int peer;
	double small_s; /* One way. */
	struct pts_route *route;
};

static void send_to_peer(const struct pair *pair, int bytes, enum tag tag)
{
	const struct pts_gauge *gauge = pair->gauge;

	gauge->Send(gauge->out, bytes, gauge->byte, pair->peer, (int)tag, gauge->world);
}

static void receive(const struct pair *pair, enum tag tag)
{
	const struct pts_gauge *gauge = pair->gauge;

	gauge->Recv(gauge->in, PTS_GAUGE_BUFFER, gauge->byte, pair->peer, (int)tag, gauge->world,
		    MPI_STATUS_IGNORE);
}

/* The first byte of each message is the order. */
static void follow(const struct pair *pair)
{
	for (;;) {
		receive(pair, TAG_DATA);
		if (pair->gauge->in[0] == TAG_STOP)
			return;
		if (pair->gauge->in[0] == TAG_FETCH)
			receive(pair, TAG_EARLY);
		send_to_peer(pair, SMALL, TAG_ANSWER);
	}
}

static void order(const struct pair *pair, enum tag what)
{
	pair->gauge->out[0] = (char)what;
	send_to_peer(pair, SMALL, TAG_DATA);
}

/* Only a small answer comes back: an echo would give a shaped link the time to recover. */
static double round_trip(const struct pair *pair, int bytes)
{
	pair->gauge->out[0] = TAG_DATA;

	const double start = pts_gauge_now();

	send_to_peer(pair, bytes, TAG_DATA);
	receive(pair, TAG_ANSWER);
	return pts_gauge_now() - start;
}

static void time_trips(const struct pair *pair, int bytes, double pause,
		       struct pts_timings *timings)
{
	while (pts_timings_want_more(timings)) {
		/* A program sends what it has just written, which no other cache holds. */
		memset(pair->gauge->out, 0, (size_t)bytes);
		pts_gauge_pause(pause);
		pts_timings_add(timings, round_trip(pair, bytes));
	}
}

static double usual_trip(const struct pair *pair, int wanted, double seconds)
{
	struct pts_timings timings = { wanted, pts_gauge_allow(pair->gauge, seconds) };

	time_trips(pair, SMALL, 0, &timings);
	return pts_timings_undisturbed(&timings);
}

/* Long enough for a shaped link to save up for the bytes, and for their packets' headers. */
static double rest_for(const struct pair *pair, double bytes)
{
	return 1.2 * (bytes + 256) / pair->route->bandwidth;
}

/* Of a round trip after a rest. A disturbance can only add to it. */
static double least_time(const struct pair *pair, int bytes)
{
	struct pts_timings timings = { 15, pts_gauge_allow(pair->gauge, 0.1) };

	time_trips(pair, bytes, rest_for(pair, bytes), &timings);
	return pts_timings_least(&timings);
}

/* The mean of a small send, and of the receive of a message that has arrived. */
static double measure_overhead(const struct pair *pair)
{
	struct pts_timings sends = { 301, pts_gauge_allow(pair->gauge, 0.15) }, receives = sends;

	while (pts_timings_want_more(&sends)) {
		const double before = pts_gauge_now(), start = pts_gauge_now();
		const double clock_cost = start - before;

		order(pair, TAG_DATA);
		pts_timings_add(&sends, pts_gauge_now() - start - clock_cost);
		pts_gauge_pause(4 * pair->small_s);

		const double arrived = pts_gauge_now();

		receive(pair, TAG_ANSWER);
		pts_timings_add(&receives, pts_gauge_now() - arrived - clock_cost);
	}
	return fmax(pts_timings_median(&sends) + pts_timings_median(&receives), 0) / 2;
}

static void measure_latency(struct pair *pair)
{
	/* The first messages connect, and make an MPI set up its quick paths. */
	usual_trip(pair, 100, 0.1);
	pair->small_s = usual_trip(pair, PTS_MOST_TIMINGS, 0.2) / 2;
	/* The two overheads overlap where the sender's kernel also delivers. */
	pair->route->overhead = fmin(measure_overhead(pair), 0.45 * pair->small_s);
	pair->route->latency = pair->small_s - 2 * pair->route->overhead;
}

static int within_buffer(double bytes)
{
	return (int)fmax(SMALL, fmin(bytes, PTS_GAUGE_BUFFER));
}

/* Twice, since the first time may be a disturbance. */
static bool takes_at_least(const struct pair *pair, int bytes, double seconds)
{
	for (int trip = 0; trip < 2; trip++)
		if (round_trip(pair, bytes) < seconds)
			return false;
	return true;
}

/* Growing to the size of a round also uses up the burst of a shaped link. */
static void measure_bandwidth(const struct pair *pair)
{
	const double deadline = pts_gauge_allow(pair->gauge, 0.8);
	const double third = fmax(ROUND_S / 3, 6 * pair->small_s);
	int bytes = 4096;

	while (bytes < PTS_GAUGE_BUFFER && pts_gauge_now() < deadline &&
	       !takes_at_least(pair, bytes, third))
		bytes *= 2;
	bytes = within_buffer(3.0 * bytes);

	struct pts_timings timings = { 41, pts_gauge_allow(pair->gauge, 0.7) };

	while (pts_timings_want_more(&timings))
		pts_timings_add(&timings, round_trip(pair, bytes));

	const double seconds = pts_timings_lower_quartile(&timings);

	pair->route->bandwidth = bytes / fmax(seconds - 2 * pair->small_s, 0.8 * seconds);
}

/* Caches and chance also make a message quick, but then the next ones are as quick. */
static bool is_throttled(const struct pair *pair, int bytes)
{
	struct pts_timings timings = { 9, pts_gauge_allow(pair->gauge, 0.2) };

	round_trip(pair, 2 * bytes);
	while (pts_timings_want_more(&timings))
		pts_timings_add(&timings, round_trip(pair, bytes) + round_trip(pair, bytes) +
						  round_trip(pair, bytes));
	return pts_timings_least(&timings) > 1.5 * bytes / pair->route->bandwidth;
}

/* The most that a message after a rest gets ahead of the sustained bandwidth. */
static void measure_burst(const struct pair *pair)
{
	const double deadline = pts_gauge_allow(pair->gauge, 1.2);
	const double bandwidth = pair->route->bandwidth;
	double burst = 0;
	int quick = 0;

	for (int bytes = within_buffer(fmax(2048, 8 * pair->small_s * bandwidth));
	     bytes <= PTS_GAUGE_BUFFER / 2 && pts_gauge_now() < deadline; bytes *= 2) {
		const double seconds = least_time(pair, bytes);

		burst = fmax(burst, bytes - fmax(seconds - 2 * pair->small_s, 0) * bandwidth);
		if (seconds < 0.3 * bytes / bandwidth)
			quick = bytes;
		/* A short message may seem slow only because it has waited for a CPU. */
		if (burst < 0.7 * bytes && bytes > 0.008 * bandwidth)
			break;
	}
	if (quick && is_throttled(pair, quick))
		pair->route->burst = 1024 * round(burst / 1024);
}

/* By order and not by time: after two round trips the message has arrived, if it ever left. */
static bool is_eager(const struct pair *pair, int bytes)
{
	const struct pts_gauge *gauge = pair->gauge;
	MPI_Request request;
	int is_done = 0;

	gauge->Isend(gauge->out + SMALL, bytes, gauge->byte, pair->peer, TAG_EARLY, gauge->world,
		     &request);
	for (int trip = 0; trip < 2 && !is_done; trip++) {
		round_trip(pair, SMALL);
		gauge->Test(&request, &is_done, MPI_STATUS_IGNORE);
	}
	order(pair, TAG_FETCH);
	gauge->Wait(&request, MPI_STATUS_IGNORE);
	receive(pair, TAG_ANSWER);
	return is_done;
}

static void measure_eager_limit(const struct pair *pair)
{
	const double deadline = pts_gauge_allow(pair->gauge, 3);
	int eager = 0, waiting = 0;

	while (waiting != eager + 1 && eager < PTS_GAUGE_BUFFER / 2 && pts_gauge_now() < deadline) {
		const int bytes = waiting ? (eager + waiting) / 2 : eager ? 2 * eager : 1024;

		if (is_eager(pair, bytes))
			eager = bytes;
		else
			waiting = bytes;
	}
	if (waiting && waiting - eager <= 1 + eager / 8)
		pair->route->eager_limit = eager;
}

/* Powers of two, and both sides of the eager limit, where the time jumps. */
static int next_size(int bytes, double eager_limit)
{
	const int power = bytes < 64 ? 64 : 2 << (int)log2(bytes);

	if (bytes == eager_limit)
		return bytes + 1;
	return bytes < eager_limit && eager_limit < power ? (int)eager_limit : power;
}

/* Tries for longer if it takes far more than expected, as when both ranks lack a CPU by turns. */
static double one_way(const struct pair *pair, int bytes, double expected)
{
	const double burst = pair->route->burst;
	const double rest = isnan(burst) ? 0 : rest_for(pair, fmin(bytes, burst));
	struct pts_timings timings = { 101 };
	double seconds = INFINITY;

	for (int attempt = 0; attempt < 4 && seconds > 1.5 * expected; attempt++) {
		timings.deadline = pts_gauge_allow(pair->gauge, 0.04);
		time_trips(pair, bytes, rest, &timings);
		seconds = pts_timings_undisturbed(&timings) - pair->small_s;
	}
	return fmax(seconds, pair->small_s);
}

static void measure_curve(const struct pair *pair)
{
	struct pts_route *route = pair->route;
	const double deadline = pts_gauge_allow(pair->gauge, 2);
	const double largest = fmin(LONGEST_MESSAGE_S * route->bandwidth, PTS_GAUGE_BUFFER);
	double seconds = pair->small_s;
	int last = SMALL;

	pts_gauge_add_point(&route->one_way, SMALL, seconds);
	for (int bytes = next_size(last, route->eager_limit);
	     bytes <= largest && pts_gauge_now() < deadline;
	     bytes = next_size(last, route->eager_limit)) {
		seconds = one_way(pair, bytes, seconds + (bytes - last) / route->bandwidth);
		pts_gauge_add_point(&route->one_way, bytes, seconds);
		last = bytes;
	}
	/* Beyond what was timed, a message goes at the sustained bandwidth. */
	pts_gauge_add_point(&route->one_way, FAR_BYTES,
			    seconds + (FAR_BYTES - fmax(last, route->burst)) / route->bandwidth);
}

static void lead(struct pair *pair)
{
	measure_latency(pair);
	measure_bandwidth(pair);
	measure_burst(pair);
	measure_eager_limit(pair);
	measure_curve(pair);
	order(pair, TAG_STOP);
	pair->gauge->out[0] = 0; /* As a double the order is subnormal, and slow to add. */
}

/* A blocking call would spin, perhaps on a core that the pair needs. */
static void sleep_until_all_are_here(const struct pts_gauge *gauge)
{
	MPI_Request request;
	int is_done = 0;

	gauge->Ibarrier(gauge->world, &request);
	while (!gauge->Test(&request, &is_done, MPI_STATUS_IGNORE) && !is_done)
		usleep(NAP_US);
}

void pts_gauge_route(const struct pts_gauge *gauge, int leader, int follower,
		     struct pts_route *route)
{
	if (gauge->rank == leader)
		lead(&(struct pair){ gauge, follower, .route = route });
	else if (gauge->rank == follower)
		follow(&(struct pair){ gauge, leader });
	sleep_until_all_are_here(gauge);
	gauge->Bcast(route, sizeof(*route), gauge->byte, leader, gauge->world);
}
