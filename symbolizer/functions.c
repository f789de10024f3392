#include "symbolizer/functions.h"

#include <ctype.h>
#include <string.h>

#include "base/cleanup.h"
#include "symbolizer/demangle.h"
#include "symbolizer/symbols.h"

#define FORTRAN_PROGRAM "MAIN__"

/*
 * A word that the symbol must hold, however it is mangled: demangling them all would take long.
 * Operators, lambdas and the standard library's templates have codes instead, and yield "".
 */
static char *telling_word(const char *name)
{
	const char *end = name + strcspn(name, "<."), *start = end;

	if (strstr(name, "operator") || strchr(name, '{') || strstr(name, "std::"))
		return strdup("");
	while (start > name && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
		start--;
	return strndup(start, end - start);
}

static const char *name_at(struct pts_names *names, uint64_t address)
{
	struct pts_place places[PTS_MAX_INLINE_DEPTH];
	int count = pts_names_lookup(names, address, places);

	return count > 0 ? places[count - 1].function : NULL;
}

static bool has_name(struct pts_names *names, const struct pts_symbol *symbol, bool is_fortran,
		     const char *name)
{
	PTS_AUTO(memory) char *demangled = pts_demangle(symbol->name, is_fortran);

	if (demangled && !strcmp(demangled, name))
		return true;
	/* DWARF is slow to read, and names only local functions of Fortran and C++ otherwise. */
	if (strcmp(symbol->name, FORTRAN_PROGRAM) != 0 &&
	    (symbol->exported || !(is_fortran || !strncmp(symbol->name, "_Z", 2))))
		return false;
	return !strcmp(name_at(names, symbol->start) ?: "", name);
}

static enum pts_body_kind kind_of(const struct pts_symbol *symbol)
{
	if (symbol->is_indirect)
		return PTS_BODY_RESOLVER;
	if (strstr(symbol->name, ".cold"))
		return PTS_BODY_COLD;
	return strstr(symbol->name, ".part.") ? PTS_BODY_SPLIT : PTS_BODY_WHOLE;
}

int pts_function_find(struct pts_names *names, const char *name, struct pts_function_code *out)
{
	const struct pts_symbols *symbols = pts_names_symbols(names);
	PTS_AUTO(memory) char *word = telling_word(name);

	if (!symbols || !word)
		return -ENOMEM;
	PTS_EACH(symbol, &symbols->list) {
		if ((!strstr(symbol->name, word) && strcmp(symbol->name, FORTRAN_PROGRAM) != 0) ||
		    pts_symbols_find(symbols, symbol->start) != symbol->name ||
		    !has_name(names, symbol, symbols->fortran, name))
			continue;

		struct pts_body *body = PTS_PUSH(&out->bodies);

		if (!body)
			return -ENOMEM;
		*body = (struct pts_body){ symbol->start, symbol->size, kind_of(symbol) };
	}
	if (out->bodies.count)
		out->name = name_at(names, out->bodies.items[0].start);
	return out->bodies.count && !out->name ? -ENOMEM : 0;
}

void pts_function_each_name(struct pts_names *names, void (*take)(void *context, const char *name),
			    void *context)
{
	const struct pts_symbols *symbols = pts_names_symbols(names);

	if (!symbols)
		return;
	PTS_EACH(symbol, &symbols->list) {
		PTS_AUTO(memory) char *name = pts_demangle(symbol->name, symbols->fortran);

		if (name)
			take(context, name);
	}
}
