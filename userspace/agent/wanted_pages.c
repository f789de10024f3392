#include "agent/wanted_pages.h"

#define PAGE ((uint64_t)PTS_BPF_PAGE)
/* Past one huge frame, the callers' small ones fit in little. A deep stack goes on and on. */
#define PAGES_AFTER_JUMP 2
#define PAGES_WHEN_DEEP 8

static bool has(const struct pts_wanted_pages *pages, uint64_t page)
{
	for (unsigned i = 0; i < PTS_BPF_WANTED_PAGES; i++)
		if (pages->wanted.pages[i] == page)
			return true;
	return false;
}

bool pts_wanted_pages_add(struct pts_wanted_pages *pages, uint64_t missing, uint64_t sp)
{
	uint64_t first = missing & ~(PAGE - 1);

	if (has(pages, first))
		return false;
	bool deep = has(pages, first - PAGE) || first - sp <= (PTS_BPF_NEAR_PAGES + 1) * PAGE;
	/* Saved registers lie just below a return address, and may be on the page before. */
	uint64_t page = missing - first < 128 ? first - PAGE : first;

	for (; page < first + (deep ? PAGES_WHEN_DEEP : PAGES_AFTER_JUMP) * PAGE; page += PAGE)
		if (!has(pages, page))
			pages->wanted.pages[pages->next_slot++ % PTS_BPF_WANTED_PAGES] = page;
	return true;
}
