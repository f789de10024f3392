#include "recording/layout.h"

#include "base/cleanup.h"
#include "recording/records.h"

/* clang-format off */
#define COLUMN(row, field, coding, unit) { offsetof(struct pts_##row##_row, field), coding, unit }
#define LAYOUT(row) { sizeof(struct pts_##row##_row), PTS_COUNT(row##_columns), row##_columns }
/* clang-format on */
#define PLAIN(row, field) COLUMN(row, field, PTS_CODING_PLAIN, 1)
#define DELTA(row, field) COLUMN(row, field, PTS_CODING_DELTA, 1)
#define BYTES(row, field) COLUMN(row, field, PTS_CODING_BYTES, 1)

/* The order of columns is the format: add new ones at the end. */
static const struct pts_column job_columns[] = {
	DELTA(job, time),	  PLAIN(job, realtime), BYTES(job, words), BYTES(job, directory),
	BYTES(job, host),	  BYTES(job, boot_id),	BYTES(job, trace), BYTES(job, version),
	BYTES(job, spare_folder), PLAIN(job, attached),
};
static const struct pts_column job_end_columns[] = {
	DELTA(job_end, time),
	PLAIN(job_end, exit_status),
	BYTES(job_end, node_logs),
};
static const struct pts_column node_columns[] = {
	DELTA(node, time),    PLAIN(node, realtime), PLAIN(node, cpus),
	PLAIN(node, rate_hz), BYTES(node, host),     BYTES(node, boot_id),
	BYTES(node, sampler), BYTES(node, kernel),   PLAIN(node, lacks_off_cpu),
};
static const struct pts_column object_columns[] = {
	DELTA(object, time), DELTA(object, id),	      PLAIN(object, size),  PLAIN(object, mtime_ns),
	BYTES(object, path), BYTES(object, build_id), BYTES(object, image),
};
static const struct pts_column kernel_symbol_columns[] = {
	DELTA(kernel_symbol, time),
	DELTA(kernel_symbol, id),
	BYTES(kernel_symbol, name),
};
static const struct pts_column frame_columns[] = {
	DELTA(frame, time),   DELTA(frame, id),	     DELTA(frame, caller),
	PLAIN(frame, object), PLAIN(frame, address), PLAIN(frame, flags),
};
static const struct pts_column process_columns[] = {
	DELTA(process, time),
	PLAIN(process, pid),
	PLAIN(process, parent),
	BYTES(process, name),
};
static const struct pts_column thread_columns[] = {
	DELTA(thread, time),
	DELTA(thread, tid),
	PLAIN(thread, change),
	BYTES(thread, name),
};
static const struct pts_column rank_columns[] = {
	DELTA(rank, time),	 PLAIN(rank, phase),	    PLAIN(rank, world),
	PLAIN(rank, world_rank), PLAIN(rank, world_size),   PLAIN(rank, main_tid),
	BYTES(rank, library),	 BYTES(rank, library_file),
};
static const struct pts_column site_columns[] = {
	DELTA(site, time),    DELTA(site, id),	     PLAIN(site, object),
	PLAIN(site, address), BYTES(site, function),
};
static const struct pts_column comm_columns[] = {
	DELTA(comm, time), DELTA(comm, id), PLAIN(comm, key), PLAIN(comm, size), PLAIN(comm, inter),
};
static const struct pts_column count_columns[] = {
	DELTA(count, time),  PLAIN(count, site),     PLAIN(count, calls),
	PLAIN(count, bytes), PLAIN(count, untraced),
};
static const struct pts_column size_columns[] = {
	DELTA(size, time),
	PLAIN(size, site),
	PLAIN(size, bucket),
	PLAIN(size, calls),
};
static const struct pts_column pair_columns[] = {
	DELTA(pair, time),
	PLAIN(pair, peer),
	PLAIN(pair, messages),
	PLAIN(pair, bytes),
};
static const struct pts_column sample_columns[] = {
	COLUMN(sample, time, PTS_CODING_DELTA, 1000),
	DELTA(sample, tid),
	DELTA(sample, weight_ns),
	PLAIN(sample, stack),
	PLAIN(sample, kernel_stack),
	PLAIN(sample, site),
	PLAIN(sample, timed),
	PLAIN(sample, cpu),
	PLAIN(sample, instruction),
	PLAIN(sample, page),
};
static const struct pts_column off_cpu_columns[] = {
	COLUMN(off_cpu, time, PTS_CODING_DELTA, 1000),
	DELTA(off_cpu, tid),
	COLUMN(off_cpu, duration_ns, PTS_CODING_PLAIN, 1000),
	PLAIN(off_cpu, site),
	PLAIN(off_cpu, timed),
	PLAIN(off_cpu, preempted),
};
static const struct pts_column event_columns[] = {
	COLUMN(event, time, PTS_CODING_GAP, 10),
	COLUMN(event, duration_ns, PTS_CODING_PLAIN, 10),
	PLAIN(event, site),
	PLAIN(event, op),
	PLAIN(event, flags),
	PLAIN(event, comm),
	PLAIN(event, peer),
	PLAIN(event, tag),
	PLAIN(event, bytes),
	PLAIN(event, bytes_in),
	COLUMN(event, request, PTS_CODING_SPARSE_DELTA, 1),
};
static const struct pts_column series_columns[] = {
	DELTA(series, time),	 DELTA(series, id),	  PLAIN(series, process),
	PLAIN(series, is_level), PLAIN(series, steps),	  PLAIN(series, capacity),
	BYTES(series, metric),	 BYTES(series, instance),
};
static const struct pts_column reading_columns[] = {
	COLUMN(reading, time, PTS_CODING_DELTA, 100000),
	DELTA(reading, series),
	COLUMN(reading, interval_ns, PTS_CODING_DELTA, 100000),
	PLAIN(reading, value),
};
static const struct pts_column lack_columns[] = {
	DELTA(lack, time),
	BYTES(lack, subject),
	BYTES(lack, reason),
};
static const struct pts_column cpu_columns[] = {
	DELTA(cpu, time),     DELTA(cpu, cpu),	     DELTA(cpu, core),
	PLAIN(cpu, package),  PLAIN(cpu, numa_node), PLAIN(cpu, l1_bytes),
	PLAIN(cpu, l2_bytes), PLAIN(cpu, l3_bytes),  PLAIN(cpu, l3),
};
static const struct pts_column binding_columns[] = {
	DELTA(binding, time),
	PLAIN(binding, process),
	BYTES(binding, cpus),
};
static const struct pts_column note_columns[] = {
	DELTA(note, time),
	BYTES(note, text),
	PLAIN(note, incomplete),
};
static const struct pts_column tick_columns[] = {
	DELTA(tick, time),	  PLAIN(tick, realtime), PLAIN(tick, lost_samples),
	PLAIN(tick, lost_events), PLAIN(tick, last),
};
static const struct pts_column open_call_columns[] = {
	DELTA(open_call, time),	       DELTA(open_call, tid),  PLAIN(open_call, site),
	PLAIN(open_call, duration_ns), PLAIN(open_call, peer),
};
static const struct pts_column cost_columns[] = {
	COLUMN(cost, time, PTS_CODING_DELTA, 1000),
	COLUMN(cost, interval_ns, PTS_CODING_DELTA, 1000),
	PLAIN(cost, shim_ns),
	PLAIN(cost, sampler_ns),
	PLAIN(cost, agent_ns),
	DELTA(cost, budget_ppm),
	DELTA(cost, thinning),
	PLAIN(cost, hooks_ns),
	PLAIN(cost, shed_samples),
};
static const struct pts_column delay_columns[] = {
	COLUMN(delay, time, PTS_CODING_DELTA, 1000),
	DELTA(delay, tid),
	COLUMN(delay, duration_ns, PTS_CODING_PLAIN, 1000),
	PLAIN(delay, preempted),
	PLAIN(delay, runner),
	PLAIN(delay, process),
	BYTES(delay, name),
};
static const struct pts_column usage_columns[] = {
	COLUMN(usage, time, PTS_CODING_DELTA, 1000),
	COLUMN(usage, duration_ns, PTS_CODING_PLAIN, 1000),
	PLAIN(usage, lacks),
	PLAIN(usage, minor_faults),
	PLAIN(usage, major_faults),
	PLAIN(usage, read_bytes),
	PLAIN(usage, written_bytes),
	PLAIN(usage, preemptions),
	PLAIN(usage, sleeps),
	PLAIN(usage, migrations),
	PLAIN(usage, sent_bytes),
	PLAIN(usage, received_bytes),
	PLAIN(usage, sent_packets),
	PLAIN(usage, received_packets),
};
static const struct pts_column charge_columns[] = {
	COLUMN(charge, time, PTS_CODING_DELTA, 1000),
	DELTA(charge, tid),
	PLAIN(charge, stack),
	PLAIN(charge, kernel_stack),
	PLAIN(charge, site),
	COLUMN(charge, blocked_ns, PTS_CODING_PLAIN, 1000),
	PLAIN(charge, awaits_io),
	PLAIN(charge, minor_faults),
	PLAIN(charge, major_faults),
	PLAIN(charge, read_bytes),
	PLAIN(charge, written_bytes),
};
static const struct pts_column tally_columns[] = {
	COLUMN(tally, time, PTS_CODING_DELTA, 1000),
	DELTA(tally, duration_ns),
	PLAIN(tally, what),
	PLAIN(tally, id),
	PLAIN(tally, detail),
	PLAIN(tally, count),
	COLUMN(tally, sum_ns, PTS_CODING_PLAIN, 1000),
	BYTES(tally, name),
	BYTES(tally, reason),
};
static const struct pts_column counter_columns[] = {
	DELTA(counter, time),
	PLAIN(counter, index),
	PLAIN(counter, of_node),
	BYTES(counter, name),
};
static const struct pts_column formula_columns[] = {
	DELTA(formula, time),
	BYTES(formula, metric),
	BYTES(formula, formula),
};
#define FOUR_VALUES(first)                                                                         \
	PLAIN(counted, values[first]), PLAIN(counted, values[(first) + 1]),                        \
		PLAIN(counted, values[(first) + 2]), PLAIN(counted, values[(first) + 3])
