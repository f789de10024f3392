#include "analysis/deadlock_cast.h"

struct key {
	int64_t world, id, number;
};

/* The first two functions that members called as a communicator's collective of one number. */
struct turn {
	int32_t functions[2];
	size_t ranks[2];
};

static bool add_turn(struct pts_stall_cast *cast, struct key key, int32_t function, size_t rank)
{
	struct turn *turn = pts_table_obtain(&cast->turns, &key, sizeof(key), sizeof(*turn), NULL);

	if (!turn)
		return false;
	size_t slot = turn->functions[0] && turn->functions[0] != function;

	if (!turn->functions[slot]) {
		turn->functions[slot] = function;
		turn->ranks[slot] = rank;
	}
	return true;
}

static bool add_member(struct pts_stall_cast *cast, const struct pts_stall *stall,
		       struct pts_stall_member member)
{
	const struct key key = { stall->world, member.fact->comm };
	struct pts_stall_comm *comm =
		pts_table_obtain(&cast->comms, &key, sizeof(key), sizeof(*comm), NULL);
	struct pts_stall_member *slot = comm ? PTS_PUSH(&comm->members) : NULL;

	if (!slot)
		return false;
	*slot = member;
	if (comm->members.count == 1 || member.fact->count < comm->fewest_entered)
		comm->fewest_entered = member.fact->count;
	return true;
}

static bool add_rank(struct pts_stall_cast *cast, const struct pts_stall *stall, size_t rank)
{
	const struct key key = { stall->world, stall->world_rank };
	size_t *slot = pts_table_obtain(&cast->ranks, &key, sizeof(key), sizeof(*slot), NULL);

	if (!slot)
		return false;
	*slot = rank;
	for (size_t i = 0; i < stall->fact_count; i++) {
		const struct pts_fact *fact = &stall->facts[i];
		bool is_member = fact->kind == PTS_FACT_MEMBER;

		if (is_member && !add_member(cast, stall, (struct pts_stall_member){ rank, fact }))
			return false;
		if ((is_member || fact->kind == PTS_FACT_COLLECTIVE) && fact->tag &&
		    !add_turn(cast, (struct key){ stall->world, fact->comm, fact->count },
			      fact->tag, rank))
			return false;
	}
	return true;
}

bool pts_stall_cast_list(struct pts_stall_cast *cast, const struct pts_stall *const *stalls,
			 size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!add_rank(cast, stalls[i], i))
			return false;
	PTS_TABLE_EACH(struct pts_stall_comm, comm, &cast->comms) {
		comm->is_whole = true;
		PTS_EACH(member, &comm->members)
			comm->is_whole &= member->fact->peer == (int64_t)comm->members.count &&
					  !(stalls[member->rank]->flags & PTS_STALL_PARTIAL);
	}
	return true;
}

void pts_stall_cast_release(struct pts_stall_cast *cast)
{
	PTS_TABLE_EACH(struct pts_stall_comm, comm, &cast->comms)
		free(comm->members.items);
	pts_table_clear(&cast->ranks);
	pts_table_clear(&cast->comms);
	pts_table_clear(&cast->turns);
}

size_t pts_stall_cast_rank(const struct pts_stall_cast *cast, const struct pts_stall *stall,
			   int32_t peer)
{
	const struct key key = { stall->world, peer };
	const size_t *rank = peer < 0 ? NULL : pts_table_find(&cast->ranks, &key, sizeof(key));

	return rank ? *rank : PTS_NOBODY;
}

struct pts_stall_comm *pts_stall_cast_comm(const struct pts_stall_cast *cast,
					   const struct pts_stall *stall, int64_t key)
{
	return pts_table_find(&cast->comms, &(struct key){ stall->world, key }, sizeof(struct key));
}

size_t pts_stall_cast_dissenter(const struct pts_stall_cast *cast, const struct pts_stall *stall,
				const struct pts_fact *collective)
{
	const struct key key = { stall->world, collective->comm, collective->count };
	const struct turn *turn = pts_table_find(&cast->turns, &key, sizeof(key));

	if (!turn || !turn->functions[1] || !collective->tag)
		return PTS_NOBODY;
	return turn->ranks[turn->functions[0] == collective->tag];
}
