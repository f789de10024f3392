#include "agent/rank_reader_glance.h"

#include <stdio.h>

#include "agent/rank_reader_state.h"
#include "mpi-shim/state.h"

#define SMALL_BYTES 1024

static void add_pairs(struct pts_rank_pairs *pairs, struct pts_rank_glance *glance)
{
	for (int i = 0; i < PTS_PEERS_PER_BLOCK; i++) {
		const struct pts_shared_pair now = { PTS_LOAD(pairs->shared->to[i].messages),
						     PTS_LOAD(pairs->shared->to[i].bytes) };
		uint32_t messages = (uint32_t)now.messages - pairs->glanced[i].messages;
		uint32_t kib = (uint32_t)(now.bytes / SMALL_BYTES) - pairs->glanced[i].kib;

		glance->messages += now.messages;
		glance->bytes += now.bytes;
		if ((int32_t)messages > 0 && kib < messages)
			glance->small_messages += messages;
		pairs->glanced[i].messages += messages;
		pairs->glanced[i].kib += kib;
	}
}

static void add_call(struct pts_rank_reader *reader, const struct pts_shared_thread *thread,
		     struct pts_rank_glance *glance)
{
	uint64_t state = PTS_ACQUIRE(thread->state);

	glance->site = state & PTS_STATE_SITE_MASK;
	if (glance->site)
		glance->peer = (int32_t)(state >> PTS_STATE_PEER_SHIFT);
	if (state & PTS_STATE_TIMED)
		glance->entered = pts_rank_reader_time(reader, PTS_LOAD(thread->entered));
}

struct pts_rank_glance pts_rank_reader_glance(struct pts_rank_reader *reader)
{
	struct pts_rank_glance glance = { .peer = PTS_PEER_NONE };
	uint32_t own_tid = 0;

	if (reader->initialized) {
		own_tid = PTS_LOAD(reader->header->identity.main_tid);
		glance.world = PTS_LOAD(reader->header->identity.world);
		glance.main_tid = reader->context.translate_tid(reader->context.owner, own_tid);
	}
	PTS_EACH(counter, &reader->counters)
		glance.calls += PTS_LOAD(counter->shared->totals.calls);
	PTS_EACH(pairs, &reader->pairs)
		add_pairs(pairs, &glance);
	PTS_EACH(ring, &reader->rings)
		if (!glance.site && (!own_tid || PTS_LOAD(ring->shared->tid) == own_tid))
			add_call(reader, ring->shared, &glance);
	return glance;
}

void pts_rank_reader_call_name(const struct pts_rank_reader *reader, uint32_t site,
			       char name[PTS_CALL_NAME_SIZE])
{
	snprintf(name, PTS_CALL_NAME_SIZE, "%.*s", PTS_CALL_NAME_SIZE - 1,
		 site && site <= reader->sites.count ? reader->sites.items[site - 1]->function
						     : "");
}
