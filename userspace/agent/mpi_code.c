#include "agent/mpi_code.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/cleanup.h"
#include "symbolizer/instructions.h"
#include "symbolizer/linkage.h"
#include "symbolizer/ranges.h"

#define PREFIX "MPI_"

struct pts_mpi_code {
	PTS_ARRAY(struct pts_mpi_name) names;
	struct pts_ranges places; /* Functions and slots, each with its index in names. */
	struct pts_table offered; /* The keys are the names that have a PMPI_ function. */
	const char *vendor;
};

static const char *after_prefix(const char *symbol)
{
	static const char *const prefixes[] = { "mpi_", "pmpi_", "pmpir_" };

	for (size_t i = 0; i < PTS_COUNT(prefixes); i++)
		if (!strncasecmp(symbol, prefixes[i], strlen(prefixes[i])))
			return symbol + strlen(prefixes[i]);
	return NULL;
}

static bool cut_suffix(char *name, const char *suffix)
{
	size_t length = strlen(name), cut = strlen(suffix);

	if (length <= cut || strcmp(name + length - cut, suffix) != 0)
		return false;
	name[length - cut] = '\0';
	return true;
}

bool pts_mpi_name_of(const char *symbol, struct pts_mpi_name *out)
{
	static const char *const bindings[] = { "_f08ts", "_f08", "_fts", "_f", "_cptr" };
	const char *rest = after_prefix(symbol);
	char stem[sizeof(out->text) - sizeof(PREFIX "_c") + 1] = "";

	if (!rest || !*rest || strlen(rest) >= sizeof(stem))
		return false;
	for (size_t i = 0; rest[i]; i++)
		stem[i] = (char)tolower((unsigned char)rest[i]);
	while (cut_suffix(stem, "_"))
		;
	bool is_large = cut_suffix(stem, "_large");

	for (size_t i = 0; i < PTS_COUNT(bindings); i++)
		cut_suffix(stem, bindings[i]);
	if (!fnmatch("@(wtime|wtick|t_*|*_@(c|f|f08)2@(c|f|f08))", stem, FNM_EXTMATCH))
		return false;
	stem[0] = (char)toupper((unsigned char)stem[0]);
	*out = (struct pts_mpi_name){ "" };
	snprintf(out->text, sizeof(out->text), PREFIX "%s%s", stem, is_large ? "_c" : "");
	return true;
}

static int take_name(void *context, const struct pts_link_name *link)
{
	struct pts_mpi_code *code = context;
	struct pts_mpi_name name;

	if (!link->is_slot && !strcmp(link->name, "ompi_mpi_init"))
		code->vendor = "Open MPI";
	if (!link->is_slot && !strcmp(link->name, "MPIR_Err_create_code"))
		code->vendor = "MPICH";
	if (!pts_mpi_name_of(link->name, &name))
		return 0;
	if (!link->is_slot && link->name[0] == 'P' && !strcmp(link->name + 1, name.text) &&
	    !pts_table_obtain(&code->offered, &name, sizeof(name), 0, NULL))
		return -ENOMEM;

	struct pts_mpi_name *kept = PTS_PUSH(&code->names);

	if (!kept)
		return -ENOMEM;
	*kept = name;
	return pts_ranges_add(&code->places, link->address, link->address + (link->size ?: 1),
			      code->names.count - 1);
}

static struct pts_mpi_code *read_code(const struct pts_image *image)
{
	struct pts_mpi_code *code = calloc(1, sizeof(*code));

	if (!code || pts_linkage_list(image, take_name, code)) {
		pts_mpi_code_free(code);
		return NULL;
	}
	pts_ranges_sort(&code->places);
	return code;
}

const struct pts_mpi_code *pts_mpi_code_of(struct pts_objects *objects, struct pts_object *object)
{
	if (!object || object->mpi_code || !object->image)
		return object ? object->mpi_code : NULL;
	PTS_HOLD(&objects->lock);

	if (!object->mpi_code)
		object->mpi_code = read_code(object->image);
	return object->mpi_code;
}

void pts_mpi_code_free(struct pts_mpi_code *code)
{
	if (!code)
		return;
	free(code->names.items);
	pts_ranges_clear(&code->places);
	pts_table_clear(&code->offered);
	free(code);
}

bool pts_mpi_code_offers(const struct pts_mpi_code *library, const struct pts_mpi_name *name)
{
	return pts_table_find(&library->offered, name, sizeof(*name));
}

const char *pts_mpi_code_library(const struct pts_mpi_code *code)
{
	if (!pts_mpi_code_offers(code, &(struct pts_mpi_name){ "MPI_Init" }))
		return NULL;
	return code->vendor ?: "MPI";
}

bool pts_mpi_code_has_any(const struct pts_mpi_code *code)
{
	return code->names.count;
}

const struct pts_mpi_name *pts_mpi_code_at(const struct pts_mpi_code *code, uint64_t address)
{
	const struct pts_range *place = pts_ranges_find(&code->places, address);

	return place ? &code->names.items[place->value] : NULL;
}

const struct pts_mpi_name *pts_mpi_code_callee(const struct pts_mpi_code *code,
					       const struct pts_image *image, uint64_t last_byte)
{
	uint64_t callee = pts_instructions_callee(image, last_byte);

	return callee ? pts_mpi_code_at(code, callee) : NULL;
}
