#include "symbolizer/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "symbolizer/registers.h"

static Elf *if_native(Elf *elf)
{
	GElf_Ehdr header;

	if (gelf_getehdr(elf, &header) && header.e_machine == PTS_ELF_MACHINE &&
	    header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB)
		return elf;
	elf_end(elf);
	return NULL;
}

static Elf *begin(int fd, Elf_Cmd command)
{
	elf_version(EV_CURRENT);
	return if_native(elf_begin(fd, command, NULL));
}

Elf *pts_elf_from_fd(int fd)
{
	return begin(fd, ELF_C_READ);
}

Elf *pts_elf_from_memory(void *bytes, size_t size)
{
	elf_version(EV_CURRENT);
	return if_native(elf_memory(bytes, size));
}

Elf *pts_elf_from_path(const char *path, struct stat *status)
{
	/* Without O_NONBLOCK, a FIFO at the path would hang the open. */
	PTS_AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0 || fstat(fd, status))
		return NULL;

	Elf *elf = S_ISREG(status->st_mode) ? begin(fd, ELF_C_READ_MMAP_PRIVATE) : NULL;

	if (elf && elf_cntl(elf, ELF_C_FDREAD) == 0)
		return elf;
	elf_end(elf);
	errno = ENOEXEC;
	return NULL;
}

void pts_build_id_text(const void *id, size_t size, char text[PTS_BUILD_ID_TEXT])
{
	text[0] = '\0';
	if (size > PTS_BUILD_ID_TEXT / 2)
		return;
	for (size_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
}

void pts_elf_build_id(Elf *elf, char text[PTS_BUILD_ID_TEXT])
{
	const void *id = NULL;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &id);

	pts_build_id_text(id, size > 0 ? size : 0, text);
}

Elf_Scn *pts_elf_next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	section = elf_nextscn(elf, section);
	return gelf_getshdr(section, header) ? section : NULL;
}

const char *pts_elf_section_name(Elf *elf, const GElf_Shdr *header)
{
	size_t names;
	const char *name =
		elf_getshdrstrndx(elf, &names) ? NULL : elf_strptr(elf, names, header->sh_name);

	return name ? name : "";
}

Elf_Scn *pts_elf_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = pts_elf_next_section(elf, section, header)))
		if (header->sh_type != SHT_NOBITS &&
		    strcmp(pts_elf_section_name(elf, header), name) == 0)
			break;
	return section;
}

Elf_Scn *pts_elf_code_section_at(Elf *elf, uint64_t address, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = pts_elf_next_section(elf, section, header)))
		if ((header->sh_flags & SHF_EXECINSTR) &&
		    address - header->sh_addr < header->sh_size)
			break;
	return section;
}

/* "info" for ".debug_info" or ".zdebug_info"; NULL if the section is not DWARF. */
static const char *dwarf_part(Elf *elf, const GElf_Shdr *header)
{
	const char *name = pts_elf_section_name(elf, header);

	if (header->sh_type == SHT_NOBITS)
		return NULL;
	if (strncmp(name, ".debug_", 7) == 0)
		return name + 7;
	return strncmp(name, ".zdebug_", 8) == 0 ? name + 8 : NULL;
}

static bool has_part(Elf *elf, const char *wanted)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = pts_elf_next_section(elf, section, &header));) {
		const char *part = dwarf_part(elf, &header);

		if (part && strcmp(part, wanted) == 0)
			return true;
	}
	return false;
}

static bool is_listed(const char *part, const char *const *list)
{
	while (*list && strcmp(*list, part) != 0)
		list++;
	return *list;
}

Dwarf *pts_elf_open_dwarf(Elf *elf, const char *const *wanted)
{
	GElf_Shdr header;

	if (!has_part(elf, wanted[0]))
		return NULL;
	/* libdw reads and inflates at once every section that it can see. */
	for (Elf_Scn *section = NULL; (section = pts_elf_next_section(elf, section, &header));) {
		const char *part = dwarf_part(elf, &header);

		if (part && !is_listed(part, wanted)) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		}
	}
	return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}
