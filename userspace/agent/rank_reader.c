/* The shared memory as a whole: its blocks, the sites and the phases of the rank. */
#include <ctype.h>

#include "agent/rank_reader_state.h"
#include "agent/shim_memory.h"
#include "base/clock.h"
#include "mpi-shim/cycles.h"

int pts_rank_reader_open(int memory_fd, const struct pts_rank_context *context,
			 struct pts_rank_reader **out, struct pts_err *err)
{
	struct pts_rank_reader *reader = calloc(1, sizeof(*reader));
	void *memory;

	if (!reader)
		return pts_fail_memory(err);
	int rc = pts_shim_memory_map(memory_fd, PTS_SHARED_MAGIC, sizeof(*reader->header), &memory,
				     &reader->size, err);

	if (rc) {
		free(reader);
		return rc;
	}
	reader->context = *context;
	reader->header = memory;
	reader->scanned = sizeof(*reader->header);
	*out = reader;
	return 0;
}

void pts_rank_reader_free(struct pts_rank_reader *reader)
{
	if (!reader)
		return;
	munmap(reader->header, reader->size);
	pts_table_clear(&reader->site_by_pc);
	free(reader->site_pcs.items);
	free(reader->sites.items);
	free(reader->watch.stall);
	free(reader->counters.items);
	free(reader->pairs.items);
	free(reader->rings.items);
	free(reader);
}

int64_t pts_rank_reader_look_up_time(struct pts_rank_reader *reader, uint64_t stamp)
{
	struct pts_timebase *timebase = reader->context.timebase;

	if (stamp > reader->present)
		reader->present = timebase->use_cycle_counter
					  ? pts_cycles()
					  : (uint64_t)pts_clock_ns(CLOCK_MONOTONIC);
	int64_t time =
		pts_timebase_to_ns(timebase, stamp < reader->present ? stamp : reader->present);

	reader->stretch = pts_timebase_latest_stretch(timebase);
	return time;
}

void pts_rank_reader_log(struct pts_rank_reader *reader, enum pts_kind kind, const void *row)
{
	pts_writer_append(reader->context.writer, pts_stream_of(kind, reader->context.process),
			  row);
}

void pts_rank_reader_note_once(struct pts_rank_reader *reader, bool *told, const char *text)
{
	struct pts_note_row note = { pts_clock_ns(CLOCK_MONOTONIC), pts_text(text) };

	if (!*told)
		pts_writer_append(reader->context.writer, pts_stream_of(PTS_KIND_NOTE, 0), &note);
	*told = true;
}

void pts_rank_reader_damaged(struct pts_rank_reader *reader)
{
	pts_rank_reader_note_once(
		reader, &reader->told_damaged,
		"A rank overwrote ptsample's memory, so its MPI figures may be wrong; "
		"look for a stray pointer in the program");
}

/* Ends a copy of the rank's text, at its first byte that is not printable. */
static struct pts_bytes printable(char *text, size_t size)
{
	size_t length = 0;

	while (length < size - 1 && isprint((unsigned char)text[length]))
		length++;
	text[length] = '\0';
	return pts_text(text);
}

static bool add_site(struct pts_rank_reader *reader, const struct pts_shared_site *shared)
{
	struct pts_shared_site site = *shared;
	const struct pts_shared_site **kept = PTS_PUSH(&reader->sites);
	uint64_t *pc = kept ? PTS_PUSH(&reader->site_pcs) : NULL;

	if (!pc) {
		reader->sites.count = reader->site_pcs.count;
		return false;
	}
	*kept = shared;
	*pc = site.return_address - 1;

	/* Calls before MPI_Init have no stamp; they are placed at the present. */
	struct pts_site_row row = {
		.time = pts_rank_reader_time(reader, site.first_called ?: UINT64_MAX),
		.id = (int64_t)reader->site_pcs.count,
		.function = printable(site.function, sizeof(site.function)),
	};
	uint32_t *id = pts_table_obtain(&reader->site_by_pc, pc, sizeof(*pc), sizeof(*id), NULL);

	if (id)
		*id = row.id;
	reader->context.locate(reader->context.owner, *pc, row.time, &row.object, &row.address);
	pts_rank_reader_log(reader, PTS_KIND_SITE, &row);
	return true;
}

static bool add_counter(struct pts_rank_reader *reader, const struct pts_shared_counter *shared)
{
	uint64_t site = PTS_LOAD(shared->site);

	if (!site || site > reader->site_pcs.count)
		return false;
	struct pts_rank_counter *counter = PTS_PUSH(&reader->counters);
	if (counter)
		*counter = (struct pts_rank_counter){ .shared = shared, .site = site };
	return counter;
}

static bool add_pairs(struct pts_rank_reader *reader, const struct pts_shared_pairs *shared)
{
	uint64_t first_peer = PTS_LOAD(shared->first_peer);

	if (first_peer > INT32_MAX)
		return false;
	struct pts_rank_pairs *pairs = PTS_PUSH(&reader->pairs);
	if (pairs)
		*pairs = (struct pts_rank_pairs){ .shared = shared, .first_peer = first_peer };
	return pairs;
}

