/* A rank's MPI calls, with the messages and collectives inside them. */
#include "reports/export/otf2/archive.h"

/* A request that the program frees is never seen to complete, and must not be kept for ever. */
#define MOST_OPEN_REQUESTS 65536

/* A send or a collective. */
struct operation {
	struct pts_otf2_location *location;
	int collective;
	OTF2_CommRef comm;
	uint32_t root;
	int64_t bytes, bytes_in;
};

struct calls {
	struct pts_otf2 *otf2;
	struct pts_table started;     /* From a request to its struct operation. */
	struct pts_table posted;      /* From a request to the earliest time of its receive. */
	struct pts_table collectives; /* From a site to what pts_otf2_collective() gives. */
};

static void leave(const struct pts_otf2 *otf2, struct pts_otf2_location *location)
{
	if (location->is_in_call)
		OTF2_EvtWriter_CallingContextLeave(
			location->events, NULL,
			pts_otf2_time(otf2, location, location->call_end_ns), location->call);
	location->is_in_call = false;
}

static void enter(struct pts_otf2 *otf2, struct pts_otf2_location *location,
		  const struct pts_event *event)
{
	uint32_t depth;

	leave(otf2, location);
	location->is_in_call = true;
	location->call = pts_otf2_call_context(otf2, event, &depth);
	location->call_end_ns = event->end_ns;
	OTF2_EvtWriter_CallingContextEnter(location->events, NULL,
					   pts_otf2_time(otf2, location, event->start_ns),
					   location->call, depth + 1);
}

static void complete(struct calls *calls, struct operation *operation,
		     struct pts_otf2_location *location, int64_t ns)
{
	const int64_t request = *(const int64_t *)pts_table_key(operation);
	const OTF2_TimeStamp time = pts_otf2_time(calls->otf2, location, ns);

	if (operation->collective == PTS_OTF2_NO_COLLECTIVE)
		OTF2_EvtWriter_MpiIsendComplete(location->events, NULL, time, request);
	else
		OTF2_EvtWriter_NonBlockingCollectiveComplete(
			location->events, NULL, time, operation->collective, operation->comm,
			operation->root, operation->bytes, operation->bytes_in, request);
	pts_table_remove(&calls->started, operation);
}

/* Ends what the thread has started, since its real end will not be seen. */
static void stop_tracing(struct calls *calls, struct pts_otf2_location *location)
{
	PTS_TABLE_EACH(struct operation, operation, &calls->started)
		if (operation->location == location)
			complete(calls, operation, location,
				 location->is_in_call ? location->call_end_ns : 0);
	leave(calls->otf2, location);
}

static void remember(struct calls *calls, int64_t request, const struct operation *operation)
{
	struct operation *oldest = pts_table_first(&calls->started);

	if (pts_table_count(&calls->started) >= MOST_OPEN_REQUESTS)
		complete(calls, oldest, oldest->location, 0);

	struct operation *kept = pts_export_obtain(calls->otf2->export, &calls->started, &request,
						   sizeof(request), sizeof(*kept), NULL);

	if (kept)
		*kept = *operation;
}

/* OTF2_UNDEFINED_UINT32, which is also OTF2_COLLECTIVE_ROOT_NONE, if it is not exported. */
static uint32_t peer_of(const struct calls *calls, const struct pts_event *event)
{
	return pts_export_place(calls->otf2->export, pts_event_peer(event->rank, event->row->peer));
}

static OTF2_CommRef comm_of(const struct calls *calls, const struct pts_event *event)
{
	const struct pts_otf2_comm *comm = pts_otf2_comm(calls->otf2, event);

	return comm ? comm->id : OTF2_UNDEFINED_COMM;
}

static void write_send(struct calls *calls, struct pts_otf2_location *location,
		       const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;
	const OTF2_TimeStamp time = pts_otf2_time(calls->otf2, location, event->start_ns);

	if (!row->request) {
		OTF2_EvtWriter_MpiSend(location->events, NULL, time, peer_of(calls, event),
				       comm_of(calls, event), row->tag, row->bytes);
		return;
	}
	OTF2_EvtWriter_MpiIsend(location->events, NULL, time, peer_of(calls, event),
				comm_of(calls, event), row->tag, row->bytes, row->request);
	remember(calls, row->request, &(struct operation){ location, PTS_OTF2_NO_COLLECTIVE });
}

static void write_post(struct calls *calls, struct pts_otf2_location *location,
		       const struct pts_event *event, int64_t earliest_ns)
{
	const int64_t request = event->row->request;
	int64_t *kept = pts_export_obtain(calls->otf2->export, &calls->posted, &request,
					  sizeof(request), sizeof(*kept), NULL);

	if (kept)
		*kept = earliest_ns;
	OTF2_EvtWriter_MpiIrecvRequest(location->events, NULL,
				       pts_otf2_time(calls->otf2, location, event->start_ns),
				       request);
}

