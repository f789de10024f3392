/*
 * The chosen part of a recording, streamed to the writer of a format. The first failure is kept in
 * rc, and ends every walk; so writers check nothing but their own pointers.
 */
#ifndef PTS_REPORTS_EXPORT_EXPORT_H
#define PTS_REPORTS_EXPORT_EXPORT_H

#include <signal.h>

#include "merge/message_mask.h"
#include "merge/stacks.h"
#include "reports/view.h"

struct pts_export {
	struct pts_err *err;
	const volatile sig_atomic_t *stop;
	FILE *out;
	const char *folder; /* In place of out. */
	int rc;
	struct pts_profile *profile;
	const struct pts_model *model;
	struct pts_span span; /* Finite, and not before 0. */
	PTS_ARRAY(const struct pts_rank *) ranks;
	int *places; /* Parallel to the model's ranks: the index in ranks, or -1. */
	PTS_ARRAY(const struct pts_function *) frames;
	long messages, left_out;
};

typedef void pts_export_writer(struct pts_export *export);
pts_export_writer pts_export_folded, pts_export_perfetto, pts_export_otf2;

/* export starts as zeros but for err and stop. Of a window, request->profile has only the region.
 */
PTS_MUST_CHECK int pts_export_prepare(struct pts_export *export, const struct pts_request *request);
void pts_drop_export(struct pts_export *export);

/* False after a failure, a failed write or a signal; rc then tells which. */
bool pts_export_goes_on(struct pts_export *export);
/* Returns pointer. If that is NULL, the export fails for lack of memory. */
void *pts_export_need(struct pts_export *export, void *pointer);
/* pts_table_obtain(), likewise. */
void *pts_export_obtain(struct pts_export *export, struct pts_table *table, const void *key,
			size_t key_size, size_t value_size, bool *created);
/* The index in ranks of the rank with this number; -1 if it is not chosen. */
int pts_export_place(const struct pts_export *export, int64_t rank);
/* Leaves the path's functions in frames, outermost first. */
bool pts_export_unfold(struct pts_export *export, const struct pts_path *path);

#define PTS_TRACK_NAME_SIZE 128
/* "thread 1 (worker): what" */
void pts_export_name_thread(const struct pts_rank *rank, int64_t tid, const char *what,
			    char name[PTS_TRACK_NAME_SIZE]);

/* The part of an event that is exported. False if it has none. */
bool pts_export_cut(const struct pts_export *export, const struct pts_event *event,
		    struct pts_span *span);
const char *pts_export_call_name(const struct pts_event *event);

/* Shows each row of a rank's processes. */
void pts_export_rows(struct pts_export *export, const struct pts_rank *rank, enum pts_kind kind,
		     void (*visit)(void *context, const void *row), void *context);

struct pts_export_sample {
	const struct pts_rank *rank;
	int64_t tid, ns, weight_ns;
	struct pts_stack stack;
};

/* Those of the table samples. */
void pts_export_samples(struct pts_export *export, const struct pts_rank *rank,
			void (*visit)(void *context, const struct pts_export_sample *sample),
			void *context);

/* A token names an event that is not a gap. They ascend by rank, and then in the rank's order. */
typedef void pts_export_event_visitor(void *context, const struct pts_event *event, int64_t token);

/* All of a rank's events, outside the span too. */
void pts_export_events(struct pts_export *export, const struct pts_rank *rank,
		       pts_export_event_visitor *visit, void *context);
/*
 * Shows each message that has both its ends in the export. On the way, on_event, which may be NULL,
 * sees the events of all chosen ranks.
 */
void pts_export_messages(struct pts_export *export,
			 void (*on_message)(void *context, const struct pts_message *message),
			 pts_export_event_visitor *on_event, void *context);

#endif
