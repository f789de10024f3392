#include "symbolizer/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <string.h>

#include "base/cleanup.h"

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool follows(const char *start, const char *at, const char *word)
{
	return (size_t)(at - start) >= strlen(word) && starts_with(at - strlen(word), word);
}

static void erase(char *from, const char *to)
{
	memmove(from, to, strlen(to) + 1);
}

static bool is_clone_word(const char *word, size_t size)
{
	static const char *const words[] = { "constprop", "isra",	"part",	      "cold",
					     "lto_priv",  "localalias", "clone",      "llvm",
					     "__uniq",	  "__part",	"specialized" };

	for (size_t i = 0; i < PTS_COUNT(words); i++)
		if (strlen(words[i]) == size && starts_with(word, words[i]))
			return true;
	return isdigit((unsigned char)word[0]);
}

/* Each suffix is a dot, a word and any numbers. Those of OpenMP bodies, like "._omp_fn.0", stay. */
static void erase_clone_suffixes(char *suffix)
{
	while (*suffix) {
		size_t size = strcspn(suffix + 1, ".");
		char *end = suffix + 1 + size;

		while (end[0] == '.' && isdigit((unsigned char)end[1]))
			end += 1 + strcspn(end + 1, ".");
		if (is_clone_word(suffix + 1, size))
			erase(suffix, end);
		else
			suffix = end;
	}
}

/* The end of the parameter list that opens here, with its qualifiers; NULL if it is not one. */
static const char *parameters_end(const char *name, const char *open)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };
	const char *end = open;
	int depth = 0;

	if (starts_with(open, "(anonymous namespace)") || follows(name, open, "operator"))
		return NULL;
	do {
		if (!*end)
			return NULL;
		depth += (*end == '(') - (*end == ')');
		end++;
	} while (depth);
	for (size_t i = 0; i < PTS_COUNT(qualifiers); i++)
		if (starts_with(end, qualifiers[i]))
			end += strlen(qualifiers[i]);
	return !*end || starts_with(end, "::") || follows(name, open, "{lambda") ? end : NULL;
}

/* libiberty leaves the parameters of lambdas, enclosing functions and the targets of thunks. */
static void erase_parameters_and_tags(char *name)
{
	for (char *at = name; *at;) {
		const char *end = NULL;

		if (*at == '(')
			end = parameters_end(name, at);
		else if (starts_with(at, "[abi:") && strchr(at, ']'))
			end = strchr(at, ']') + 1;
		if (end)
			erase(at, end);
		else
			at++;
	}
}

static void replace_by_scope_mark(char *separator, size_t size)
{
	separator[0] = separator[1] = ':';
	erase(separator + 2, separator + size);
}

/* "__module_MOD_procedure", which no C programmer writes. */
static bool demangle_gfortran_module(char *name)
{
	char *separator = strstr(name, "_MOD_");

	if (!starts_with(name, "__") || !separator || separator <= name + 2 || !separator[5])
		return false;
	replace_by_scope_mark(separator, 5);
	erase(name, name + 2);
	return true;
}

/* "procedure_", or Intel's "module_mp_procedure_". */
static void demangle_fortran_external(char *name)
{
	size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");

	if (size < 2 || name[size] || name[0] == '_' || name[size - 1] != '_')
		return;
	name[size - 1] = '\0';

	char *separator = strstr(name, "_mp_");

	if (separator && separator[4])
		replace_by_scope_mark(separator, 4);
}

char *pts_demangle(const char *symbol, bool fortran)
{
	/* glibc calls its own functions by such aliases. */
	if (starts_with(symbol, "__GI_") && symbol[5])
		symbol += 5;
	/* clang's OpenMP bodies are all suffix: ".omp_outlined..2". */
	if (!symbol[0] || symbol[0] == '.' || symbol[0] == '@')
		return strdup(symbol);

	size_t stem_size = strcspn(symbol, ".@");
	PTS_AUTO(memory) char *stem = strndup(symbol, stem_size);
	PTS_AUTO(memory)
	char *suffix = strndup(symbol + stem_size, strcspn(symbol + stem_size, "@"));

	if (!stem || !suffix)
		return NULL;
	erase_clone_suffixes(suffix);

	PTS_AUTO(memory) char *cxx = cplus_demangle_v3(stem, DMGL_NO_OPTS);
	char *name;

	if (cxx)
		erase_parameters_and_tags(cxx);
	else if (!demangle_gfortran_module(stem) && fortran)
		demangle_fortran_external(stem);
	return asprintf(&name, "%s%s", cxx ? cxx : stem, suffix) < 0 ? NULL : name;
}
