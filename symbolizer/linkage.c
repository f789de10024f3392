#include "symbolizer/linkage.h"

#include "symbolizer/image_private.h"

struct listing {
	Elf *elf;
	pts_link_taker *take;
	void *context;
};

static int list_functions(const struct listing *listing, Elf_Scn *table, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Sym symbol;
	int rc = 0;

	for (int i = 1; !rc && gelf_getsym(data, i, &symbol); i++) {
		const struct pts_link_name name = { elf_strptr(listing->elf, header->sh_link,
							       symbol.st_name),
						    symbol.st_value, symbol.st_size };

		if (name.name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
		    symbol.st_shndx != SHN_UNDEF)
			rc = listing->take(listing->context, &name);
	}
	return rc;
}

static int list_slots(const struct listing *listing, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Scn *table = elf_getscn(listing->elf, header->sh_link);
	Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
	GElf_Shdr table_header;
	GElf_Rela relocation;
	GElf_Sym symbol;
	int rc = 0;

	if (!gelf_getshdr(table, &table_header) || table_header.sh_type != SHT_DYNSYM)
		return 0;
	for (int i = 0; !rc && gelf_getrela(relocations, i, &relocation); i++) {
		int index = (int)GELF_R_SYM(relocation.r_info);
		struct pts_link_name name = { .address = relocation.r_offset, .is_slot = true };

		if (index && gelf_getsym(symbols, index, &symbol))
			name.name = elf_strptr(listing->elf, table_header.sh_link, symbol.st_name);
		if (name.name)
			rc = listing->take(listing->context, &name);
	}
	return rc;
}

int pts_linkage_list(const struct pts_image *image, pts_link_taker *take, void *context)
{
	/* A handle of its own needs no lock, and the tables that it reads go with it. */
	PTS_AUTO(elf) Elf *elf = image->fd >= 0 ? pts_elf_from_fd(image->fd) : NULL;
	const struct listing listing = { elf, take, context };
	GElf_Shdr header;
	int rc = 0;

	for (Elf_Scn *at = NULL; elf && !rc && (at = pts_elf_next_section(elf, at, &header));) {
		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			rc = list_functions(&listing, at, &header);
		else if (header.sh_type == SHT_RELA)
			rc = list_slots(&listing, at, &header);
	}
	return rc;
}
