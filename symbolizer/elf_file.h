/* What unwinding and naming both ask of libelf. */
#ifndef PTS_SYMBOLIZER_ELF_FILE_H
#define PTS_SYMBOLIZER_ELF_FILE_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/cleanup.h"

#define PTS_BUILD_ID_TEXT (2 * 64 + 1)

PTS_DEFINE_DROP(elf, Elf, elf_end)

/* These yield NULL for anything but an ELF file for this processor. */
Elf *pts_elf_from_fd(int fd);			    /* Reads on demand: keep fd open. */
Elf *pts_elf_from_memory(void *bytes, size_t size); /* Keep the bytes. */
/* Maps the file and holds no descriptor. Sets errno, to ENOEXEC if the file is of another kind. */
Elf *pts_elf_from_path(const char *path, struct stat *status);

/* Writes "" for an ID that is too long. */
void pts_build_id_text(const void *id, size_t size, char text[PTS_BUILD_ID_TEXT]);
void pts_elf_build_id(Elf *elf, char text[PTS_BUILD_ID_TEXT]);

/* Steps through the sections, from NULL to NULL. */
Elf_Scn *pts_elf_next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header);
const char *pts_elf_section_name(Elf *elf, const GElf_Shdr *header); /* Never NULL. */
/* Only a section whose contents are in the file. */
Elf_Scn *pts_elf_section(Elf *elf, const char *name, GElf_Shdr *header);
Elf_Scn *pts_elf_code_section_at(Elf *elf, uint64_t address, GElf_Shdr *header);

/*
 * Opens the DWARF sections that are listed, as in { "info", "line", NULL }, and hides the others
 * for good. NULL if the file lacks the first.
 */
Dwarf *pts_elf_open_dwarf(Elf *elf, const char *const *wanted);

#endif
