/*
 * Readers pair the ends of messages and collectives by their order, so a single end without its
 * partners would shift all later ones. A first pass finds the whole operations, and SQLite sorts
 * their tokens on disk.
 */
#include "base/progress.h"
#include "merge/store.h"
#include "reports/export/otf2/archive.h"

#define STEPS_PER_CHECK 100000
#define WORLD_KEY 1 /* That of MPI_COMM_WORLD, in the logs. */

struct comm_id {
	struct pts_otf2_comm *comm;
};

struct membership {
	struct pts_otf2 *otf2;
	const struct pts_rank *rank;
};

static void on_comm(void *context, const void *data)
{
	const struct membership *membership = context;
	struct pts_otf2 *otf2 = membership->otf2;
	struct pts_export *export = otf2->export;
	const struct pts_rank *rank = membership->rank;
	const struct pts_comm_row *row = data;
	const int64_t key[] = { rank->world, row->key }, own_key[] = { rank->rank, row->id };
	const uint64_t place = pts_export_place(export, rank->rank);
	struct pts_otf2_comm *comm =
		pts_export_obtain(export, &otf2->comms, key, sizeof(key), sizeof(*comm), NULL);
	struct comm_id *id = pts_export_obtain(export, &otf2->comm_ids, own_key, sizeof(own_key),
					       sizeof(*id), NULL);

	if (!comm || !id)
		return;
	id->comm = comm;
	if (!comm->members.count) {
		comm->id = pts_table_count(&otf2->comms) - 1;
		comm->is_world = row->key == WORLD_KEY;
	} else if (comm->members.items[comm->members.count - 1] == place) {
		return;
	}
	uint64_t *member = pts_export_need(export, PTS_PUSH(&comm->members));

	if (member)
		*member = place;
}

const struct pts_otf2_comm *pts_otf2_comm(const struct pts_otf2 *otf2,
					  const struct pts_event *event)
{
	const int64_t key[] = { event->rank->rank, event->row->comm };
	const struct comm_id *id = pts_table_find(&otf2->comm_ids, key, sizeof(key));

	return id ? id->comm : NULL;
}

static void on_message(void *context, const struct pts_message *message)
{
	struct pts_otf2 *otf2 = context;

	PTS_DB_RUN(&otf2->scratch, "INSERT INTO marks VALUES (?, 0), (?, ?)",
		   pts_db_int(message->send_token), pts_db_int(message->post_token),
		   pts_db_int(message->receive.end_ns));
}

static void on_event(void *context, const struct pts_event *event, int64_t token)
{
	struct pts_otf2 *otf2 = context;
	struct pts_span span;

	if (event->row->op != PTS_OP_COLLECTIVE || !event->collective ||
	    event->row->flags & PTS_EVENT_UNFINISHED || !pts_export_cut(otf2->export, event, &span))
		return;
	const struct pts_otf2_comm *comm = pts_otf2_comm(otf2, event);

	if (comm)
		PTS_DB_RUN(&otf2->scratch, "INSERT INTO joins VALUES (?, ?, ?, ?)",
			   pts_db_int(token), pts_db_int(comm->id), pts_db_int(event->collective),
			   pts_db_int((int64_t)comm->members.count));
}

static int should_stop(void *export)
{
	pts_progress_add(0);
	return !pts_export_goes_on(export);
}

static void next_mark(struct pts_otf2 *otf2)
{
	struct pts_export *export = otf2->export;
	const int rc = sqlite3_step(otf2->marks);

	if (rc == SQLITE_ROW)
		return;
	if (!export->rc && (rc != SQLITE_DONE || otf2->scratch.failure))
		export->rc = pts_fail(export->err, -EIO,
				      "cannot sort the messages: %s; set TMPDIR to a folder with "
				      "more room",
				      sqlite3_errstr(otf2->scratch.failure ?: rc));
	sqlite3_finalize(PTS_MOVE(otf2->marks));
}

void pts_otf2_find_partners(struct pts_otf2 *otf2)
{
	struct pts_export *export = otf2->export;
	PTS_TASK("sorting messages", 0);

	PTS_EACH(rank, &export->ranks)
		pts_export_rows(export, *rank, PTS_KIND_COMM, on_comm,
				&(struct membership){ otf2, *rank });
	export->rc = export->rc ?: pts_store_open_scratch(&otf2->scratch.handle, export->err);
	if (export->rc)
		return;
	sqlite3_progress_handler(otf2->scratch.handle, STEPS_PER_CHECK, should_stop, export);
	pts_db_script(&otf2->scratch, "PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE; BEGIN;"
				      "CREATE TABLE marks (token, earliest_ns);"
				      "CREATE TABLE joins (token, comm, number, members)");
	pts_export_messages(export, on_message, on_event, otf2);
	pts_db_script(
		&otf2->scratch,
		"INSERT INTO marks SELECT token, 0 FROM (SELECT token, members, count(*) OVER "
		"(PARTITION BY comm, number) AS present FROM joins) WHERE present = members");
	otf2->marks = pts_db_query(otf2->scratch.handle, "SELECT * FROM marks ORDER BY token");
	if (otf2->scratch.failure)
		sqlite3_finalize(PTS_MOVE(otf2->marks));
	next_mark(otf2);
}

bool pts_otf2_has_partners(struct pts_otf2 *otf2, int64_t token, int64_t *earliest_ns)
{
	while (otf2->marks && sqlite3_column_int64(otf2->marks, 0) < token)
		next_mark(otf2);
	if (!otf2->marks || sqlite3_column_int64(otf2->marks, 0) != token)
		return false;
	*earliest_ns = sqlite3_column_int64(otf2->marks, 1);
	return true;
}

/* Group 0 has every rank. The logs name peers by their rank in the world, hence the flag. */
void pts_otf2_define_comms(struct pts_otf2 *otf2)
{
	const size_t count = otf2->export->ranks.count;
	PTS_AUTO(memory) uint64_t *all = pts_export_need(otf2->export, calloc(count, sizeof(*all)));
	const OTF2_StringRef unnamed = pts_otf2_string(otf2, "");

	if (!all || otf2->export->rc)
		return;
	for (size_t i = 0; i < count; i++)
		all[i] = i;
	OTF2_GlobalDefWriter_WriteGroup(otf2->definitions, 0, unnamed,
					OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
					OTF2_GROUP_FLAG_NONE, count, all);
	PTS_TABLE_EACH(struct pts_otf2_comm, comm, &otf2->comms) {
		char name[sizeof("communicator 4294967295")];

		snprintf(name, sizeof(name), "communicator %u", comm->id);
		OTF2_GlobalDefWriter_WriteGroup(otf2->definitions, comm->id + 1, unnamed,
						OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
						OTF2_GROUP_FLAG_GLOBAL_MEMBERS, comm->members.count,
						comm->members.items);
		OTF2_GlobalDefWriter_WriteComm(
			otf2->definitions, comm->id,
			pts_otf2_string(otf2, comm->is_world ? "MPI_COMM_WORLD" : name),
			comm->id + 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
	}
}

void pts_otf2_release_partners(struct pts_otf2 *otf2)
{
	sqlite3_finalize(otf2->marks);
	pts_db_release(&otf2->scratch);
	sqlite3_close_v2(otf2->scratch.handle);
	PTS_TABLE_EACH(struct pts_otf2_comm, comm, &otf2->comms)
		free(comm->members.items);
	pts_table_clear(&otf2->comms);
	pts_table_clear(&otf2->comm_ids);
}
