#include "symbolizer/debug_info.h"

#include <dwarf.h>
#include <string.h>

#include "symbolizer/debug_file.h"
#include "symbolizer/elf_file.h"
#include "symbolizer/string_pool.h"

struct pts_debug_info {
	Dwarf *dwarf;
	Elf *shared_elf;
	Dwarf *shared;
	PTS_ARRAY(Dwarf_Die) units;
	struct pts_ranges unit_code;
	struct pts_scopes scopes;
	struct pts_table function_names; /* From the place of an entry to its name. */
	struct pts_table strings;
};

PTS_DEFINE_DROP(debug_info, struct pts_debug_info, pts_debug_info_free)

static const char *const needed_sections[] = {
	"info",	    "abbrev", "str",	"str_offsets", "line",
	"line_str", "addr",   "ranges", "rnglists",    NULL,
};

/* From the units themselves, as clang writes no .debug_aranges. */
static int index_units(struct pts_debug_info *info)
{
	Dwarf_Die root;
	uint8_t type;

	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(info->dwarf, unit, &unit, NULL, &type, &root, NULL) == 0;) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;

		Dwarf_Die *kept = PTS_PUSH(&info->units);

		if (!kept ||
		    pts_scopes_add_ranges(&info->unit_code, &root, SIZE_MAX - info->units.count))
			return -ENOMEM;
		*kept = root;
	}
	pts_ranges_sort(&info->unit_code);
	return 0;
}

/* Where units claim the same code, the linker kept the first one's. */
static Dwarf_Die *unit_at(struct pts_debug_info *info, uint64_t address)
{
	const struct pts_range *range = pts_ranges_find(&info->unit_code, address);

	return range ? &info->units.items[SIZE_MAX - range->value - 1] : NULL;
}

int pts_debug_info_open(Elf *elf, const char *path, struct pts_debug_info **out)
{
	PTS_AUTO(debug_info) struct pts_debug_info *info = calloc(1, sizeof(*info));

	if (!info)
		return -ENOMEM;
	info->dwarf = pts_elf_open_dwarf(elf, needed_sections);
	if (!info->dwarf)
		return 0;
	info->shared_elf = pts_debug_file_shared(info->dwarf, path);
	if (info->shared_elf)
		info->shared = dwarf_begin_elf(info->shared_elf, DWARF_C_READ, NULL);
	if (info->shared)
		dwarf_setalt(info->dwarf, info->shared);
	if (index_units(info))
		return -ENOMEM;
	*out = PTS_MOVE(info);
	return 0;
}

void pts_debug_info_free(struct pts_debug_info *info)
{
	if (!info)
		return;
	pts_table_clear(&info->strings);
	pts_table_clear(&info->function_names);
	pts_scopes_clear(&info->scopes);
	pts_ranges_clear(&info->unit_code);
	free(info->units.items);
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	elf_end(info->shared_elf);
	free(info);
}

static int set_source(struct pts_debug_info *info, Dwarf_Die *unit, const char *file, int line,
		      struct pts_place *place)
{
	Dwarf_Attribute attribute;

	*place = (struct pts_place){ .file = file, .line = file && line > 0 ? line : 0 };
	if (!file || file[0] == '/')
		return 0;

	const char *folder =
		dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));

	if (!folder || folder[0] != '/')
		return 0;
	while (strncmp(file, "./", 2) == 0)
		file += 2;
	place->file = pts_string_pool_format(&info->strings, "%s/%s", folder, file);
	return place->file ? 0 : -ENOMEM;
}

static int set_line_at(struct pts_debug_info *info, Dwarf_Die *unit, uint64_t address,
		       struct pts_place *place)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line = 0;

	dwarf_lineno(row, &line);
	return set_source(info, unit, dwarf_linesrc(row, NULL, NULL), line, place);
}

static bool number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word *out)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), out) == 0;
}

static int set_line_of_call(struct pts_debug_info *info, Dwarf_Die *unit, Dwarf_Die *call,
			    struct pts_place *place)
{
	const char *file = NULL;
	Dwarf_Word index, line = 0;
	Dwarf_Files *files;

	if (number_of(call, DW_AT_call_file, &index) && dwarf_getsrcfiles(unit, &files, NULL) == 0)
		file = dwarf_filesrc(files, index, NULL, NULL);
	number_of(call, DW_AT_call_line, &line);
	return set_source(info, unit, file, (int)line, place);
}

static int set_function(struct pts_debug_info *info, Dwarf_Die *die, struct pts_place *place)
{
	const char **name = pts_table_obtain(&info->function_names, &die->addr, sizeof(die->addr),
					     sizeof(*name), NULL);

	if (name && !*name)
		*name = pts_string_pool_take(
			&info->strings,
			pts_scope_name(&info->scopes, die, pts_scope_language(die)));
	if (!name || !*name)
		return -ENOMEM;
	place->named = **name;
	place->function = place->named ? *name : NULL;
	return 0;
}

/* With -gsplit-dwarf the scopes are in a .dwo file, and only the lines are here. */
static Dwarf_Die full_unit(Dwarf_Die *unit)
{
	Dwarf_Die split;
	uint8_t type;

	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
	    type == DW_UT_skeleton && split.cu)
		return split;
	return *unit;
}

int pts_debug_info_lookup(struct pts_debug_info *info, uint64_t address,
			  struct pts_place places[PTS_MAX_INLINE_DEPTH],
			  enum pts_language *language)
{
	Dwarf_Die *unit = unit_at(info, address);

	if (!unit)
		return 0;

	Dwarf_Die full = full_unit(unit);
	const struct pts_unit_scopes *scopes = pts_scopes_of_unit(&info->scopes, &full);
	struct pts_place *place = places;

	if (!scopes || set_line_at(info, unit, address, place))
		return -ENOMEM;

	struct pts_code_scope *scope = pts_scopes_at(scopes, address);

	for (; scope; scope = pts_scopes_parent(scopes, scope)) {
		if (set_function(info, &scope->die, place))
			return -ENOMEM;
		if (scope->tag != DW_TAG_inlined_subroutine)
			break;
		/* The caller takes the place of a function without a name, or of one too deep. */
		if (place->named && place < places + PTS_MAX_INLINE_DEPTH - 1)
			place++;
		if (set_line_of_call(info, unit, &scope->die, place))
			return -ENOMEM;
	}
	*language = pts_scope_language(scope ? &scope->die : &full);
	return (int)(place - places) + 1;
}
