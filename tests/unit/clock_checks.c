#include "clock_checks.h"

struct pts_profile *merge_cluster(struct fake_cluster *cluster, struct fake_recording *recording)
{
	fake_cluster_write(cluster, recording);
	return open_profile(recording, NULL);
}

int64_t aligned_time(const struct fake_cluster *cluster, const struct pts_profile *profile,
		     int node, int64_t time)
{
	return pts_node_time(pts_model_rank(pts_profile_model(profile), node)->node,
			     fake_cluster_clock(cluster, node, time));
}

int64_t real_error(const struct fake_cluster *cluster, const struct pts_profile *profile, int a,
		   int b)
{
	const int64_t step = (cluster->length - FAKE_INIT) / 2000;
	int64_t worst = 0;

	for (int64_t time = FAKE_INIT; time <= cluster->length; time += step)
		worst = pts_max(worst, llabs(aligned_time(cluster, profile, a, time) -
					     aligned_time(cluster, profile, b, time)));
	return worst;
}

int64_t reported_error(const struct pts_profile *profile, int node)
{
	char sql[128] = "SELECT CAST(clock_error_s * 1e9 AS INTEGER) FROM run", *end;

	if (node >= 0)
		sprintf(strstr(sql, "run"), "nodes WHERE host = 'node%d'", node);

	int64_t ns = strtoll(rows_of(profile, sql), &end, 10);

	assert_string_equal(end, "");
	return ns;
}

void assert_errors(const struct fake_cluster *cluster, const struct pts_profile *profile,
		   int64_t most_real, int64_t most_reported)
{
	const int64_t reported = reported_error(profile, -1);

	assert_rows(profile, "SELECT clock_method FROM run", "messages");
	assert_in_range(reported, 1, most_reported);
	for (int n = 1; n < cluster->count; n++) {
		assert_in_range(real_error(cluster, profile, 0, n), 0,
				pts_min(most_real, reported_error(profile, n)));
		assert_in_range(real_error(cluster, profile, n - 1, n), 0, reported);
	}
}

void assert_table_in_order(const struct pts_profile *profile)
{
	assert_rows(profile, "SELECT count(recv_s) > 0, sum(recv_s < send_s) FROM messages", "1|0");
}

int count_early(const struct fake_cluster *cluster, const struct pts_profile *profile)
{
	int count = 0;

	PTS_EACH(message, &cluster->messages)
		count += aligned_time(cluster, profile, message->dst, message->received) <
			 aligned_time(cluster, profile, message->src, message->sent);
	return count;
}

void assert_in_order(const struct fake_cluster *cluster, const struct pts_profile *profile)
{
	assert_int_equal(count_early(cluster, profile), 0);
	assert_table_in_order(profile);
}

void assert_aligned(struct fake_cluster *cluster, struct fake_recording *recording,
		    int64_t most_real, int64_t most_reported)
{
	PTS_AUTO(profile) struct pts_profile *profile = merge_cluster(cluster, recording);

	assert_errors(cluster, profile, most_real, most_reported);
	if (cluster->messages.count)
		assert_in_order(cluster, profile);
}
