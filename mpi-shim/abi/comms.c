#include "mpi-shim/abi/comms.h"

#include <stdlib.h>

#include "mpi-shim/core/shown.h"
#include "mpi-shim/errno_guard.h"

PTS_SAME_PLACE(pts_shared_comm, id, pts_comm, id);
PTS_SAME_PLACE(pts_shared_comm, inter, pts_comm, inter);
PTS_SAME_PLACE(pts_shared_comm, local_size, pts_comm, local_size);
PTS_SAME_PLACE(pts_shared_comm, peers, pts_comm, peers);
PTS_SAME_PLACE(pts_shared_comm, last_state, pts_comm, last_state);
PTS_SAME_PLACE(pts_shared_comm, key, pts_comm, key);
PTS_SAME_PLACE(pts_shared_comm, collectives, pts_comm, collectives);
PTS_SAME_PLACE(pts_shared_comm, handle, pts_comm, handle);
PTS_SAME_PLACE(pts_shared_comm, earlier, pts_comm, earlier);

enum root_key {
	KEY_WORLD = 1,
	KEY_SELF,
	KEY_MEMBERS
};

uint64_t pts_comms_version = 1;

static bool started;
static MPI_Group world_group;
static struct pts_map comms;	 /* By handle. */
static struct pts_map creations; /* How many were made so far, by the hash of their members. */
static uint32_t last_id;
static struct pts_comm *last_record, *spare_records;

static int world_rank_in(MPI_Group group, int rank)
{
	int translated = MPI_UNDEFINED;

	pts_mpi.Group_translate_ranks(group, 1, &rank, world_group, &translated);
	return translated == MPI_UNDEFINED ? PTS_PEER_OTHER_WORLD : translated;
}

/* One rank at a time: for a whole group, Open MPI takes time that is quadratic in its size. */
int pts_comm_translate(struct pts_comm *comm, int rank)
{
	PTS_KEEP_ERRNO;
	int translated = comm->key == KEY_WORLD ? rank : world_rank_in(comm->peer_group, rank);

	PTS_STORE(comm->world_ranks[rank], translated + PTS_KNOWN_RANK);
	return translated;
}

static uint64_t hash_members(MPI_Group group, int size, bool all)
{
	uint64_t hash = size;

	for (int rank = 0; rank < (all ? size : 1); rank++)
		hash = pts_hash(hash, world_rank_in(group, rank));
	return hash;
}

/* NULL without memory. */
static struct pts_comm *make_record(struct pts_comm head)
{
	bool mutex = pts_lock_tables();
	struct pts_comm *comm = spare_records;

	if (comm) {
		spare_records = comm->next_spare;
		head.earlier = comm->earlier;
	} else if ((comm = pts_shown_allocate(sizeof(*comm)))) {
		head.earlier = last_record;
		last_record = comm;
		pts_shown_tables()->comms = (uintptr_t)comm;
	}
	if (comm)
		*comm = head;
	pts_unlock_tables(mutex);
	return comm;
}

/*
 * The key is left as a hash of the members. The first and their number tell apart the parts of a
 * split; all_members is for when nothing else tells communicators apart.
 */
static struct pts_comm *describe(MPI_Comm handle, bool all_members)
{
	PTS_KEEP_ERRNO;
	struct pts_comm head = { .holders = 1 };
	int inter = 0;

	if (!started || pts_mpi.Comm_group(handle, &head.peer_group) != MPI_SUCCESS)
		return NULL;
	pts_mpi.Group_rank(head.peer_group, &head.rank);
	pts_mpi.Group_size(head.peer_group, &head.local_size);
	head.peers = head.local_size;
	head.key = hash_members(head.peer_group, head.peers, all_members);
	pts_mpi.Comm_test_inter(handle, &inter);
	if (inter) {
		pts_mpi.Group_free(&head.peer_group);
		if (pts_mpi.Comm_remote_group(handle, &head.peer_group) != MPI_SUCCESS)
			return NULL;
		pts_mpi.Group_size(head.peer_group, &head.peers);
		head.inter = true;
		/* A sum is the same from both sides. */
		head.key += hash_members(head.peer_group, head.peers, all_members);
	}
	head.world_ranks = calloc(head.peers, sizeof(*head.world_ranks));

	struct pts_comm *comm = head.world_ranks ? make_record(head) : NULL;
	if (!comm) {
		free(head.world_ranks);
		pts_mpi.Group_free(&head.peer_group);
		pts_process_lacks_memory();
	}
	return comm;
}