static void write_receive(struct calls *calls, struct pts_otf2_location *location,
			  const struct pts_event *event, int64_t ns)
{
	const struct pts_event_row *row = event->row;
	const OTF2_TimeStamp time = pts_otf2_time(calls->otf2, location, ns);

	if (row->request)
		OTF2_EvtWriter_MpiIrecv(location->events, NULL, time, peer_of(calls, event),
					comm_of(calls, event), row->tag, row->bytes, row->request);
	else
		OTF2_EvtWriter_MpiRecv(location->events, NULL, time, peer_of(calls, event),
				       comm_of(calls, event), row->tag, row->bytes);
}

static int collective_of(struct calls *calls, const struct pts_event *event)
{
	const int64_t site = event->row->site;
	bool is_new;
	int *kind = pts_export_obtain(calls->otf2->export, &calls->collectives, &site, sizeof(site),
				      sizeof(*kind), &is_new);

	if (kind && is_new)
		*kind = pts_otf2_collective(pts_export_call_name(event));
	return kind ? *kind : PTS_OTF2_NO_COLLECTIVE;
}

static void write_collective(struct calls *calls, struct pts_otf2_location *location,
			     const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;
	const OTF2_TimeStamp time = pts_otf2_time(calls->otf2, location, event->start_ns);
	const struct operation operation = { location,
					     collective_of(calls, event),
					     comm_of(calls, event),
					     peer_of(calls, event),
					     row->bytes,
					     row->bytes_in };

	if (operation.collective == PTS_OTF2_NO_COLLECTIVE)
		return;
	if (row->request) {
		OTF2_EvtWriter_NonBlockingCollectiveRequest(location->events, NULL, time,
							    row->request);
		remember(calls, row->request, &operation);
		return;
	}
	OTF2_EvtWriter_MpiCollectiveBegin(location->events, NULL, time);
	OTF2_EvtWriter_MpiCollectiveEnd(
		location->events, NULL, pts_otf2_time(calls->otf2, location, event->end_ns),
		operation.collective, operation.comm, operation.root, row->bytes, row->bytes_in);
}

static void write_start(struct calls *calls, struct pts_otf2_location *location,
			const struct pts_event *event, int64_t earliest_ns)
{
	if (event->row->op == PTS_OP_SEND)
		write_send(calls, location, event);
	else if (event->row->op == PTS_OP_POST)
		write_post(calls, location, event, earliest_ns);
	else if (event->row->op == PTS_OP_RECEIVE)
		write_receive(calls, location, event, earliest_ns);
	else if (event->row->op == PTS_OP_COLLECTIVE)
		write_collective(calls, location, event);
}

static void write_completion(struct calls *calls, struct pts_otf2_location *location,
			     const struct pts_event *event)
{
	const struct pts_event_row *row = event->row;
	void *found = pts_table_find(row->op == PTS_OP_DONE ? &calls->started : &calls->posted,
				     &row->request, sizeof(row->request));

	if (found && row->op == PTS_OP_DONE) {
		complete(calls, found, location, event->end_ns);
	} else if (found && row->op == PTS_OP_RECEIVE) {
		write_receive(calls, location, event, *(const int64_t *)found);
		pts_table_remove(&calls->posted, found);
	}
}

static void write_gap(struct calls *calls, struct pts_otf2_location *location, struct pts_span span)
{
	stop_tracing(calls, location);
	OTF2_EvtWriter_MeasurementOnOff(location->events, NULL,
					pts_otf2_time(calls->otf2, location, span.from),
					OTF2_MEASUREMENT_OFF);
	OTF2_EvtWriter_MeasurementOnOff(location->events, NULL,
					pts_otf2_time(calls->otf2, location, span.to),
					OTF2_MEASUREMENT_ON);
}

/* A receive that was posted before the span is shown as posted at its start. */
static void on_event(void *context, const struct pts_event *event, int64_t token)
{
	struct calls *calls = context;
	struct pts_otf2 *otf2 = calls->otf2;
	const bool is_gap = event->row->op == PTS_OP_GAP;
	int64_t earliest_ns = 0;
	struct pts_span span;
	const bool is_inside = pts_export_cut(otf2->export, event, &span);
	const bool has_partners = !is_gap && pts_otf2_has_partners(otf2, token, &earliest_ns);

	if (!is_inside && !has_partners)
		return;
	struct pts_otf2_location *location =
		pts_otf2_location(otf2, event->rank->node, event->rank, event->tid, PTS_OTF2_CALLS);

	if (!location)
		return;
	if (is_inside && pts_event_starts_call(event->row))
		enter(otf2, location, event);
	if (is_gap)
		write_gap(calls, location, span);
	else if (has_partners)
		write_start(calls, location, event, earliest_ns);
	else
		write_completion(calls, location, event);
}

void pts_otf2_write_calls(struct pts_otf2 *otf2, const struct pts_rank *rank)
{
	struct calls calls = { otf2 };

	/* It stands for the rank in communicators, so it is needed even without events. */
	pts_otf2_location(otf2, rank->node, rank, rank->main_tid, PTS_OTF2_CALLS);
	pts_export_events(otf2->export, rank, on_event, &calls);
	PTS_TABLE_EACH(struct pts_otf2_location, location, &otf2->locations)
		if (!otf2->export->rc)
			stop_tracing(&calls, location);
	pts_table_clear(&calls.started);
	pts_table_clear(&calls.posted);
	pts_table_clear(&calls.collectives);
}
