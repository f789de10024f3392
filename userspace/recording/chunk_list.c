#include "recording/chunk_list.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>

#include "base/lock.h"

#define MAX_HELD ((32 << 20) / sizeof(int64_t))
#define BLOCK_ENTRIES 63

struct block {
	int64_t offsets[BLOCK_ENTRIES];
	int64_t next;
};

static atomic_size_t held;
static struct {
	pthread_mutex_t lock;
	int fd;
	size_t lists;
	int64_t size;
} spill = { PTHREAD_MUTEX_INITIALIZER };

static int64_t reserve_block(void)
{
	spill.size += sizeof(struct block);
	return spill.size - (int64_t)sizeof(struct block);
}

static int enter_file(struct pts_chunk_list *list)
{
	if (!spill.lists) {
		PTS_AUTO(memory) char *path = NULL;

		if (asprintf(&path, "%s/ptsample-XXXXXX", getenv("TMPDIR") ?: P_tmpdir) < 0) {
			path = NULL;
			return -ENOMEM;
		}
		spill.fd = mkostemp(path, O_CLOEXEC);
		if (spill.fd < 0)
			return -ENOSPC;
		unlink(path);
		spill.size = sizeof(struct block); /* So that 0 is no block. */
	}
	spill.lists++;
	list->first_block = list->next_block = reserve_block();
	return 0;
}

static void drop_recent(struct pts_chunk_list *list)
{
	held -= list->recent.count;
	free(PTS_MOVE(list->recent.items));
	list->recent.count = list->recent.capacity = 0;
}

static int spill_recent(struct pts_chunk_list *list)
{
	PTS_HOLD(&spill.lock);
	int rc = list->first_block ? 0 : enter_file(list);

	if (rc)
		return rc;
	for (size_t i = 0; i < list->recent.count; i += BLOCK_ENTRIES) {
		struct block block = { .next = reserve_block() };

		memcpy(block.offsets, list->recent.items + i, sizeof(block.offsets));
		if (pwrite(spill.fd, &block, sizeof(block), list->next_block) != sizeof(block))
			return -ENOSPC;
		list->next_block = block.next;
	}
	list->spilled += list->recent.count;
	drop_recent(list);
	return 0;
}

int pts_chunk_list_add(struct pts_chunk_list *list, int64_t offset)
{
	int64_t *slot = PTS_PUSH(&list->recent);

	if (!slot)
		return -ENOMEM;
	*slot = offset;
	return ++held > MAX_HELD && list->recent.count % BLOCK_ENTRIES == 0 ? spill_recent(list)
									    : 0;
}

void pts_chunk_list_release(struct pts_chunk_list *list)
{
	PTS_HOLD(&spill.lock);

	drop_recent(list);
	if (list->first_block && !--spill.lists)
		close(spill.fd);
}

int pts_chunk_list_next(const struct pts_chunk_list *list, struct pts_chunk_place *place,
			int64_t *offset)
{
	struct block block;

	if (place->index >= list->spilled) {
		size_t at = place->index - list->spilled;

		*offset = at < list->recent.count ? list->recent.items[at] : -1;
		place->index += *offset >= 0;
		return 0;
	}
	if (pread(spill.fd, &block, sizeof(block), place->block ?: list->first_block) !=
	    sizeof(block))
		return -EIO;
	*offset = block.offsets[place->index++ % BLOCK_ENTRIES];
	if (place->index % BLOCK_ENTRIES == 0)
		place->block = block.next;
	return 0;
}
