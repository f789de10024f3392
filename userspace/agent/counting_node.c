#include "agent/counting_node.h"

#include "base/clock.h"
#include "counters/perf_events.h"

static void close_from(struct pts_counting_node *node, size_t first)
{
	while (node->events.count > first)
		pts_drop_fd(&node->events.items[--node->events.count].fd);
}

static int open_unit(struct pts_counting_node *node, const struct pts_planned_event *planned,
		     size_t index)
{
	struct perf_event_attr attr = planned->attr;
	cpu_set_t cpus;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	pts_perf_events_cpus(planned, &cpus);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &cpus))
			continue;
		struct pts_node_event *event = PTS_PUSH(&node->events);

		if (!event)
			return -ENOMEM;
		*event = (struct pts_node_event){ pts_perf_events_open(attr, -1, cpu, -1), index };
		if (event->fd < 0)
			return event->fd;
	}
	return 0;
}

static int open_everywhere(struct pts_counting_node *node, const struct pts_plan *plan,
			   size_t index)
{
	struct pts_planned_event part = plan->events[index];
	int rc = part.unit_count ? 0 : open_unit(node, &part, index);

	for (size_t i = 0; !rc && i < part.unit_count; i++) {
		part.attr.type = part.unit_types[i];
		rc = open_unit(node, &part, index);
	}
	return rc;
}

void pts_counting_node_open(struct pts_counting_node *node, const struct pts_plan *plan,
			    struct pts_node_log *log)
{
	for (size_t i = 0; i < plan->event_count; i++) {
		size_t before = node->events.count;
		int rc = plan->events[i].of_node ? open_everywhere(node, plan, i) : 0;

		if (!rc)
			continue;
		close_from(node, before);
		pts_node_log_note(log, "A node cannot count %s: %s.", plan->events[i].name,
				  strerror(-rc));
	}
	node->logged_at = pts_clock_ns(CLOCK_MONOTONIC);
}

void pts_counting_node_log(struct pts_counting_node *node, struct pts_writer *writer)
{
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);
	struct pts_counted_row row = { now, now - node->logged_at };

	PTS_EACH(event, &node->events) {
		struct pts_event_totals totals;

		if (read(event->fd, &totals, sizeof(totals)) == sizeof(totals))
			pts_scaling_charge(&row, event->index, &event->charged, totals);
	}
	node->logged_at = now;
	if (node->events.count)
		pts_writer_append(writer, pts_stream_of(PTS_KIND_COUNTED, 0), &row);
}

void pts_counting_node_release(struct pts_counting_node *node)
{
	close_from(node, 0);
	free(node->events.items);
}
