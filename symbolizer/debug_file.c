#include "symbolizer/debug_file.h"

#include <elfutils/libdwelf.h>
#include <stdarg.h>
#include <string.h>
#include <zlib.h>

#include "base/error.h"
#include "symbolizer/elf_file.h"

#define SYSTEM_ROOT "/usr/lib/debug"

struct wanted {
	char build_id[PTS_BUILD_ID_TEXT];
	GElf_Word checksum; /* Decides if there is no build ID. */
	char *found;
};

static bool matches(Elf *elf, const struct wanted *wanted)
{
	char build_id[PTS_BUILD_ID_TEXT];
	size_t size;

	if (wanted->build_id[0]) {
		pts_elf_build_id(elf, build_id);
		return strcmp(build_id, wanted->build_id) == 0;
	}

	const char *bytes = elf_rawfile(elf, &size);

	return bytes && crc32_z(0, (const Bytef *)bytes, size) == wanted->checksum;
}

PTS_PRINTF(2, 3) static Elf *try_path(const struct wanted *wanted, const char *format, ...)
{
	struct stat status;
	va_list arguments;

	va_start(arguments, format);

	int size = vsnprintf(wanted->found, PATH_MAX, format, arguments);

	va_end(arguments);

	PTS_AUTO(elf) Elf *elf = size < PATH_MAX ? pts_elf_from_path(wanted->found, &status) : NULL;

	return elf && matches(elf, wanted) ? PTS_MOVE(elf) : NULL;
}

/* Tries ROOT/folder/name under the user's roots, then under the system's. */
static Elf *try_roots(const struct wanted *wanted, const char *folder, const char *name)
{
	const char *roots = getenv("PTSAMPLE_DEBUG_PATH");

	while (roots && *roots) {
		int size = (int)strcspn(roots, ":");
		Elf *elf = size ? try_path(wanted, "%.*s/%s/%s", size, roots, folder, name) : NULL;

		if (elf)
			return elf;
		roots += size + (roots[size] == ':');
	}
	return try_path(wanted, SYSTEM_ROOT "/%s/%s", folder, name);
}

Elf *pts_debug_file_by_id(const char *build_id, char found[PATH_MAX])
{
	struct wanted wanted = { .found = found };
	char name[PTS_BUILD_ID_TEXT + sizeof("/.debug")];
	size_t size = strspn(build_id, "0123456789abcdef");

	if (size < 3 || size >= PTS_BUILD_ID_TEXT || build_id[size])
		return NULL;
	memcpy(wanted.build_id, build_id, size);
	snprintf(name, sizeof(name), "%.2s/%s.debug", build_id, build_id + 2);
	return try_roots(&wanted, ".build-id", name);
}

/* Links are relative to where a file really is. */
static bool real_folder(const char *path, char folder[PATH_MAX])
{
	if (!realpath(path, folder))
		return false;
	*strrchr(folder, '/') = '\0';
	return true;
}

Elf *pts_debug_file_by_link(Elf *object, const char *path, char found[PATH_MAX])
{
	struct wanted wanted = { .found = found };
	const char *name = dwelf_elf_gnu_debuglink(object, &wanted.checksum);
	char folder[PATH_MAX];

	if (!name || !real_folder(path, folder))
		return NULL;
	pts_elf_build_id(object, wanted.build_id);

	/* A link that bears the object's own name means a file in another folder. */
	Elf *elf =
		strcmp(name, basename(path)) != 0 ? try_path(&wanted, "%s/%s", folder, name) : NULL;

	if (!elf)
		elf = try_path(&wanted, "%s/.debug/%s", folder, name);
	if (!elf)
		elf = try_roots(&wanted, folder, name);
	return elf ? elf : try_roots(&wanted, ".", name);
}

Elf *pts_debug_file_shared(Dwarf *dwarf, const char *path)
{
	char found[PATH_MAX], folder[PATH_MAX];
	struct wanted wanted = { .found = found };
	const char *name;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id);

	if (size <= 0)
		return NULL;
	pts_build_id_text(id, size, wanted.build_id);

	Elf *elf = pts_debug_file_by_id(wanted.build_id, found);

	if (elf)
		return elf;
	/* A package of debug files may have been unpacked under one of the user's roots. */
	if (strncmp(name, SYSTEM_ROOT "/", sizeof(SYSTEM_ROOT)) == 0)
		return try_roots(&wanted, ".", name + sizeof(SYSTEM_ROOT));
	if (name[0] == '/')
		return try_path(&wanted, "%s", name);
	return real_folder(path, folder) ? try_path(&wanted, "%s/%s", folder, name) : NULL;
}
