#include "symbolizer/plt.h"

#include <string.h>

#include "symbolizer/elf_file.h"
#include "symbolizer/instructions.h"

#define USUAL_STUB_SIZE 16

static bool slot_of_stub(Elf *elf, uint64_t address, uint64_t *slot)
{
	GElf_Shdr header;
	Elf_Scn *section = pts_elf_code_section_at(elf, address, &header);

	if (!section || strncmp(pts_elf_section_name(elf, &header), ".plt", 4) != 0)
		return false;

	Elf_Data *data = elf_getdata(section, NULL);
	uint64_t size = header.sh_entsize ? header.sh_entsize : USUAL_STUB_SIZE;
	uint64_t offset = (address - header.sh_addr) / size * size;

	return data && data->d_buf && offset < data->d_size &&
	       pts_instructions_stub_slot((const uint8_t *)data->d_buf + offset,
					  data->d_size - offset, header.sh_addr + offset, slot);
}

static const char *symbol_name(Elf *elf, size_t table_index, size_t index)
{
	Elf_Scn *table = elf_getscn(elf, table_index);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)index, &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

const char *pts_plt_target(Elf *elf, const struct pts_symbols *symbols, uint64_t address)
{
	GElf_Shdr header;
	uint64_t slot;

	if (!slot_of_stub(elf, address, &slot))
		return NULL;
	for (Elf_Scn *section = NULL; (section = pts_elf_next_section(elf, section, &header));) {
		Elf_Data *data = header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
		GElf_Rela relocation;

		for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
			if (relocation.r_offset != slot)
				continue;
			/* Without a symbol, the addend is the resolver of an indirect function. */
			if (!GELF_R_SYM(relocation.r_info))
				return pts_symbols_find(symbols, relocation.r_addend);
			return symbol_name(elf, header.sh_link, GELF_R_SYM(relocation.r_info));
		}
	}
	return NULL;
}
