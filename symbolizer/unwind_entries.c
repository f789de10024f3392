/* libdw splits the entries but tells only the bounds of a row, so the bounds are decoded here. */
#include "symbolizer/unwind_entries.h"

#include <dwarf.h>
#include <string.h>

#include "symbolizer/elf_file.h"

struct frame_section {
	const unsigned char *ident;
	Elf_Data *data;
	uint64_t address;
	bool is_eh;
};

struct cursor {
	const uint8_t *at, *end;
};

/* Reads the fixed-size formats, which are all that assemblers emit. */
static bool take_number(struct cursor *cursor, uint8_t encoding, uint64_t *out)
{
	static const uint8_t sizes[8] = { [DW_EH_PE_absptr] = 8,
					  [DW_EH_PE_udata2] = 2,
					  [DW_EH_PE_udata4] = 4,
					  [DW_EH_PE_udata8] = 8 };
	int size = sizes[encoding & 7];

	if (!size || cursor->end - cursor->at < size)
		return false;
	*out = 0;
	memcpy(out, cursor->at, size);
	cursor->at += size;
	if (encoding & DW_EH_PE_signed) {
		uint64_t sign = 1ULL << (8 * size - 1);

		*out = (*out ^ sign) - sign;
	}
	return true;
}

/* How the entries that share a common entry write addresses; DW_EH_PE_omit if unknown. */
static uint8_t address_encoding(const struct frame_section *section, Dwarf_Off common)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (dwarf_next_cfi(section->ident, section->data, section->is_eh, common, &next, &entry) ||
	    !dwarf_cfi_cie_p(&entry))
		return DW_EH_PE_omit;
	if (entry.cie.augmentation[0] != 'z')
		return DW_EH_PE_absptr;

	const uint8_t *data = entry.cie.augmentation_data;
	struct cursor cursor = { data, data + entry.cie.augmentation_data_size };

	for (const char *letter = entry.cie.augmentation + 1; *letter; letter++) {
		uint64_t personality;

		if (!strchr("RLP", *letter))
			continue;
		if (cursor.at >= cursor.end)
			return DW_EH_PE_omit;

		uint8_t encoding = *cursor.at++;

		if (*letter == 'R')
			return encoding;
		if (*letter == 'P' && !take_number(&cursor, encoding, &personality))
			return DW_EH_PE_omit;
	}
	return DW_EH_PE_absptr;
}

static int add_entry(const struct frame_section *section, const Dwarf_FDE *entry, uint8_t encoding,
		     struct pts_ranges *out)
{
	struct cursor cursor = { entry->start, entry->end };
	uint64_t start, size;

	if (!take_number(&cursor, encoding, &start) || !take_number(&cursor, encoding, &size))
		return 0;
	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		start += section->address + (entry->start - (const uint8_t *)section->data->d_buf);
	else if (encoding & 0xf0)
		return 0;
	/* The linker leaves the entries of discarded functions at 0. */
	return start ? pts_ranges_add(out, start, start + size, 0) : 0;
}

static int add_section(Elf *elf, const char *name, bool is_eh, struct pts_ranges *out)
{
	GElf_Shdr header;
	Elf_Scn *found = pts_elf_section(elf, name, &header);

	if (!found || ((header.sh_flags & SHF_COMPRESSED) && elf_compress(found, 0, 0) < 0))
		return 0;

	struct frame_section section = { (const unsigned char *)elf_getident(elf, NULL),
					 elf_getdata(found, NULL), header.sh_addr, is_eh };
	Dwarf_Off next, common = (Dwarf_Off)-1;
	uint8_t encoding = DW_EH_PE_omit;
	Dwarf_CFI_Entry entry;
	int rc = 0;

	if (!section.data || !section.data->d_buf)
		return 0;
	for (Dwarf_Off at = 0;
	     !rc && dwarf_next_cfi(section.ident, section.data, is_eh, at, &next, &entry) == 0;
	     at = next) {
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != common) {
			common = entry.fde.CIE_pointer;
			encoding = address_encoding(&section, common);
		}
		rc = add_entry(&section, &entry.fde, encoding, out);
	}
	return rc;
}

int pts_unwind_entries_read(Elf *elf, struct pts_ranges *out)
{
	if (add_section(elf, ".eh_frame", true, out) ||
	    add_section(elf, ".debug_frame", false, out)) {
		pts_ranges_clear(out);
		return -ENOMEM;
	}
	pts_ranges_sort(out);
	return 0;
}
