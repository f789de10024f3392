/* What the fuzzers share. They run from the top of the source tree, and abort on a failure. */
#ifndef PTS_TESTS_FUZZ_FOLDER_H
#define PTS_TESTS_FUZZ_FOLDER_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#define FUZZ_FIXTURE "tests/fixtures/format-1/"
#define FUZZ_NODE_LOG "node-example.ptlog"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct fuzz_file {
	uint8_t *data;
	size_t size;
};

struct fuzz_file fuzz_load(const char *path);
/* A file in a temporary folder that lasts as long as the process. Valid until the next call. */
const char *fuzz_path(const char *name);
void fuzz_store(const char *name, struct fuzz_file file);
/* Reads that folder as a user would, by a view and a query. choice picks them, and the options. */
void fuzz_read_folder(uint16_t choice);

#endif
