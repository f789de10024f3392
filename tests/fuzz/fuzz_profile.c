/*
 * A damaged profile.db beside sound logs. The input is a list of bytes to change in the fixture's,
 * which is first brought up to date, so that it is believed if SQLite finds no fault in it.
 */
#include "merge/profile.h"
#include "tests/fuzz/folder.h"

struct edit {
	uint16_t place; /* Counts the bytes that are not 0: most of the others are free space. */
	uint8_t shift, value;
};

static struct fuzz_file original;
static PTS_ARRAY(size_t) places;

static void copy_from_fixture(const char *name, const char *path)
{
	struct fuzz_file file = fuzz_load(path);

	fuzz_store(name, file);
	free(file.data);
}

static void prepare(void)
{
	struct pts_err err;

	copy_from_fixture(PTS_JOB_LOG, FUZZ_FIXTURE PTS_JOB_LOG);
	copy_from_fixture(FUZZ_NODE_LOG, FUZZ_FIXTURE FUZZ_NODE_LOG);
	copy_from_fixture("profile.db", FUZZ_FIXTURE "profile.db");
	if (pts_profile_merge(fuzz_path("."), NULL, &err))
		abort();
	original = fuzz_load(fuzz_path("profile.db"));
	for (size_t at = 0; at < original.size; at++)
		if (original.data[at])
			*PTS_PUSH(&places) = at;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct edit edit;
	uint16_t choice;

	if (!original.data)
		prepare();
	if (size < sizeof(choice))
		return 0;
	PTS_AUTO(memory)
	uint8_t *bytes = memcpy(malloc(original.size), original.data, original.size);

	memcpy(&choice, data, sizeof(choice));
	for (size_t at = sizeof(choice); at + sizeof(edit) <= size; at += sizeof(edit)) {
		memcpy(&edit, data + at, sizeof(edit));
		bytes[(places.items[edit.place % places.count] + edit.shift % 4) % original.size] =
			edit.value;
	}
	fuzz_store("profile.db", (struct fuzz_file){ bytes, original.size });
	fuzz_read_folder(choice);
	return 0;
}