static const struct pts_column counted_columns[] = {
	COLUMN(counted, time, PTS_CODING_DELTA, 1000),
	COLUMN(counted, duration_ns, PTS_CODING_DELTA, 1000),
	PLAIN(counted, stack),
	PLAIN(counted, site),
	PLAIN(counted, missed),
	PLAIN(counted, known),
	PLAIN(counted, scaled),
	FOUR_VALUES(0),
	FOUR_VALUES(4),
	FOUR_VALUES(8),
	FOUR_VALUES(12),
};
static const struct pts_column hiatus_columns[] = {
	DELTA(hiatus, time),
	PLAIN(hiatus, cause),
	PLAIN(hiatus, begins),
};
static const struct pts_column mark_columns[] = {
	DELTA(mark, time),   DELTA(mark, id),	   PLAIN(mark, kind),
	PLAIN(mark, object), PLAIN(mark, address), BYTES(mark, name),
};
static const struct pts_column visit_columns[] = {
	DELTA(visit, time), PLAIN(visit, duration_ns), DELTA(visit, tid),
	PLAIN(visit, mark), PLAIN(visit, depth),       PLAIN(visit, flags),
};
static const struct pts_column mark_total_columns[] = {
	DELTA(mark_total, time),  PLAIN(mark_total, mark),   PLAIN(mark_total, bucket),
	PLAIN(mark_total, calls), PLAIN(mark_total, sum_ns), PLAIN(mark_total, partial),
};
static const struct pts_column mark_value_columns[] = {
	DELTA(mark_value, time), PLAIN(mark_value, mark), PLAIN(mark_value, count),
	PLAIN(mark_value, sum),	 PLAIN(mark_value, min),  PLAIN(mark_value, max),
	PLAIN(mark_value, last),
};
static const struct pts_column stall_columns[] = {
	DELTA(stall, time),	PLAIN(stall, kind),	 PLAIN(stall, flags), PLAIN(stall, site),
	DELTA(stall, still_ns), DELTA(stall, described), PLAIN(stall, ended), PLAIN(stall, facts),
};
static const struct pts_column stall_fact_columns[] = {
	DELTA(stall_fact, time),  PLAIN(stall_fact, kind), PLAIN(stall_fact, flags),
	DELTA(stall_fact, peer),  PLAIN(stall_fact, tag),  PLAIN(stall_fact, comm),
	PLAIN(stall_fact, count),
};
static const struct pts_column whereabouts_columns[] = {
	DELTA(whereabouts, time),   DELTA(whereabouts, asked), DELTA(whereabouts, tid),
	PLAIN(whereabouts, stack),  PLAIN(whereabouts, site),  PLAIN(whereabouts, source),
	PLAIN(whereabouts, age_ns), PLAIN(whereabouts, state),
};
static const struct pts_column change_columns[] = {
	DELTA(change, time),
	DELTA(change, realtime),
	PLAIN(change, what),
	PLAIN(change, value),
};