static bool add_ring(struct pts_rank_reader *reader, struct pts_shared_thread *shared, size_t size)
{
	uint64_t capacity = (size - sizeof(*shared)) / sizeof(*shared->ring);

	if (!capacity || (capacity & (capacity - 1)))
		return false;
	struct pts_rank_ring *ring = PTS_PUSH(&reader->rings);
	if (ring)
		*ring = (struct pts_rank_ring){ .shared = shared,
						.capacity = capacity,
						.stream = pts_stream_of(PTS_KIND_EVENT,
									reader->context.process) };
	return ring;
}

static bool add_switches(struct pts_rank_reader *reader, struct pts_shared_switches *shared)
{
	reader->switches.shared = shared;
	return true;
}

static bool add_block(void *reader, void *block, uint32_t kind, size_t size)
{
	switch (kind) {
	case PTS_BLOCK_SITE:
		return size >= sizeof(struct pts_shared_site) && add_site(reader, block);
	case PTS_BLOCK_COUNTER:
		return size >= sizeof(struct pts_shared_counter) && add_counter(reader, block);
	case PTS_BLOCK_PAIRS:
		return size >= sizeof(struct pts_shared_pairs) && add_pairs(reader, block);
	case PTS_BLOCK_THREAD:
		return size >= sizeof(struct pts_shared_thread) && add_ring(reader, block, size);
	case PTS_BLOCK_TABLES:
		return size > 0;
	case PTS_BLOCK_SWITCHES:
		return size >= sizeof(struct pts_shared_switches) && add_switches(reader, block);
	default:
		return false;
	}
}

void pts_rank_reader_scan(struct pts_rank_reader *reader)
{
	if (!pts_shim_memory_scan(reader->header, reader->size, PTS_ACQUIRE(reader->header->used),
				  &reader->scanned, add_block, reader))
		pts_rank_reader_damaged(reader);
}

/* True if the rank has reached the phase, which is then logged. */
static bool log_phase(struct pts_rank_reader *reader, enum pts_rank_phase phase, uint64_t stamp)
{
	if (!stamp)
		return false;
	struct pts_shared_identity identity = reader->header->identity;

	if (identity.world_rank < 0 || identity.world_rank >= identity.world_size) {
		pts_rank_reader_damaged(reader);
		return false;
	}
	struct pts_rank_row row = {
		.time = pts_rank_reader_time(reader, stamp),
		.phase = phase,
		.world = (int64_t)(identity.world >> 1),
		.world_rank = identity.world_rank,
		.world_size = identity.world_size,
		.main_tid = reader->context.translate_tid(reader->context.owner, identity.main_tid),
		.library = printable(identity.library, sizeof(identity.library)),
		.library_file = printable(identity.library_file, sizeof(identity.library_file)),
	};

	reader->world_rank = identity.world_rank;
	reader->world_size = identity.world_size;
	pts_rank_reader_log(reader, PTS_KIND_RANK, &row);
	return true;
}

int64_t pts_rank_reader_drain(struct pts_rank_reader *reader)
{
	struct pts_shared_header *header = reader->header;
	int64_t lost = 0;

	PTS_ADD(header->drains, 1);
	pts_rank_reader_scan(reader);
	if (!reader->initialized)
		reader->initialized =
			log_phase(reader, PTS_RANK_INITIALIZED, PTS_ACQUIRE(header->initialized));
	if (reader->initialized && !reader->finalizing)
		reader->finalizing =
			log_phase(reader, PTS_RANK_FINALIZING, PTS_ACQUIRE(header->finalizing));
	for (size_t i = 0; i < reader->rings.count; i++)
		lost += pts_rank_reader_drain_ring(reader, i);
	if (reader->switches.shared && reader->context.pauses)
		pts_rank_reader_drain_switches(reader);
	if (PTS_LOAD(header->exhausted))
		pts_rank_reader_note_once(
			reader, &reader->told_exhausted,
			"A rank had too little memory to count all its MPI calls; "
			"raise ulimit -f or -v");
	return lost;
}

uint64_t pts_rank_reader_site_pc(struct pts_rank_reader *reader, uint32_t site)
{
	if (site > reader->site_pcs.count)
		pts_rank_reader_scan(reader);
	return site && site <= reader->site_pcs.count ? reader->site_pcs.items[site - 1] : 0;
}

uint32_t pts_rank_reader_site_at(const struct pts_rank_reader *reader, uint64_t pc)
{
	const uint32_t *site = pts_table_find(&reader->site_by_pc, &pc, sizeof(pc));

	return site ? *site : 0;
}

int pts_rank_reader_world_size(const struct pts_rank_reader *reader)
{
	return reader->initialized ? reader->world_size : 0;
}

int pts_rank_reader_world_rank(const struct pts_rank_reader *reader)
{
	return reader->initialized ? reader->world_rank : -1;
}
