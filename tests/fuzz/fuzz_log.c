/*
 * The log reader. The input is a series of recipes, each followed by a chunk's body before
 * compression, so that mutations get past the checksums and zstd. A recipe can then spoil its
 * chunk.
 */
#include <sys/param.h>
#include <zstd.h>

#include "recording/chunk.h"
#include "recording/layout.h"
#include "recording/reader.h"
#include "tests/fuzz/folder.h"

struct recipe {
	uint8_t kind, rows, size;
	uint8_t flaw, place, value;
};

enum flaw {
	HEADER_LIES,
	FRAME_LIES,
	BYTE_FLIPPED,
	TORN,
	FLAW_RANGE = 8 /* The other values leave the chunk sound. */
};

static void write_chunk(FILE *out, struct recipe recipe, const uint8_t *body)
{
	struct {
		struct pts_chunk_header header;
		uint8_t stored[ZSTD_COMPRESSBOUND(UINT8_MAX)];
	} chunk = { { PTS_CHUNK_MAGIC, PTS_FORMAT_VERSION, recipe.kind % (PTS_KIND_LIMIT + 1),
		      .rows = recipe.rows % 4 + 1, .raw_size = recipe.size } };
	size_t stored = ZSTD_compress(chunk.stored, sizeof(chunk.stored), body, recipe.size, 1);
	size_t size = sizeof(chunk.header) + stored;
	enum flaw flaw = recipe.flaw % FLAW_RANGE;
	uint8_t *bytes = (uint8_t *)&chunk;

	if (flaw == FRAME_LIES)
		chunk.stored[recipe.place % stored] = recipe.value;
	chunk.header.stored_size = stored;
	chunk.header.body_crc = crc32(0, chunk.stored, stored);
	if (flaw == HEADER_LIES)
		bytes[recipe.place % sizeof(chunk.header)] = recipe.value;
	chunk.header.header_crc = pts_chunk_header_crc(&chunk.header);
	if (flaw == BYTE_FLIPPED)
		bytes[recipe.place % size] ^= recipe.value;
	fwrite(bytes, 1, flaw == TORN ? recipe.place % size : size, out);
}

/* Codings, lengths and terminators are all below 3: few bodies of random bytes would get far. */
static void favour_small_values(uint8_t *body, const uint8_t *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		body[i] = data[i] < 0xe0 ? data[i] % 3 : data[i] * 0x19;
	if (size)
		body[0] = data[0] % 16; /* The number of columns. */
}

static void check_row(const struct pts_layout *layout, const char *row)
{
	for (size_t c = 0; c < layout->column_count; c++) {
		const struct pts_bytes *text = (const void *)(row + layout->columns[c].offset);

		if (layout->columns[c].coding == PTS_CODING_BYTES)
			assert(text->data[text->size] == '\0');
	}
}

static void read_log(const char *path)
{
	PTS_AUTO(log) struct pts_log *log = NULL;
	const struct pts_stream *streams;
	struct pts_err err;
	int rc = pts_log_open(path, &log, &err);

	assert(!rc || rc == -EPROTONOSUPPORT);
	for (size_t i = 0; !rc && i < pts_log_streams(log, &streams); i++) {
		PTS_AUTO(cursor) struct pts_cursor *cursor = pts_cursor_open(log, streams[i]);

		for (const char *row; (row = pts_cursor_next(cursor));)
			check_row(pts_layout_of(streams[i].kind), row);
		rc = pts_cursor_status(cursor, &err);
		assert(!rc);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_path(FUZZ_NODE_LOG);
	FILE *out = fopen(path, "we");
	struct recipe recipe;
	uint8_t body[64];

	assert(out);
	for (size_t at = 0; at + sizeof(recipe) <= size; at += recipe.size) {
		memcpy(&recipe, data + at, sizeof(recipe));
		at += sizeof(recipe);
		recipe.size = MIN(recipe.size % sizeof(body), size - at);
		favour_small_values(body, data + at, recipe.size);
		write_chunk(out, recipe, body);
	}
	fclose(out);
	read_log(path);
	return 0;
}
