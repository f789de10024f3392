/*
 * The instruction that a sample waited for. An interrupt is taken once the oldest instruction has
 * retired, so that is the one before the sampled address.
 */
#ifndef PTS_SYMBOLIZER_RETIRED_H
#define PTS_SYMBOLIZER_RETIRED_H

#include "symbolizer/image.h"
#include "symbolizer/registers.h"

enum pts_retired_kind {
	PTS_RETIRED_UNKNOWN,
	PTS_RETIRED_SCALAR,
	PTS_RETIRED_VECTOR,
	PTS_RETIRED_FIXED_ACCESS, /* To a variable in the frame, or a global or thread-local one. */
	PTS_RETIRED_ACCESS,
	PTS_RETIRED_CHASE, /* An access whose address was itself loaded by the one before. */
};

struct pts_retired {
	enum pts_retired_kind kind;
	/* Of an access or a chase; 0 if the registers do not tell. A chase may give the next one's.
	 */
	uint64_t address;
};

/* address is the sampled one, as linked. Any number of threads may call this at once. */
struct pts_retired pts_retired_before(struct pts_image *image, uint64_t address,
				      const struct pts_registers *registers);

#endif
