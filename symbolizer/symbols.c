#include "symbolizer/symbols.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "symbolizer/elf_file.h"

static bool shows_fortran(const GElf_Sym *symbol, const char *name)
{
	if (GELF_ST_TYPE(symbol->st_info) == STT_FILE)
		return fnmatch("*.f?(or|tn|[0-9][0-9])", name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
	/* Every program or library of some size calls its compiler's run-time library. */
	return symbol->st_shndx == SHN_UNDEF &&
	       (strncmp(name, "_gfortran_", 10) == 0 || strncmp(name, "_FortranA", 9) == 0 ||
		strcmp(name, "for_set_reentrancy") == 0 || strcmp(name, "for_write_seq_lis") == 0);
}

static bool is_code(Elf *elf, const GElf_Sym *symbol, GElf_Shdr *section)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	/* Assembly often gives its functions no type. */
	return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
	       symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE &&
	       gelf_getshdr(elf_getscn(elf, symbol->st_shndx), section) &&
	       (section->sh_flags & SHF_EXECINSTR);
}

static int add_table(struct pts_symbols *symbols, Elf *elf, Elf_Scn *table, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Shdr section;
	GElf_Sym symbol;

	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);

		if (!name || !name[0])
			continue;
		symbols->fortran = symbols->fortran || shows_fortran(&symbol, name);
		if (!is_code(elf, &symbol, &section))
			continue;

		struct pts_symbol *kept = PTS_PUSH(&symbols->list);

		if (!kept)
			return -ENOMEM;
		*kept = (struct pts_symbol){
			.name = name,
			.start = symbol.st_value,
			.size = symbol.st_size,
			.section_end = section.sh_addr + section.sh_size,
			.exported = GELF_ST_BIND(symbol.st_info) != STB_LOCAL,
			.is_indirect = GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC,
			.in_full_table = header->sh_type == SHT_SYMTAB,
		};
	}
	return 0;
}

int pts_symbols_add(struct pts_symbols *symbols, Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *table = NULL; (table = pts_elf_next_section(elf, table, &header));)
		if ((header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) &&
		    add_table(symbols, elf, table, &header))
			return -ENOMEM;
	return 0;
}

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* The best alias comes first. Weak counts as exported: "write" and "MPI_Send" are weak. */
static int by_start_then_merit(const void *left, const void *right)
{
	const struct pts_symbol *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(!a->size, !b->size) ?:
	       compare(!a->exported, !b->exported) ?:
	       compare(strspn(a->name, "_"), strspn(b->name, "_")) ?:
	       compare(strcspn(a->name, "@"), strcspn(b->name, "@")) ?:
	       compare(!a->in_full_table, !b->in_full_table) ?: strcmp(a->name, b->name);
}

static void drop_aliases(struct pts_symbols *symbols)
{
	struct pts_symbol *list = symbols->list.items;
	size_t kept = 0;

	if (symbols->list.count)
		qsort(list, symbols->list.count, sizeof(*list), by_start_then_merit);
	for (size_t i = 0; i < symbols->list.count; i++)
		if (!kept || list[i].start != list[kept - 1].start)
			list[kept++] = list[i];
	symbols->list.count = kept;
}

static uint64_t end_without_size(const struct pts_symbol *symbol, uint64_t next_symbol,
				 const struct pts_ranges *unwind_entries)
{
	const struct pts_range *entry = pts_ranges_find(unwind_entries, symbol->start);

	if (entry)
		return MIN(entry->end, next_symbol);
	/* In a stripped file, what follows may be any number of other functions. */
	if (!symbol->in_full_table)
		return symbol->start + 1;

	uint64_t next_entry = pts_ranges_gap_end(unwind_entries, symbol->start);

	return MIN(MIN(next_entry, next_symbol), symbol->section_end);
}

int pts_symbols_finish(struct pts_symbols *symbols, const struct pts_ranges *unwind_entries)
{
	uint64_t covered = 0;

	drop_aliases(symbols);
	for (size_t i = 0; i < symbols->list.count; i++) {
		const struct pts_symbol *symbol = &symbols->list.items[i];
		uint64_t next = i + 1 < symbols->list.count ? symbol[1].start : UINT64_MAX;
		uint64_t end = symbol->start + symbol->size;

		if (!symbol->size && symbol->start < covered)
			continue; /* A label inside a function. */
		if (!symbol->size)
			end = end_without_size(symbol, next, unwind_entries);
		if (pts_ranges_add(&symbols->ranges, symbol->start, end, i))
			return -ENOMEM;
		covered = MAX(covered, end);
	}
	pts_ranges_sort(&symbols->ranges);
	return 0;
}

const char *pts_symbols_find(const struct pts_symbols *symbols, uint64_t address)
{
	const struct pts_range *range = pts_ranges_find(&symbols->ranges, address);

	return range ? symbols->list.items[range->value].name : NULL;
}

void pts_symbols_clear(struct pts_symbols *symbols)
{
	free(symbols->list.items);
	pts_ranges_clear(&symbols->ranges);
	*symbols = (struct pts_symbols){ 0 };
}
