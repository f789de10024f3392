/* The inside of an image, for the unwinder's files. */
#ifndef PTS_SYMBOLIZER_IMAGE_PRIVATE_H
#define PTS_SYMBOLIZER_IMAGE_PRIVATE_H

#include "base/table.h"
#include "symbolizer/elf_file.h"
#include "symbolizer/frame_rules.h"
#include "symbolizer/image.h"
#include "symbolizer/ranges.h"

struct pts_image {
	int fd;		/* Or -1 with... */
	uint8_t *bytes; /* ...the image in memory. */
	size_t size;
	Elf *elf;
	char build_id[PTS_BUILD_ID_TEXT];
	uint64_t entry;
	PTS_ARRAY(GElf_Phdr) code; /* The executable segments. */
	struct pts_frame_rules rules;
	bool functions_read;
	struct pts_ranges functions;
	struct {
		pthread_mutex_t lock; /* Taken before that of the rules. */
		struct pts_table by_address, starts;
	} decoded; /* The cache of retired.c. */
};

/* Copies code from an address as linked. Returns the count: short at the end of the code. */
size_t pts_image_read_code(const struct pts_image *image, uint64_t address, void *out, size_t size);
/* The bounds of the unwind entry that covers the address, or NULL. */
const struct pts_range *pts_image_function_at(struct pts_image *image, uint64_t address);

#endif
