#include "symbolizer/names.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "symbolizer/debug_file.h"
#include "symbolizer/debug_info.h"
#include "symbolizer/demangle.h"
#include "symbolizer/elf_file.h"
#include "symbolizer/plt.h"
#include "symbolizer/string_pool.h"
#include "symbolizer/symbols.h"
#include "symbolizer/unwind_entries.h"

struct pts_names {
	char *path;
	void *image;
	Elf *object; /* NULL if the debug file stands in for it. */
	Elf *debug_file;
	char debug_path[PATH_MAX];
	bool has_symbols, loaded; /* What follows is read when it is first needed. */
	struct pts_ranges unwind_entries;
	struct pts_symbols symbols;
	struct pts_debug_info *debug_info;
	struct pts_table strings;
};

PTS_DEFINE_DROP(names, struct pts_names, pts_names_free)

static bool is_unchanged(Elf *elf, const struct stat *status,
			 const struct pts_object_identity *object)
{
	char build_id[PTS_BUILD_ID_TEXT];

	pts_elf_build_id(elf, build_id);
	if (object->build_id[0])
		return strcmp(build_id, object->build_id) == 0;
	return status->st_size == object->size &&
	       status->st_mtim.tv_sec * 1000000000LL + status->st_mtim.tv_nsec == object->mtime_ns;
}

static int open_file(struct pts_names *names, const struct pts_object_identity *object,
		     struct pts_err *err)
{
	struct stat status;
	PTS_AUTO(elf) Elf *elf = pts_elf_from_path(object->path, &status);

	if (!elf && errno != ENOEXEC)
		return pts_fail(err, -errno, "cannot read %s: %m", object->path);
	if (!elf || !is_unchanged(elf, &status, object))
		return pts_fail(err, -ESTALE, "%s has changed since the run", object->path);
	names->object = PTS_MOVE(elf);
	return 0;
}

static int open_image(struct pts_names *names, const struct pts_object_identity *object,
		      struct pts_err *err)
{
	names->image = malloc(object->image_size);
	if (!names->image)
		return pts_fail_memory(err);
	memcpy(names->image, object->image, object->image_size);
	names->object = pts_elf_from_memory(names->image, object->image_size);
	if (!names->object)
		return pts_fail(err, -ENOEXEC, "the recorded copy of %s is damaged", object->path);
	return 0;
}

int pts_names_open(const struct pts_object_identity *object, struct pts_names **out,
		   struct pts_err *err)
{
	PTS_AUTO(names) struct pts_names *names = calloc(1, sizeof(*names));

	if (names)
		names->path = strdup(object->path);
	if (!names || !names->path)
		return pts_fail_memory(err);

	int rc =
		object->image_size ? open_image(names, object, err) : open_file(names, object, err);

	names->debug_file = pts_debug_file_by_id(object->build_id, names->debug_path);
	if (!names->debug_file && rc)
		return rc;
	if (!names->debug_file)
		names->debug_file =
			pts_debug_file_by_link(names->object, object->path, names->debug_path);
	*out = PTS_MOVE(names);
	return 0;
}

static void unload(struct pts_names *names)
{
	pts_debug_info_free(PTS_MOVE(names->debug_info));
	pts_symbols_clear(&names->symbols);
	pts_ranges_clear(&names->unwind_entries);
	names->has_symbols = false;
}

void pts_names_free(struct pts_names *names)
{
	if (!names)
		return;
	unload(names);
	pts_table_clear(&names->strings);
	elf_end(names->debug_file);
	elf_end(names->object);
	free(names->image);
	free(names->path);
	free(names);
}

/* A debug file has the object's section headers too. */
static Elf *any_file(const struct pts_names *names)
{
	return names->object ? names->object : names->debug_file;
}

const struct pts_symbols *pts_names_symbols(struct pts_names *names)
{
	if (names->has_symbols)
		return &names->symbols;
	if (pts_unwind_entries_read(any_file(names), &names->unwind_entries) ||
	    pts_symbols_add(&names->symbols, names->object) ||
	    pts_symbols_add(&names->symbols, names->debug_file) ||
	    pts_symbols_finish(&names->symbols, &names->unwind_entries)) {
		unload(names);
		return NULL;
	}
	names->has_symbols = true;
	return &names->symbols;
}

static int load(struct pts_names *names)
{
	if (!pts_names_symbols(names) ||
	    pts_debug_info_open(names->debug_file, names->debug_path, &names->debug_info) ||
	    (!names->debug_info &&
	     pts_debug_info_open(names->object, names->path, &names->debug_info))) {
		unload(names);
		return -ENOMEM;
	}
	names->loaded = true;
	return 0;
}

/* The start of the unwind entry; without one, of the gap between the known functions. */
static uint64_t unnamed_start(const struct pts_names *names, uint64_t address)
{
	const struct pts_range *entry = pts_ranges_find(&names->unwind_entries, address);
	GElf_Shdr section;

	if (entry)
		return entry->start;

	uint64_t start = MAX(pts_ranges_gap_start(&names->unwind_entries, address),
			     pts_ranges_gap_start(&names->symbols.ranges, address));

	if (pts_elf_code_section_at(any_file(names), address, &section))
		return MAX(start, section.sh_addr);
	/* In a file without section headers, nothing tells where any function starts. */
	return address;
}

/* For code that has neither a symbol nor a name in DWARF. */
static const char *describe(struct pts_names *names, uint64_t address, bool *named)
{
	const char *target = pts_plt_target(names->object, &names->symbols, address);

	*named = target;
	if (!target)
		return pts_string_pool_format(&names->strings, "%s+0x%" PRIx64,
					      basename(names->path), unnamed_start(names, address));

	PTS_AUTO(memory) char *name = pts_demangle(target, names->symbols.fortran);

	return name ? pts_string_pool_format(&names->strings, "%s@plt", name) : NULL;
}

int pts_names_lookup(struct pts_names *names, uint64_t address,
		     struct pts_place places[PTS_MAX_INLINE_DEPTH])
{
	enum pts_language language = PTS_LANGUAGE_PLAIN;
	int count = 0;

	if (!names->loaded && load(names))
		return -ENOMEM;
	if (names->debug_info)
		count = pts_debug_info_lookup(names->debug_info, address, places, &language);
	if (count < 0)
		return count;
	if (!count) {
		places[count++] = (struct pts_place){ 0 };
		language = names->symbols.fortran ? PTS_LANGUAGE_FORTRAN : PTS_LANGUAGE_PLAIN;
	}

	struct pts_place *real = &places[count - 1];
	const char *symbol = pts_symbols_find(&names->symbols, address);

	/* In C the symbol is better: DWARF has "__libc_malloc" where the user wrote "malloc". */
	if (symbol && (!real->named || language == PTS_LANGUAGE_PLAIN)) {
		real->named = true;
		real->function = pts_string_pool_take(
			&names->strings, pts_demangle(symbol, language == PTS_LANGUAGE_FORTRAN));
	} else if (!real->named) {
		real->function = describe(names, address, &real->named);
	}
	return real->function ? count : -ENOMEM;
}
