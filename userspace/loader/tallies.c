#include "loader/tallies.h"

#include <bpf/bpf.h>
#include <string.h>

#include "base/cleanup.h"

static int turn_sheet(struct pts_tallies *tallies, struct pts_err *err)
{
	const uint32_t sheet = !tallies->sheet;
	int rc = bpf_map_update_elem(tallies->choice_fd, &(uint32_t){ 0 }, &sheet, BPF_ANY);

	if (rc)
		return pts_fail(err, rc, "cannot read the node's tallies: %m");
	tallies->sheet = sheet;
	return 0;
}

int pts_tallies_take(struct pts_tallies *tallies, bool is_first, struct pts_loader_tallies *out,
		     struct pts_err *err)
{
	struct pts_bpf_tally_key keys[PTS_TALLIES_PER_REPLY];
	struct pts_bpf_tally sums[PTS_TALLIES_PER_REPLY];
	uint32_t count = PTS_TALLIES_PER_REPLY, position;
	int rc = is_first ? turn_sheet(tallies, err) : 0;

	if (rc)
		return rc;
	rc = bpf_map_lookup_and_delete_batch(tallies->sheet_fds[!tallies->sheet], NULL, &position,
					     keys, sums, &count, NULL);
	if (rc && rc != -ENOENT)
		return pts_fail(err, rc, "cannot read the node's tallies: %m");
	out->count = count;
	out->more = !rc;
	for (uint32_t i = 0; i < count; i++) {
		struct pts_loader_tally *item = &out->items[i];

		item->key = keys[i];
		item->sum = sums[i];
		if (keys[i].kind == PTS_BPF_TALLY_DROP &&
		    keys[i].detail < PTS_COUNT(tallies->drop_reasons.names))
			memcpy(item->drop_reason, tallies->drop_reasons.names[keys[i].detail],
			       sizeof(item->drop_reason));
	}
	return 0;
}
