/* Code cannot be decoded backwards: the way to an instruction starts where one is known to begin.
 */
#include "symbolizer/retired.h"

#include <sys/param.h>

#include "symbolizer/decoder.h"
#include "symbolizer/image_private.h"

/* One known start is kept for each stretch of code, so that a long function is decoded once. */
#define STRETCH 256
#define LONGEST_WALK (128 << 10)
/* Code without unwind entries has no known starts but the addresses of earlier samples. */
#define LONGEST_BARE_WALK 1024
/* Where mmap() and the heap of a relocatable program lie, and few integers do. */
#define LOWEST_POINTER (UINT64_C(1) << 32)
#define HIGHEST_POINTER (UINT64_C(1) << 47)

static void note_start(struct pts_table *starts, uint64_t address)
{
	uint64_t stretch = address / STRETCH;
	uint64_t *start = pts_table_obtain(starts, &stretch, sizeof(stretch), sizeof(*start), NULL);

	if (start && (!*start || address < *start))
		*start = address;
}

/* The nearest start of an instruction below the address, or 0. */
static uint64_t known_start(struct pts_image *image, uint64_t address)
{
	uint64_t row = pts_frame_rules_row_start(image, address - 1);
	uint64_t reach = MIN(row ? LONGEST_WALK : LONGEST_BARE_WALK, address);
	uint64_t lowest = MAX(row, address - reach);

	for (uint64_t stretch = address / STRETCH + 1; stretch-- > lowest / STRETCH;) {
		const uint64_t *start =
			pts_table_find(&image->decoded.starts, &stretch, sizeof(stretch));

		if (start && *start >= lowest && *start < address)
			return *start;
	}
	return row == lowest ? row : 0;
}

/* The start of the instruction that ends at the address; 0 if none does. */
static uint64_t walk(struct pts_table *starts, const struct pts_code_copy *code, uint64_t at,
		     uint64_t address)
{
	for (size_t length; at < address && (length = pts_decoder_length(code, at)); at += length) {
		if (at + length == address)
			return at;
		if (at / STRETCH != (at + length) / STRETCH)
			note_start(starts, at + length);
	}
	return 0;
}

static struct pts_decoded decode_before(struct pts_image *image, uint64_t address)
{
	const struct pts_decoded unknown = { PTS_RETIRED_UNKNOWN };
	uint64_t from = known_start(image, address), segment = UINT64_MAX;

	note_start(&image->decoded.starts, address);
	PTS_EACH(header, &image->code)
		if (address - header->p_vaddr < header->p_filesz)
			segment = header->p_vaddr;
	if (!from || from < segment)
		return unknown;

	uint64_t start = MIN(from, address - MIN(address - segment, PTS_LOOP_REACH));
	size_t size = address - start + PTS_LOOP_REACH + PTS_LONGEST_INSTRUCTION;
	PTS_AUTO(memory) uint8_t *bytes = malloc(size);

	if (!bytes)
		return unknown;
	const struct pts_code_copy code = {
		bytes, start, start + pts_image_read_code(image, start, bytes, size)
	};
	uint64_t previous = walk(&image->decoded.starts, &code, from, address);

	return previous ? pts_decoder_describe(&code, previous, address) : unknown;
}

static struct pts_decoded obtain(struct pts_image *image, uint64_t address)
{
	PTS_HOLD(&image->decoded.lock);
	bool is_new;
	struct pts_decoded *decoded = pts_table_obtain(&image->decoded.by_address, &address,
						       sizeof(address), sizeof(*decoded), &is_new);

	if (!decoded)
		return (struct pts_decoded){ PTS_RETIRED_UNKNOWN };
	if (is_new)
		*decoded = decode_before(image, address);
	return *decoded;
}

static uint64_t value_of(const struct pts_registers *registers, uint8_t number)
{
	return number == PTS_NO_REGISTER ? 0 : registers->value[number];
}

struct pts_retired pts_retired_before(struct pts_image *image, uint64_t address,
				      const struct pts_registers *registers)
{
	const struct pts_decoded decoded = obtain(image, address);

	if (decoded.kind < PTS_RETIRED_ACCESS)
		return (struct pts_retired){ decoded.kind };

	uint64_t base = value_of(registers, decoded.base);
	uint64_t target =
		base + value_of(registers, decoded.index) * decoded.scale + decoded.displacement;

	if (!decoded.base_is_result)
		return (struct pts_retired){ decoded.kind, target };
	if (base >= LOWEST_POINTER && base < HIGHEST_POINTER && base % sizeof(void *) == 0)
		return (struct pts_retired){ PTS_RETIRED_CHASE, target };
	return (struct pts_retired){ PTS_RETIRED_ACCESS };
}
