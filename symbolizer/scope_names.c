#include "symbolizer/scope_names.h"

#include <dwarf.h>
#include <string.h>

#include "base/cleanup.h"
#include "symbolizer/demangle.h"

#define MAX_REFERENCES 16 /* A damaged file can refer in circles. */

Dwarf_Die pts_scope_declaration(Dwarf_Die *die)
{
	Dwarf_Die declaration = *die, next;
	Dwarf_Attribute link;

	for (int i = 0; i < MAX_REFERENCES; i++) {
		if (!dwarf_attr(&declaration, DW_AT_abstract_origin, &link) &&
		    !dwarf_attr(&declaration, DW_AT_specification, &link))
			break;
		if (!dwarf_formref_die(&link, &next))
			break;
		declaration = next;
	}
	return declaration;
}

static int unit_language(Dwarf_Die *die)
{
	Dwarf_Die root;

	return dwarf_diecu(die, &root, NULL, NULL) ? dwarf_srclang(&root) : -1;
}

enum pts_language pts_scope_language(Dwarf_Die *die)
{
	/* Link-time optimisation mixes languages in a unit; dwz makes units that state none. */
	Dwarf_Die declaration = pts_scope_declaration(die);
	int language = unit_language(&declaration);

	switch (language > 0 ? language : unit_language(die)) {
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return PTS_LANGUAGE_CXX;
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
		return PTS_LANGUAGE_FORTRAN;
	default:
		return PTS_LANGUAGE_PLAIN;
	}
}

static const char *text_of(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

static const char *mangled_name(Dwarf_Die *die)
{
	const char *name = text_of(die, DW_AT_linkage_name);

	if (!name)
		name = text_of(die, DW_AT_MIPS_linkage_name);
	return name && strncmp(name, "_Z", 2) == 0 ? name : NULL;
}

/* A lambda is a class without a name that has a call operator. */
static bool is_lambda(const struct pts_unit_scopes *unit, struct pts_code_scope *scope)
{
	const struct pts_code_scope *end = unit->list.items + unit->list.count;
	uint32_t index = scope - unit->list.items;

	if ((scope->tag != DW_TAG_structure_type && scope->tag != DW_TAG_class_type) ||
	    text_of(&scope->die, DW_AT_name))
		return false;
	for (struct pts_code_scope *inner = scope + 1;
	     inner < end && inner->parent != PTS_NO_SCOPE && inner->parent >= index; inner++) {
		const char *name = text_of(&inner->die, DW_AT_name);

		if (inner->parent == index && name && strncmp(name, "operator()", 10) == 0)
			return true;
	}
	return false;
}

/* Numbers the lambdas of a scope as the mangled names do. */
static char *name_unnamed(const struct pts_unit_scopes *unit, struct pts_code_scope *scope)
{
	if (scope->tag == DW_TAG_namespace)
		return strdup("(anonymous namespace)");
	if (!is_lambda(unit, scope))
		return strdup(scope->tag == DW_TAG_subprogram ? "" : "{unnamed type}");

	struct pts_code_scope *sibling = pts_scopes_parent(unit, scope);
	int number = 1;
	char *name;

	for (sibling = sibling ? sibling : unit->list.items; sibling < scope; sibling++)
		number += sibling->parent == scope->parent && is_lambda(unit, sibling);
	return asprintf(&name, "{lambda#%d}", number) < 0 ? NULL : name;
}

static char *qualify(struct pts_scopes *scopes, Dwarf_Die *die, enum pts_language language,
		     int depth)
{
	const char *mangled = dwarf_tag(die) == DW_TAG_namespace ? NULL : mangled_name(die);
	const char *name = text_of(die, DW_AT_name);

	if (mangled)
		return pts_demangle(mangled, false);
	/* What the compiler made, such as an OpenMP body, bears its symbol as its name. */
	if (name && (language == PTS_LANGUAGE_PLAIN || (strchr(name, '.') && !strchr(name, '<'))))
		return pts_demangle(name, language == PTS_LANGUAGE_FORTRAN);

	Dwarf_Die declaration = pts_scope_declaration(die);
	const struct pts_unit_scopes *unit = pts_scopes_of_unit(scopes, &declaration);

	if (!unit)
		return NULL;

	struct pts_code_scope *scope = pts_scopes_find(unit, &declaration);

	if (!scope)
		return strdup(name ? name : "");

	struct pts_code_scope *parent = pts_scopes_parent(unit, scope);
	PTS_AUTO(memory) char *own = name ? strdup(name) : name_unnamed(unit, scope);

	if (!own || !own[0] || !parent || depth == MAX_REFERENCES)
		return PTS_MOVE(own);

	PTS_AUTO(memory) char *outer = qualify(scopes, &parent->die, language, depth + 1);
	char *joined;

	if (!outer || asprintf(&joined, "%s%s%s", outer, outer[0] ? "::" : "", own) < 0)
		return NULL;
	return joined;
}

char *pts_scope_name(struct pts_scopes *scopes, Dwarf_Die *die, enum pts_language language)
{
	return qualify(scopes, die, language, 0);
}
