#include "mpi-shim/core/switch.h"

#include "mpi-shim/errno_guard.h"

#define ON 1

static struct pts_shared_switches *obtain_switches(void)
{
	if (!pts_process.switches && pts_process.connected) {
		PTS_PUBLISH(
			pts_process.switches,
			pts_process_add_block(PTS_BLOCK_SWITCHES, sizeof(*pts_process.switches)));
		pts_process_publish_blocks();
	}
	return pts_process.switches;
}

static void list(struct pts_shared_switches *switches, uint64_t stamp)
{
	switches->stamps[switches->head % PTS_SWITCH_RING] = stamp;
	PTS_PUBLISH(switches->head, switches->head + 1);
}

/* It fits: a span is listed only with room for its end, or taken from an empty ring. */
static void end_span(struct pts_shared_switches *switches)
{
	uint64_t since = __atomic_exchange_n(&switches->unlisted_since, 0, __ATOMIC_ACQ_REL);

	if (since && since != PTS_SWITCH_TAKEN)
		PTS_ADD(switches->unlisted, 1);
	else
		list(switches, pts_stamp() & ~(uint64_t)ON);
}

static void begin_span(struct pts_shared_switches *switches)
{
	uint64_t wanted = switches->head + 2;

	if (wanted <= PTS_ACQUIRE(switches->tail) + PTS_SWITCH_RING &&
	    wanted <= PTS_FIRST_SWITCHES + PTS_LOAD(switches->allowance)) {
		list(switches, pts_stamp() | ON);
		return;
	}
	PTS_PUBLISH(switches->unlisted_since, pts_stamp());
	PTS_STORE(pts_process.skipped, true); /* Takes all threads out of their open windows. */
}

bool pts_switch_recording(bool is_on)
{
	if (pts_process.silent || PTS_LOAD(pts_process.is_off) != is_on)
		return false;
	PTS_KEEP_ERRNO;

	pthread_mutex_lock(&pts_process.lock);
	bool changes = pts_process.is_off == is_on;
	struct pts_shared_switches *switches = changes ? obtain_switches() : NULL;

	if (switches)
		(is_on ? begin_span : end_span)(switches);
	PTS_PUBLISH(pts_process.is_off, !is_on);
	PTS_PUBLISH(pts_process.switch_count, pts_process.switch_count + changes);
	pthread_mutex_unlock(&pts_process.lock);
	return changes;
}

void pts_switch_catch_up(void)
{
	pthread_mutex_lock(&pts_process.lock);
	if (pts_process.is_off && !pts_process.switches && obtain_switches())
		end_span(pts_process.switches);
	pthread_mutex_unlock(&pts_process.lock);
}
