/* What an image defines and imports, by name. */
#ifndef PTS_SYMBOLIZER_LINKAGE_H
#define PTS_SYMBOLIZER_LINKAGE_H

#include "symbolizer/image.h"

/* A function of the image, or a slot that the dynamic linker fills with a symbol's address. */
struct pts_link_name {
	const char *name; /* Valid during the call that gives it. */
	uint64_t address, size;
	bool is_slot;
};

typedef int pts_link_taker(void *context, const struct pts_link_name *name);

/* Any thread. Gives every alias. Stops at the first result other than 0, and returns it. */
PTS_MUST_CHECK int pts_linkage_list(const struct pts_image *image, pts_link_taker *take,
				    void *context);

#endif
