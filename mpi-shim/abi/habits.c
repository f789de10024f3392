#include "mpi-shim/abi/habits.h"

void pts_habit_learn(const struct pts_call *call, enum pts_op op, MPI_Comm comm, int rank,
		     MPI_Datatype type)
{
	struct pts_thread *thread = call->thread;
	uintptr_t return_address = call->tally->return_address;
	uint64_t type_size = pts_known_size(type);

	/* The recent sites are those that call the wrapper themselves, without a binding. */
	if (call->outer_frame || pts_recent_site(thread, return_address)->tally != call->tally ||
	    (op == PTS_OP_SEND && !type_size))
		return;
	uint32_t name = pts_shim_tls.name;
	const struct pts_route *route = pts_route_find(thread, PTS_HANDLE(comm), rank);

	if (!route || name / 2 != call->tally->function)
		return;
	struct pts_habit *habit = pts_habit_slot(thread, return_address, rank);

	habit->return_address = return_address;
	habit->name = name;
	habit->rank = rank;
	habit->comm_handle = route->comm_handle;
	habit->comms_version = route->comms_version;
	habit->type_handle = PTS_HANDLE(type);
	habit->type_size = type_size;
	habit->state = call->tally->site | pts_state_peer(route->peer);
	habit->thread = thread;
	habit->shared = call->shared;
	habit->totals = call->totals;
	habit->pair = route->pair;
	habit->flow = op == PTS_OP_SEND ? &route->flows->sent : &route->flows->received;
	habit->comm_key = route->comm_key;
	pts_habit_expect(habit, 0, 0);
}
