#include "agent/steering.h"

#include "agent/attached.h"
#include "agent/recorder.h"
#include "agent/whereabouts.h"
#include "control/folder.h"

/* So that a flood of orders cannot keep the agent from its ranks. */
#define MAX_ORDERS_PER_LOOK 64

static int flush(struct pts_recorder *recorder, const struct pts_order *order, FILE *detail,
		 struct pts_err *said)
{
	(void)detail;
	return order->is_old ? 0 : pts_recorder_flush(recorder, false, said);
}

static const struct {
	const char *name;
	pts_action *carry_out;
} actions[] = {
	{ "flush", flush },
	{ "stacks", pts_whereabouts_log },
	{ "freeze", pts_freeze_action },
	{ "thaw", pts_thaw_action },
	{ "pause", pts_pause },
	{ "resume", pts_resume },
	{ "rate", pts_set_rate },
	{ "trace", pts_set_trace },
	{ "probe", pts_action_probe },
	{ "unprobe", pts_action_unprobe },
};

void pts_steering_start(struct pts_steering *steering, const char *dir, struct pts_node_log *log)
{
	struct pts_order order;
	struct pts_err err;

	if (pts_control_join(dir, log->name, &steering->control, &steering->status, &err)) {
		pts_node_log_note(log, "A node could not be watched or steered: %s.", err.text);
		return;
	}
	steering->dir = dir;
	steering->node = log->name;
	/* One that is not due yet may have a controller that has seen our status file. */
	for (int rc; (rc = pts_order_read(steering->control, steering->last_old_order + 1,
					  &order)) != -ENOENT &&
		     (rc || order.at < pts_clock_ns(CLOCK_REALTIME));)
		steering->last_old_order++;
}

void pts_steering_stop(struct pts_steering *steering)
{
	if (!steering->dir)
		return;
	close(steering->status);
	pts_control_leave(steering->dir, steering->control, steering->node);
	close(steering->control);
	*steering = (struct pts_steering){ 0 };
}

static int carry_out(struct pts_recorder *recorder, const struct pts_order *order,
		     struct pts_answer *answer)
{
	for (size_t i = 0; i < PTS_COUNT(actions); i++) {
		if (strcmp(actions[i].name, order->action) != 0)
			continue;
		FILE *detail = open_memstream(&answer->detail, &answer->detail_size);

		if (!detail)
			return pts_fail_memory(&answer->said);
		int rc = actions[i].carry_out(recorder, order, detail, &answer->said);

		return fclose(detail) ? pts_fail_memory(&answer->said) : rc;
	}
	return pts_fail(&answer->said, -ENOSYS,
			"its agent does not know this action; use the ptsample that began the job");
}

static void count_ranks(struct pts_recorder *recorder, struct pts_answer *answer)
{
	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number) {
		if (!pts_process_is_rank(process) || process->ended)
			continue;
		int size = process->rank ? pts_rank_reader_world_size(process->rank)
					 : (int)process->attached->row.world_size;

		answer->ranks++;
		if (size > answer->world_size)
			answer->world_size = size;
	}
}

static void obey(struct pts_recorder *recorder, const struct pts_order *order)
{
	const struct pts_steering *steering = &recorder->steering;
	struct pts_answer answer = { 0 };

	answer.is_done = !carry_out(recorder, order, &answer);
	count_ranks(recorder, &answer);
	/* If this fails, the controller reports the node as silent. */
	if (!order->is_old)
		(void)!pts_answer_post(steering->control, order->number, steering->node, &answer);
	free(answer.detail);
}

/* An order that seems far ahead comes from a clock that is wrong, and waiting would not help. */
static bool is_early(const struct pts_order *order, int64_t now)
{
	return order->at > now && order->at - now <= 2 * PTS_ORDER_POLL_NS;
}

void pts_steering_tick(struct pts_recorder *recorder)
{
	struct pts_steering *steering = &recorder->steering;
	int64_t now = pts_clock_ns(CLOCK_REALTIME);

	if (!steering->dir || now / PTS_ORDER_POLL_NS == steering->last_look)
		return;
	steering->last_look = now / PTS_ORDER_POLL_NS;
	for (int taken = 0; taken < MAX_ORDERS_PER_LOOK;) {
		struct pts_order order;
		int rc = pts_order_read(steering->control, steering->last_order + 1, &order);

		if (rc == -ENOENT || (!rc && is_early(&order, now)))
			return;
		order.is_old = ++steering->last_order <= steering->last_old_order;
		taken += !order.is_old;
		if (!rc)
			obey(recorder, &order);
	}
}