static const struct pts_layout layouts[PTS_KIND_LIMIT] = {
	[PTS_KIND_JOB] = LAYOUT(job),
	[PTS_KIND_JOB_END] = LAYOUT(job_end),
	[PTS_KIND_NODE] = LAYOUT(node),
	[PTS_KIND_OBJECT] = LAYOUT(object),
	[PTS_KIND_KERNEL_SYMBOL] = LAYOUT(kernel_symbol),
	[PTS_KIND_FRAME] = LAYOUT(frame),
	[PTS_KIND_PROCESS] = LAYOUT(process),
	[PTS_KIND_THREAD] = LAYOUT(thread),
	[PTS_KIND_RANK] = LAYOUT(rank),
	[PTS_KIND_SITE] = LAYOUT(site),
	[PTS_KIND_COMM] = LAYOUT(comm),
	[PTS_KIND_COUNT] = LAYOUT(count),
	[PTS_KIND_SIZE] = LAYOUT(size),
	[PTS_KIND_PAIR] = LAYOUT(pair),
	[PTS_KIND_SAMPLE] = LAYOUT(sample),
	[PTS_KIND_OFF_CPU] = LAYOUT(off_cpu),
	[PTS_KIND_EVENT] = LAYOUT(event),
	[PTS_KIND_NOTE] = LAYOUT(note),
	[PTS_KIND_TICK] = LAYOUT(tick),
	[PTS_KIND_OPEN_CALL] = LAYOUT(open_call),
	[PTS_KIND_SERIES] = LAYOUT(series),
	[PTS_KIND_READING] = LAYOUT(reading),
	[PTS_KIND_LACK] = LAYOUT(lack),
	[PTS_KIND_CPU] = LAYOUT(cpu),
	[PTS_KIND_BINDING] = LAYOUT(binding),
	[PTS_KIND_COST] = LAYOUT(cost),
	[PTS_KIND_DELAY] = LAYOUT(delay),
	[PTS_KIND_USAGE] = LAYOUT(usage),
	[PTS_KIND_CHARGE] = LAYOUT(charge),
	[PTS_KIND_TALLY] = LAYOUT(tally),
	[PTS_KIND_COUNTER] = LAYOUT(counter),
	[PTS_KIND_FORMULA] = LAYOUT(formula),
	[PTS_KIND_COUNTED] = LAYOUT(counted),
	[PTS_KIND_HIATUS] = LAYOUT(hiatus),
	[PTS_KIND_MARK] = LAYOUT(mark),
	[PTS_KIND_VISIT] = LAYOUT(visit),
	[PTS_KIND_MARK_TOTAL] = LAYOUT(mark_total),
	[PTS_KIND_MARK_VALUE] = LAYOUT(mark_value),
	[PTS_KIND_STALL] = LAYOUT(stall),
	[PTS_KIND_STALL_FACT] = LAYOUT(stall_fact),
	[PTS_KIND_WHEREABOUTS] = LAYOUT(whereabouts),
	[PTS_KIND_CHANGE] = LAYOUT(change),
};

const struct pts_layout *pts_layout_of(uint32_t kind)
{
	return kind < PTS_KIND_LIMIT && layouts[kind].columns ? &layouts[kind] : NULL;
}
