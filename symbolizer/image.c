#include "symbolizer/image_private.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>

#include "symbolizer/unwind_entries.h"

#define BYTES_PER_DECODED 112

PTS_DEFINE_DROP(image, struct pts_image, pts_image_free)

static int read_headers(struct pts_image *image, struct pts_err *err)
{
	GElf_Ehdr header;
	size_t count;

	if (!gelf_getehdr(image->elf, &header) || elf_getphdrnum(image->elf, &count))
		return pts_fail(err, -ENOEXEC, "not an ELF file for this processor");
	image->entry = header.e_entry;
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(image->elf, (int)i, &segment))
			return pts_fail(err, -ENOEXEC, "damaged ELF file: %s", elf_errmsg(-1));
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;

		GElf_Phdr *kept = PTS_PUSH(&image->code);

		if (!kept)
			return pts_fail_memory(err);
		*kept = segment;
	}
	pts_elf_build_id(image->elf, image->build_id);
	return 0;
}

int pts_image_open_fd(int fd, struct pts_image **out, struct pts_err *err)
{
	PTS_AUTO(image) struct pts_image *image = calloc(1, sizeof(*image));

	if (!image) {
		close(fd);
		return pts_fail_memory(err);
	}
	image->fd = fd;
	image->elf = pts_elf_from_fd(fd);

	int rc = read_headers(image, err);

	if (!rc)
		*out = PTS_MOVE(image);
	return rc;
}

int pts_image_open_memory(const void *bytes, size_t size, struct pts_image **out,
			  struct pts_err *err)
{
	PTS_AUTO(image) struct pts_image *image = calloc(1, sizeof(*image));

	if (!image)
		return pts_fail_memory(err);
	image->fd = -1;
	image->bytes = malloc(size + 1);
	if (!image->bytes)
		return pts_fail_memory(err);
	memcpy(image->bytes, bytes, size);
	image->size = size;
	image->elf = pts_elf_from_memory(image->bytes, size);

	int rc = read_headers(image, err);

	if (!rc)
		*out = PTS_MOVE(image);
	return rc;
}

static void clear_caches(struct pts_image *image)
{
	pts_frame_rules_clear(&image->rules);
	pts_ranges_clear(&image->functions);
	pts_table_clear(&image->decoded.by_address);
	pts_table_clear(&image->decoded.starts);
}

void pts_image_free(struct pts_image *image)
{
	if (!image)
		return;
	clear_caches(image);
	elf_end(image->elf);
	pts_drop_fd(&image->fd);
	free(image->code.items);
	free(image->bytes);
	free(image);
}

size_t pts_image_trim(struct pts_image *image)
{
	size_t decoded = pts_table_count(&image->decoded.by_address) +
			 pts_table_count(&image->decoded.starts);

	return pts_frame_rules_trim(&image->rules) + decoded * BYTES_PER_DECODED;
}

void pts_image_forget(struct pts_image *image)
{
	clear_caches(image);
	image->functions_read = false;
	/* libelf keeps each section that it has read until the end. */
	Elf *fresh = image->fd >= 0 ? pts_elf_from_fd(image->fd) : NULL;

	if (!fresh)
		return;
	elf_end(image->elf);
	image->elf = fresh;
}

const char *pts_image_build_id(const struct pts_image *image)
{
	return image->build_id;
}

bool pts_image_address_at(const struct pts_image *image, uint64_t file_offset, uint64_t *address)
{
	PTS_EACH(segment, &image->code) {
		if (file_offset - segment->p_offset < segment->p_filesz) {
			*address = segment->p_vaddr + (file_offset - segment->p_offset);
			return true;
		}
	}
	return false;
}

uint64_t pts_image_offset_of(const struct pts_image *image, uint64_t address)
{
	PTS_EACH(segment, &image->code)
		if (address - segment->p_vaddr < segment->p_filesz)
			return segment->p_offset + (address - segment->p_vaddr);
	return UINT64_MAX;
}

int pts_image_fd(const struct pts_image *image)
{
	return image->fd;
}

static size_t read_at(const struct pts_image *image, uint64_t offset, void *out, size_t size)
{
	if (!image->bytes) {
		ssize_t got = pread(image->fd, out, size, (off_t)offset);

		return got > 0 ? got : 0;
	}
	if (offset >= image->size)
		return 0;
	size = MIN(size, image->size - offset);
	memcpy(out, image->bytes + offset, size);
	return size;
}

size_t pts_image_read_code(const struct pts_image *image, uint64_t address, void *out, size_t size)
{
	PTS_EACH(segment, &image->code) {
		uint64_t within = address - segment->p_vaddr;

		if (within < segment->p_filesz)
			return read_at(image, segment->p_offset + within, out,
				       MIN(size, segment->p_filesz - within));
	}
	return 0;
}

const struct pts_range *pts_image_function_at(struct pts_image *image, uint64_t address)
{
	if (!image->functions_read)
		image->functions_read = pts_unwind_entries_read(image->elf, &image->functions) == 0;
	return pts_ranges_find(&image->functions, address);
}

const void *pts_image_own_vdso(size_t *size)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	/* The kernel maps the whole file, and the section headers come last in it. */
	if (header)
		*size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return header;
}
