#include "agent/status.h"

#include <sys/param.h>

#include "agent/counting.h"
#include "agent/rank_stall.h"
#include "agent/status_parts.h"

/* A node's ranks share so many spots, within limits for each. */
#define NODE_SPOTS 4096
#define FEWEST_SPOTS 32
#define MOST_SPOTS 256
#define MOST_PROCESSES 256 /* Of a job without MPI. */
#define MOST_RANKS 4096

void pts_status_writer_release(struct pts_status_writer *writer)
{
	pts_table_clear(&writer->watched);
}

static struct pts_process *living_process(const struct pts_recorder *recorder,
					  const struct pts_watched *watched)
{
	struct pts_process *process = pts_table_find(&recorder->processes.by_number,
						     pts_table_key(watched), sizeof(uint32_t));

	return process && !process->ended ? process : NULL;
}

/* Returns whether a rank has come while none was living: a script's next launch. */
static bool admit(struct pts_recorder *recorder)
{
	struct pts_status_writer *writer = &recorder->status;
	bool rank_has_come = false, rank_has_stayed = false;

	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number)
		writer->has_had_ranks |= pts_process_is_rank(process);
	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number) {
		size_t count = pts_table_count(&writer->watched);
		const uint32_t *key = &process->number;
		struct pts_watched *watched = pts_table_find(&writer->watched, key, sizeof(*key));

		if (!watched && !process->ended &&
		    (pts_process_is_rank(process)
			     ? count < MOST_RANKS
			     : !writer->has_had_ranks && count < MOST_PROCESSES))
			watched = pts_table_obtain(&writer->watched, key, sizeof(*key),
						   sizeof(*watched), NULL);
		if (!watched)
			pts_glimpses_forget(&process->glimpses, INT64_MAX);
		if (!watched || !pts_process_is_rank(process))
			continue;
		*(watched->row.is_mpi ? &rank_has_stayed : &rank_has_come) = true;
		watched->row.is_mpi = true;
	}
	return rank_has_come && !rank_has_stayed;
}

/* Where there are ranks, launchers and shells count for nothing. */
static void choose_processes(struct pts_recorder *recorder)
{
	struct pts_status_writer *writer = &recorder->status;
	bool drops_ended = admit(recorder) || pts_table_count(&writer->watched) >= MOST_RANKS;

	PTS_TABLE_EACH(struct pts_watched, watched, &writer->watched) {
		bool has_ended = !living_process(recorder, watched);

		if (watched->row.is_mpi ? has_ended && (drops_ended || !watched->time)
					: has_ended || writer->has_had_ranks)
			pts_table_remove(&writer->watched, watched);
	}
}

static struct pts_status_rank ended(const struct pts_status_rank *last)
{
	return (struct pts_status_rank){ .world = last->world,
					 .rank = last->rank,
					 .world_size = last->world_size,
					 .pid = last->pid,
					 .is_mpi = true,
					 .state = PTS_STATE_ENDED };
}

/* Ranks that are on the move take no room. */
static void add_stall(struct pts_status_draft *draft, const struct pts_rank_reader *rank)
{
	const struct pts_stall *stall = pts_rank_reader_stall(rank);

	if (stall && stall->still_ns >= PTS_NS_PER_S)
		pts_status_add_stall(draft, stall);
}

static bool add_ranks(struct pts_status_turn *turn)
{
	PTS_TABLE_EACH(struct pts_watched, watched, &turn->recorder->status.watched) {
		struct pts_process *process = living_process(turn->recorder, watched);
		struct pts_status_rank *row = PTS_PUSH(&turn->draft->ranks);

		if (!row)
			return false;
		if (process)
			pts_status_of_process(turn, process, watched);
		*row = process ? watched->row : ended(&watched->row);
		row->name = pts_status_add_text(turn->draft, watched->name);
		if (process && process->rank)
			add_stall(turn->draft, process->rank);
	}
	return true;
}

static void add_objects(struct pts_status_turn *turn)
{
	struct pts_status_draft *draft = turn->draft;

	PTS_TABLE_EACH(struct pts_object, object, &turn->recorder->processes.objects.table) {
		uint32_t id = object->id;
		struct pts_status_object *row =
			id && pts_table_find(&turn->objects, &id, sizeof(id))
				? PTS_PUSH(&draft->objects)
				: NULL;

		if (row)
			*row = (struct pts_status_object){
				id, object->size, object->mtime_ns,
				pts_status_add_text(draft, object->path),
				pts_status_add_text(
					draft,
					object->image ? pts_image_build_id(object->image) : "")
			};
	}
}

static void begin_head(const struct pts_status_turn *turn)
{
	struct pts_recorder *recorder = turn->recorder;
	struct pts_status_head *head = &turn->draft->head;
	const char *counter;

	head->sequence = ++recorder->status.sequence;
	head->realtime = pts_clock_ns(CLOCK_REALTIME);
	head->job_s =
		(float)pts_seconds(head->realtime - recorder->costs.governor.settings.pace.start);
	head->interval_s = recorder->status.written
				   ? (float)pts_seconds(turn->now - recorder->status.written)
				   : NAN;
	head->sampler = pts_status_add_text(turn->draft, recorder->sampler.kind->name);
	while ((counter = pts_counting_name(recorder->stacks.counting, head->counter_count)))
		head->counters[head->counter_count++] = pts_status_add_text(turn->draft, counter);
}

void pts_status_update(struct pts_recorder *recorder)
{
	struct pts_status_writer *writer = &recorder->status;
	PTS_AUTO(status_draft) struct pts_status_draft draft = { 0 };
	struct pts_status_turn turn = { recorder, &draft, pts_clock_ns(CLOCK_MONOTONIC) };

	if (writer->written && turn.now - writer->written < PTS_SHORTEST_INTERVAL_NS)
		return;
	choose_processes(recorder);
	size_t share = NODE_SPOTS / (pts_table_count(&writer->watched) ?: 1);

	turn.spots_per_rank = MIN(MAX(share, FEWEST_SPOTS), MOST_SPOTS);
	begin_head(&turn);
	pts_status_of_node(&turn);
	bool is_whole = add_ranks(&turn);

	add_objects(&turn);
	pts_table_clear(&turn.objects);
	writer->written = turn.now;
	/* If this fails, a viewer shows the node as silent. */
	if (is_whole && recorder->steering.dir)
		(void)!pts_status_write(&draft, recorder->steering.status);
}
