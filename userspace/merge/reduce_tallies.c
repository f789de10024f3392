/* What eBPF summed for a node: who else had its CPUs, its kernel's functions, its lost packets. */
#include "merge/frozen.h"
#include "merge/reduce_kernel.h"

struct key {
	int64_t what, id, detail;
	char name[16], reason[48];
};

struct sum {
	int64_t count, ns;
};

struct tallies {
	struct pts_reduction *reduction;
	const struct pts_node *node;
	struct pts_table sums;
};

static int add_tally(void *context, const void *data, struct pts_err *err)
{
	struct tallies *tallies = context;
	const struct pts_tally_row *row = data;
	struct key key = { row->what, row->id, row->detail };

	if (pts_frozen_covers(tallies->node, row->time, row->duration_ns))
		return 0;
	snprintf(key.name, sizeof(key.name), "%s", row->name.data);
	snprintf(key.reason, sizeof(key.reason), "%s", row->reason.data);

	struct sum *sum = pts_table_obtain(&tallies->sums, &key, sizeof(key), sizeof(*sum), NULL);

	if (!sum)
		return pts_fail_memory(err);
	pts_accumulate(&sum->count,
		       pts_part_in_window(tallies->reduction, tallies->node, tallies->node->mask,
					  row->time, row->duration_ns, row->count));
	pts_accumulate(&sum->ns,
		       pts_part_in_window(tallies->reduction, tallies->node, tallies->node->mask,
					  row->time, row->duration_ns, row->sum_ns));
	return 0;
}

static void write_function(const struct tallies *tallies, const char *name, const struct sum *sum)
{
	if (sum->ns)
		PTS_DB_RUN(&tallies->reduction->db,
			   "INSERT INTO kernel_functions VALUES (?1, ?2, ?3) ON CONFLICT (host, "
			   "function) DO UPDATE SET self_s = self_s + ?3",
			   pts_db_text(tallies->node->host), pts_db_text(name),
			   pts_db_seconds(sum->ns));
}

/* Leaves the sums whose symbols the log lacks. */
static int write_named_function(void *context, const void *data, struct pts_err *err)
{
	struct tallies *tallies = context;
	const struct pts_kernel_symbol_row *row = data;
	const struct key key = { PTS_TALLY_KERNEL_FUNCTION, row->id };
	struct sum *sum = pts_table_find(&tallies->sums, &key, sizeof(key));

	(void)err;
	if (sum) {
		write_function(tallies, row->name.data, sum);
		pts_table_remove(&tallies->sums, sum);
	}
	return 0;
}

static void write_runner(const struct tallies *tallies, const struct key *key,
			 const struct sum *sum)
{
	if (sum->ns)
		PTS_DB_RUN(&tallies->reduction->db,
			   "INSERT INTO cpu_others VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (host, "
			   "cpu, "
			   "kind, name) DO UPDATE SET seconds = seconds + ?5",
			   pts_db_text(tallies->node->host), pts_db_int(key->id),
			   pts_db_text(pts_runner_kind(key->detail, key->name)),
			   pts_db_text(pts_runner_name(key->detail, key->name)),
			   pts_db_seconds(sum->ns));
}

static void write_loss(const struct tallies *tallies, const struct key *key, const struct sum *sum)
{
	bool is_drop = key->what == PTS_TALLY_DROP;
	const char *drop_reason = *key->reason ? key->reason : PTS_UNKNOWN_CODE;
	const char *retransmit_reason = key->detail ? "timeout" : "fast";

	/* Only the job's own connections are timed. */
	if (sum->count)
		PTS_DB_RUN(
			&tallies->reduction->db,
			"INSERT INTO net_losses VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (host, "
			"interface, kind, reason) DO UPDATE SET packets = packets + ?5, "
			"stalled_s = coalesce(stalled_s + ?6, stalled_s, ?6)",
			pts_db_text(tallies->node->host),
			pts_db_text(*key->name ? key->name : PTS_UNKNOWN_CODE),
			pts_db_text(is_drop ? "drop" : "retransmit"),
			pts_db_text(is_drop ? drop_reason : retransmit_reason),
			pts_db_int(sum->count), pts_db_if(key->id, pts_db_seconds(sum->ns)));
}

int pts_reduce_tallies(struct pts_reduction *reduction, const struct pts_node *node,
		       struct pts_err *err)
{
	struct tallies tallies = { reduction, node };
	int rc = pts_visit(node->log, pts_stream_of(PTS_KIND_TALLY, 0), add_tally, &tallies, err);

	if (!rc && pts_table_count(&tallies.sums))
		rc = pts_visit(node->log, pts_stream_of(PTS_KIND_KERNEL_SYMBOL, 0),
			       write_named_function, &tallies, err);
	PTS_TABLE_EACH(struct sum, sum, &tallies.sums) {
		const struct key *key = pts_table_key(sum);

		if (key->what == PTS_TALLY_CPU)
			write_runner(&tallies, key, sum);
		else if (key->what == PTS_TALLY_KERNEL_FUNCTION)
			write_function(&tallies, PTS_UNKNOWN_CODE, sum);
		else if (key->what == PTS_TALLY_RETRANSMIT || key->what == PTS_TALLY_DROP)
			write_loss(&tallies, key, sum);
	}
	pts_table_clear(&tallies.sums);
	return rc;
}