void pts_comm_destroy(struct pts_comm *comm)
{
	PTS_KEEP_ERRNO;

	pts_mpi.Group_free(&comm->peer_group);
	free(comm->world_ranks);

	bool mutex = pts_lock_tables();
	comm->next_spare = spare_records;
	spare_records = comm;
	pts_unlock_tables(mutex);
}

static struct pts_comm *add(struct pts_comm *comm, uint64_t handle, uint64_t key)
{
	comm->key = key;
	comm->handle = handle;
	bool mutex = pts_lock_tables();
	struct pts_comm *former = pts_map_find(&comms, handle);
	bool added = pts_map_put(&comms, handle, comm);
	bool destroy_former = pts_comm_let_go(former);

	comm->id = ++last_id;
	if (former)
		PTS_ADD(pts_comms_version, 1);
	pts_unlock_tables(mutex);

	if (destroy_former)
		pts_comm_destroy(former);
	if (added)
		return comm;
	pts_process_lacks_memory();
	pts_comm_destroy(comm);
	return NULL;
}

void pts_comms_start(MPI_Group world)
{
	world_group = world;
	started = true;
}

void pts_comms_add_predefined(void)
{
	struct pts_comm *world = describe(MPI_COMM_WORLD, false);
	struct pts_comm *self = describe(MPI_COMM_SELF, false);
	MPI_Comm parent = MPI_COMM_NULL;

	if (world)
		add(world, PTS_HANDLE(MPI_COMM_WORLD), KEY_WORLD);
	if (self)
		add(self, PTS_HANDLE(MPI_COMM_SELF), pts_hash(KEY_SELF, self->key));
	pts_mpi.Comm_get_parent(&parent);
	pts_comm_add_by_members(parent, 0);
}

struct pts_comm *pts_comm_look_up(struct pts_thread *thread, uint64_t handle)
{
	bool mutex = pts_lock_tables();
	struct pts_comm *comm = pts_map_find(&comms, handle);

	if (comm) {
		thread->comm = comm;
		thread->comm_handle = handle;
		thread->comms_version = pts_comms_version;
	}
	pts_unlock_tables(mutex);
	return comm;
}

/* Made by a function that the shim does not know, such as an extension. */
struct pts_comm *pts_comm_discover(MPI_Comm handle)
{
	return pts_comm_add_by_members(handle, UINT64_MAX);
}

static void add_descendant(struct pts_comm *parent, MPI_Comm model, uint64_t handle)
{
	if (!parent)
		return;
	/* Ranks that get no communicator count the creation too. */
	uint64_t lineage = pts_hash(parent->key, ++parent->children);
	struct pts_comm *comm = model == MPI_COMM_NULL ? NULL : describe(model, false);

	if (comm)
		add(comm, handle, pts_hash(lineage, comm->key));
}

void pts_comm_add_child(struct pts_comm *parent, MPI_Comm made)
{
	add_descendant(parent, made, PTS_HANDLE(made));
}

void pts_comm_add_twin(struct pts_comm *parent, MPI_Comm parent_handle, uint64_t handle)
{
	add_descendant(parent, parent_handle, handle);
}

struct pts_comm *pts_comm_add_by_members(MPI_Comm made, uint64_t tag)
{
	struct pts_comm *comm = made == MPI_COMM_NULL ? NULL : describe(made, true);

	if (!comm)
		return NULL;
	uint64_t members = pts_hash(pts_hash(KEY_MEMBERS, tag), comm->key);

	/* Every member took part in each earlier creation with these members, so counts agree. */
	bool mutex = pts_lock_tables();
	uintptr_t count = (uintptr_t)pts_map_find(&creations, members) + 1;
	pts_map_put(&creations, members, (void *)count);
	pts_unlock_tables(mutex);
	return add(comm, PTS_HANDLE(made), pts_hash(members, count));
}

struct pts_comm *pts_comm_begin_free(uint64_t handle)
{
	bool mutex = pts_lock_tables();
	struct pts_comm *comm = pts_map_find(&comms, handle);

	pts_comm_hold(comm);
	pts_unlock_tables(mutex);
	return comm;
}

void pts_comm_end_free(struct pts_comm *comm, uint64_t handle, bool freed)
{
	if (!comm)
		return;
	bool mutex = pts_lock_tables();
	if (freed && pts_map_find(&comms, handle) == comm) {
		pts_map_remove(&comms, handle);
		PTS_ADD(pts_comms_version, 1);
		comm->holders--;
	}
	bool destroy = pts_comm_let_go(comm);
	pts_unlock_tables(mutex);
	if (destroy)
		pts_comm_destroy(comm);
}
