/*
 * The calls that have been read and are in no slice yet, with what joins them. Here a party's step
 * counts from the lane's first call. Every function that returns bool gives false without memory.
 */
#ifndef PTS_ANALYSIS_SLICE_LEDGER_H
#define PTS_ANALYSIS_SLICE_LEDGER_H

#include "analysis/slice_roles.h"
#include "base/queue.h"
#include "merge/matching.h"

#define PTS_RECENT_REQUESTS 16
#define PTS_NOBODY ((struct pts_party){ PTS_NOWHERE, PTS_NOWHERE })

/* A message, or what one end knows of it until it is matched. */
struct pts_passage {
	struct pts_transfer transfer;
	int32_t users;	    /* Entries, open requests, the matcher and other passages. */
	int32_t same_as;    /* Another that has taken its place, or 0. If unused, the next such. */
	uint32_t reuses;    /* Tells a stale token from a valid one. */
	int32_t cut, index; /* Its place among the transfers of that slice. */
	bool is_in_matcher, is_cancelled;
};

struct pts_gathering_key {
	int64_t world, comm, number, joint_io;
};

/* A collective operation. */
struct pts_gathering {
	struct pts_meeting meeting; /* root counts within members. */
	PTS_ARRAY(struct pts_member) members;
	int32_t users;
	int32_t cut, index; /* Its place among the meetings of that slice. */
};

/* What becomes an act. */
struct pts_entry {
	struct pts_gathering *gathering; /* NULL for a message. */
	int32_t index;			 /* Of the member, or of the passage. */
	int32_t kind;
};

struct pts_open_request {
	int64_t number;		/* 0 for none. */
	struct pts_entry entry; /* Its kind is that of the act that will end it. */
};

struct pts_read_call {
	int64_t enter, exit;
	int64_t polls, polled_until; /* Those that failed, from enter on. */
	const struct pts_site *site;
	int32_t entries;
	bool is_unresolved;
};

/* What becomes a lane. */
struct pts_track {
	const struct pts_rank *rank;
	int64_t tid;
	int32_t lane;
	struct pts_queue calls, entries;
	struct pts_party latest; /* The call whose rows are being read, if it is a step. */
	int64_t read_until, cut_until;
	bool has_polled;
	bool is_polling; /* Its latest call is a run of failed polls. */
};

/* A message that a probe has seen, and that is not received yet. */
struct pts_sighting {
	int32_t passage;
	struct pts_party probe;
};

struct pts_known_comm {
	struct pts_comm_row row;
	int64_t joint_io; /* Collective reads and writes so far. */
};

/* What the threads of a rank share. */
struct pts_caller {
	int32_t main_lane;
	bool has_gaps;
	PTS_ARRAY(struct pts_role) roles; /* By site; filled as they are met. */
	struct pts_table comms;		  /* By id. */
	struct pts_open_request
		recent[PTS_RECENT_REQUESTS]; /* By number, if that place was free. */
	struct pts_table requests;	     /* The other open ones. */
	struct pts_table probes;	     /* By envelope: struct pts_sighting. */
};

struct pts_ledger {
	const struct pts_model *model;
	PTS_ARRAY(struct pts_caller) ranks; /* Parallel to the model's. */
	PTS_ARRAY(struct pts_track) tracks;
	struct pts_table other_lanes;		/* By rank and tid: int32_t. */
	PTS_ARRAY(struct pts_passage) passages; /* The first is not used. */
	int32_t unused_passage;
	struct pts_table gatherings;
	struct pts_queue accesses;
	int64_t calls; /* Read so far. */
	int32_t cuts;
};

/* One row of a call, and whose it is. */
struct pts_deed {
	const struct pts_event *event;
	struct pts_caller *rank;
	struct pts_track *track;
	struct pts_role role;
};

/* ledger starts as zeros, and needs clearing after a failure too. */
PTS_MUST_CHECK int pts_ledger_open(struct pts_ledger *ledger, const struct pts_model *model,
				   struct pts_err *err);
void pts_ledger_clear(struct pts_ledger *ledger);
/* *token is for pts_matching_take(). */
bool pts_ledger_add(struct pts_ledger *ledger, const struct pts_event *event, int64_t *token);

/* Each adds a user to what entry names. */
bool pts_ledger_enter(struct pts_ledger *ledger, struct pts_track *track, struct pts_entry entry);
bool pts_ledger_open_request(struct pts_ledger *ledger, const struct pts_deed *deed,
			     struct pts_entry entry);
void pts_ledger_release(struct pts_ledger *ledger, struct pts_entry entry);

/* slice_messages.c. open is the row's request, or NULL. */
bool pts_ledger_send(struct pts_ledger *ledger, const struct pts_deed *deed, int64_t *token);
bool pts_ledger_post(struct pts_ledger *ledger, const struct pts_deed *deed, int64_t *token);
bool pts_ledger_probe(struct pts_ledger *ledger, const struct pts_deed *deed);
bool pts_ledger_receive(struct pts_ledger *ledger, const struct pts_deed *deed,
			const struct pts_entry *open, int64_t *token);
void pts_ledger_cancel(struct pts_ledger *ledger, int32_t passage);
void pts_ledger_match(struct pts_ledger *ledger, const struct pts_message *message);
void pts_ledger_release_passage(struct pts_ledger *ledger, int32_t passage);

/* slice_meetings.c */
bool pts_ledger_join(struct pts_ledger *ledger, const struct pts_deed *deed);
/* Forgets the collectives that nothing refers to, unless a member may be about to come. */
void pts_ledger_sweep(struct pts_ledger *ledger);

static inline struct pts_passage *pts_ledger_passage(const struct pts_ledger *ledger, int32_t index)
{
	struct pts_passage *passage = &ledger->passages.items[index];

	while (passage->same_as)
		passage = &ledger->passages.items[passage->same_as];
	return passage;
}

static inline struct pts_read_call *pts_track_call(const struct pts_track *track, size_t number)
{
	return pts_queue_at(&track->calls, number, sizeof(struct pts_read_call));
}

static inline struct pts_read_call *pts_track_last_call(const struct pts_track *track)
{
	return pts_track_call(track, track->calls.end - 1);
}

#endif
