#include "symbolizer/scopes.h"

#include <dwarf.h>
#include <stdlib.h>

#define MAX_NESTING 512

int pts_scopes_add_ranges(struct pts_ranges *ranges, Dwarf_Die *die, size_t value)
{
	Dwarf_Addr base, start, end;

	/* Linkers move discarded code to 0 or 1, from where it would cover real code. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start > 1 && pts_ranges_add(ranges, start, end, value))
			return -ENOMEM;
	return 0;
}

static bool is_function(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
}

static bool is_scope(int tag)
{
	return is_function(tag) || tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool is_block(int tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static int add_scope(struct pts_unit_scopes *unit, Dwarf_Die *die, int tag, uint32_t parent)
{
	struct pts_code_scope *scope = PTS_PUSH(&unit->list);

	if (!scope)
		return -ENOMEM;
	*scope = (struct pts_code_scope){ *die, parent, tag };
	/* An inner scope comes later in the file, so it has the higher value. */
	return is_function(tag) ? pts_scopes_add_ranges(&unit->code, die, unit->list.count - 1) : 0;
}

static int add_children(struct pts_unit_scopes *unit, Dwarf_Die *die, uint32_t parent, int nesting)
{
	Dwarf_Die child;

	if (nesting == MAX_NESTING || dwarf_child(die, &child))
		return 0;
	do {
		int tag = dwarf_tag(&child), rc = 0;

		if (is_scope(tag))
			rc = add_scope(unit, &child, tag, parent)
				     ?: add_children(unit, &child, unit->list.count - 1,
						     nesting + 1);
		else if (is_block(tag))
			rc = add_children(unit, &child, parent, nesting + 1);
		if (rc)
			return rc;
	} while (dwarf_siblingof(&child, &child) == 0);
	return 0;
}

static void drop_unit(struct pts_scopes *scopes, struct pts_unit_scopes *unit)
{
	free(unit->list.items);
	pts_ranges_clear(&unit->code);
	pts_table_remove(&scopes->units, unit);
}

const struct pts_unit_scopes *pts_scopes_of_unit(struct pts_scopes *scopes, Dwarf_Die *die)
{
	bool created;
	struct pts_unit_scopes *unit = pts_table_obtain(&scopes->units, &die->cu, sizeof(die->cu),
							sizeof(*unit), &created);
	Dwarf_Die root;

	if (!unit || !created || !dwarf_diecu(die, &root, NULL, NULL))
		return unit;
	if (add_children(unit, &root, PTS_NO_SCOPE, 0)) {
		drop_unit(scopes, unit);
		return NULL;
	}
	pts_ranges_sort(&unit->code);
	return unit;
}

void pts_scopes_clear(struct pts_scopes *scopes)
{
	PTS_TABLE_EACH(struct pts_unit_scopes, unit, &scopes->units)
		drop_unit(scopes, unit);
}

struct pts_code_scope *pts_scopes_at(const struct pts_unit_scopes *unit, uint64_t address)
{
	const struct pts_range *range = pts_ranges_find(&unit->code, address);

	return range ? &unit->list.items[range->value] : NULL;
}

static int by_place(const void *key, const void *item)
{
	const char *a = ((const Dwarf_Die *)key)->addr;
	const char *b = ((const struct pts_code_scope *)item)->die.addr;

	return (a > b) - (a < b);
}

struct pts_code_scope *pts_scopes_find(const struct pts_unit_scopes *unit, const Dwarf_Die *die)
{
	if (!unit->list.count)
		return NULL;
	return bsearch(die, unit->list.items, unit->list.count, sizeof(struct pts_code_scope),
		       by_place);
}

struct pts_code_scope *pts_scopes_parent(const struct pts_unit_scopes *unit,
					 const struct pts_code_scope *scope)
{
	return scope->parent == PTS_NO_SCOPE ? NULL : &unit->list.items[scope->parent];
}
