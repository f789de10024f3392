/* An ELF file opened for unwinding. Its unwind rules are read when first needed, and cached. */
#ifndef PTS_SYMBOLIZER_IMAGE_H
#define PTS_SYMBOLIZER_IMAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct pts_image; /* Any number of threads may unwind through it at once. */

/* Cheap: reads the headers only. Takes fd even on failure. The file is never mapped. */
PTS_MUST_CHECK int pts_image_open_fd(int fd, struct pts_image **out, struct pts_err *err);
/* For the vDSO. Copies the bytes. */
PTS_MUST_CHECK int pts_image_open_memory(const void *bytes, size_t size, struct pts_image **out,
					 struct pts_err *err);
void pts_image_free(struct pts_image *image); /* Accepts NULL. */

/* These two need the image to themselves. The first returns about how many bytes it caches. */
size_t pts_image_trim(struct pts_image *image);
void pts_image_forget(struct pts_image *image); /* It is then as if just opened. */

/* In hexadecimal; "" if the file has none. */
const char *pts_image_build_id(const struct pts_image *image);
/* The address, as linked, of the code at an offset in the file. False if no code is there. */
bool pts_image_address_at(const struct pts_image *image, uint64_t file_offset, uint64_t *address);
/* The reverse, for an address at which code was read. */
uint64_t pts_image_offset_of(const struct pts_image *image, uint64_t address);
/* The image's own; -1 for one in memory. */
int pts_image_fd(const struct pts_image *image);
/* This process's vDSO, which is that of every 64-bit process on the node. NULL if it has none. */
const void *pts_image_own_vdso(size_t *size);

#endif
