#include "control/status.h"

#include <math.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "control/folder.h"

#define UNCHECKED offsetof(struct pts_status_head, sequence)
#define LARGEST_FIGURE 1e18f

pts_status_text pts_status_add_text(struct pts_status_draft *draft, const char *text)
{
	size_t length = strlen(text);

	if (!length || (!draft->text.count && !PTS_PUSH(&draft->text)))
		return 0;
	pts_status_text *offset =
		pts_table_obtain(&draft->offsets, text, length, sizeof(*offset), NULL);
	char *copy = offset && !*offset ? PTS_EXTEND(&draft->text, length + 1) : NULL;

	if (copy) {
		memcpy(copy, text, length + 1);
		*offset = (pts_status_text)(copy - draft->text.items);
	}
	return offset ? *offset : 0;
}

void pts_status_add_stall(struct pts_status_draft *draft, const struct pts_stall *stall)
{
	size_t size = pts_stall_size(stall->fact_count);
	struct pts_stall *copy = draft->stalls.count + size <= PTS_STATUS_MAX_SIZE / 2
					 ? (void *)PTS_EXTEND(&draft->stalls, size)
					 : NULL;

	if (!copy)
		return;
	memcpy(copy, stall, size);
	copy->site = draft->ranks.count - 1;
}

int pts_status_write(struct pts_status_draft *draft, int fd)
{
	struct pts_status_head *head = &draft->head;
	const struct iovec parts[] = {
		{ head, sizeof(*head) },
		{ draft->ranks.items, draft->ranks.count * sizeof(*draft->ranks.items) },
		{ draft->spots.items, draft->spots.count * sizeof(*draft->spots.items) },
		{ draft->objects.items, draft->objects.count * sizeof(*draft->objects.items) },
		{ draft->stalls.items, draft->stalls.count },
		{ draft->text.items, draft->text.count },
	};

	head->magic = PTS_STATUS_MAGIC;
	head->rank_count = draft->ranks.count;
	head->spot_count = draft->spots.count;
	head->object_count = draft->objects.count;
	head->stalls_size = draft->stalls.count;
	head->text_size = draft->text.count;
	head->size = sizeof(*head);
	head->checksum = crc32(0, (Bytef *)head + UNCHECKED, sizeof(*head) - UNCHECKED);
	for (size_t i = 1; i < PTS_COUNT(parts); i++) {
		head->size += parts[i].iov_len;
		if (parts[i].iov_len)
			head->checksum = crc32(head->checksum, parts[i].iov_base, parts[i].iov_len);
	}
	errno = ENOSPC; /* What a short write means. */
	if (pwritev(fd, parts, PTS_COUNT(parts), 0) != head->size)
		return -errno;
	/* NFS sends data on at any close. A sync would also keep a local disk busy. */
	return close(dup(fd)) ? -errno : 0;
}

void pts_drop_status_draft(struct pts_status_draft *draft)
{
	free(draft->ranks.items);
	free(draft->spots.items);
	free(draft->objects.items);
	free(draft->stalls.items);
	free(draft->text.items);
	pts_table_clear(&draft->offsets);
}

static void tame(float *figures, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!(figures[i] >= 0 && figures[i] <= LARGEST_FIGURE))
			figures[i] = NAN;
}

static bool check_ranks(struct pts_status_head *head)
{
	struct pts_status_rank *ranks = (void *)(head + 1);
	uint64_t spots = 0;

	for (struct pts_status_rank *rank = ranks; rank < ranks + head->rank_count; rank++) {
		if (rank->state >= PTS_STATE_SILENT)
			return false;
		spots += rank->spot_count;
		tame(&rank->call_s, 1);
		tame(&rank->trend_s, 1);
		tame(&rank->sampled_s, 1);
		tame(rank->last, PTS_RANK_FIGURES);
		tame(rank->trend, PTS_RANK_FIGURES);
		tame(rank->counts, PTS_MAX_COUNTERS);
	}
	return spots == head->spot_count;
}

static int check(struct pts_status_head *head, size_t size, struct pts_status *out)
{
	if (size < sizeof(*head))
		return -EBADMSG;
	if (head->magic != PTS_STATUS_MAGIC)
		return memcmp(head, "ptsstat", strlen("ptsstat")) ? -EBADMSG : -EPROTO;
	size_t spots = sizeof(*head) + head->rank_count * sizeof(*out->ranks);
	size_t objects = spots + head->spot_count * sizeof(*out->spots);
	size_t stalls = objects + head->object_count * sizeof(*out->objects);
	size_t text = stalls + head->stalls_size;
	const char *bytes = (const char *)head;

	if (head->size > size || head->stalls_size > size || head->size != text + head->text_size ||
	    head->checksum != crc32(0, (const Bytef *)bytes + UNCHECKED, head->size - UNCHECKED) ||
	    (head->text_size && bytes[head->size - 1]) || head->counter_count > PTS_MAX_COUNTERS ||
	    !check_ranks(head))
		return -EBADMSG;
	tame(&head->job_s, 1);
	tame(&head->interval_s, 1);
	tame(head->last, PTS_NODE_FIGURES);
	tame(head->trend, PTS_NODE_FIGURES);
	*out = (struct pts_status){ head,
				    (const void *)(head + 1),
				    (const void *)(bytes + spots),
				    (const void *)(bytes + objects),
				    bytes + stalls,
				    bytes + text };
	return 0;
}

int pts_status_read(int control, const char *node, struct pts_status *out)
{
	/* Opened anew each time, which makes NFS check its cache. */
	PTS_AUTO(file) FILE *in = pts_control_read(control, "%s" PTS_STATUS_SUFFIX, node);
	struct stat file;

	if (!in || fstat(fileno(in), &file))
		return -errno;
	if (!file.st_size)
		return -ENODATA;
	if (file.st_size > PTS_STATUS_MAX_SIZE)
		return -EBADMSG;
	struct pts_status_head *head = malloc(file.st_size);
	int rc = head ? check(head, fread(head, 1, file.st_size, in), out) : -ENOMEM;

	if (rc)
		free(head);
	return rc;
}

const struct pts_stall *pts_status_next_stall(const struct pts_status *status,
					      const struct pts_stall *stall)
{
	const char *at =
		stall ? (const char *)stall + pts_stall_size(stall->fact_count) : status->stalls;
	const struct pts_stall *next = (const void *)at;
	size_t left = status->text - at;

	if (left < sizeof(*next) || next->fact_count > PTS_MAX_STALL_FACTS ||
	    left < pts_stall_size(next->fact_count) || next->site >= status->head->rank_count)
		return NULL;
	return next;
}
