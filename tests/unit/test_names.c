/* Compiles the programs of tests/workloads/symbols, and names the calls that they report. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/wait.h>

#include "symbolizer/elf_file.h"
#include "symbolizer/names.h"

#define NOT_FOUND 127
#define C_WITH_LINES "inner:6 middle:11 plain_:16\nplain_:17\nhidden:22\nhidden:23\n"

static char folder[] = "/tmp/ptsample-names-XXXXXX", program[PATH_MAX];
static char build_id[PTS_BUILD_ID_TEXT];
static struct pts_object_identity identity = { .path = program, .build_id = build_id };

/* Runs in the folder, with $sources set. Skips the test if a tool is not installed. */
PTS_PRINTF(1, 2) static void shell(const char *format, ...)
{
	char words[1024], command[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(words, sizeof(words), format, arguments);
	va_end(arguments);
	snprintf(command, sizeof(command), "sources=$PWD/tests/workloads/symbols; cd %s && %s",
		 folder, words);

	int status = system(command);

	if (WEXITSTATUS(status) == NOT_FOUND)
		skip();
	assert_int_equal(status, 0);
}

static void note_identity(void)
{
	struct stat status;
	PTS_AUTO(elf) Elf *elf = pts_elf_from_path(program, &status);

	assert_non_null(elf);
	pts_elf_build_id(elf, build_id);
	identity.size = status.st_size;
	identity.mtime_ns = status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec;
}

static void build(const char *compiler, const char *source)
{
	shell("rm -rf ./* && gcc -c \"$sources/probe.c\" && %s -O2 -no-pie "
	      "-fno-optimize-sibling-calls \"$sources/%s\" probe.o -o prog && ./prog >calls",
	      compiler, source);
	note_identity();
}

static struct pts_names *open_names(void)
{
	struct pts_names *names = NULL;
	struct pts_err err;

	assert_int_equal(pts_names_open(&identity, &names, &err), 0);
	return names;
}

static FILE *open_in_folder(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return fopen(path, "re");
}

/* For each address in the file "calls", a line of "function:line", innermost first. */
static const char *calls(void)
{
	static char text[4096];
	PTS_AUTO(file) FILE *in = open_in_folder("calls");
	FILE *out = fmemopen(text, sizeof(text), "w");
	struct pts_names *names = open_names();
	struct pts_place places[PTS_MAX_INLINE_DEPTH];
	char line[64];

	while (fgets(line, sizeof(line), in)) {
		int count = pts_names_lookup(names, strtoull(line, NULL, 16), places);

		assert_true(count > 0);
		for (int i = 0; i < count; i++) {
			fputs(places[i].function, out);
			if (places[i].line)
				fprintf(out, ":%d", places[i].line);
			fputc(i + 1 < count ? ' ' : '\n', out);
		}
	}
	pts_names_free(names);
	fclose(out);
	return text;
}

static void c_has_inlined_calls_and_lines(void **state)
{
	build(*state, "names.c");
	assert_string_equal(calls(), C_WITH_LINES);
}

static void cxx_has_qualified_names(void **state)
{
	build(*state, "names.cc");
	assert_string_equal(calls(), "physics::Grid::sweep:8 "
				     "physics::(anonymous namespace)::helper:16 "
				     "physics::solve<int>:22\n"
				     "main::{lambda#1}::operator():31\n"
				     "main::{lambda#2}::operator():35 main:39\n");
}

static void fortran_names_are_the_same_inlined_or_not(void **state)
{
	(void)state;
	build("gfortran -g -fno-inline", "names.f90");
	assert_string_equal(calls(), "fluid::advect:8\nsolve:14\nsolve:14\nweather:21\n");
	build("gfortran -g", "names.f90");
	assert_non_null(strstr(calls(), "fluid::advect:8 weather:19"));
	assert_non_null(strstr(calls(), "\nsolve:14 weather:20"));
	build("gfortran -fno-inline", "names.f90");
	assert_string_equal(calls(), "fluid::advect\nsolve\nsolve\nMAIN__\n");
}

static void a_debug_link_is_followed_if_it_matches(void **state)
{
	build(*state, "names.c");
	shell("objcopy --only-keep-debug --compress-debug-sections prog prog.debug && strip prog &&"
	      "objcopy --add-gnu-debuglink=prog.debug prog");
	note_identity();
	assert_string_equal(calls(), C_WITH_LINES);
	shell("gcc -g -no-pie \"$sources/names.c\" probe.o -o prog.debug");
	assert_null(strstr(calls(), "hidden"));
}

static void what_dwz_moved_is_found(void **state)
{
	(void)state;
	build("g++ -g -include vector", "names.cc");
	shell("cp prog twin && dwz -m shared prog twin");
	assert_non_null(strstr(calls(), "physics::Grid::sweep:8 physics::(anonymous namespace)"));
}

static void only_a_debug_file_stands_in_for_a_changed_object(void **state)
{
	struct pts_names *names;
	struct pts_err err;

	(void)state;
	build("gcc -g -Wl,--build-id=0xabcdef01", "names.c");
	shell("objcopy --only-keep-debug prog kept && cp /bin/sh prog");
	assert_int_equal(pts_names_open(&identity, &names, &err), -ESTALE);
	shell("rm prog");
	assert_int_equal(pts_names_open(&identity, &names, &err), -ENOENT);
	shell("mkdir -p .build-id/ab && mv kept .build-id/ab/cdef01.debug");
	assert_string_equal(calls(), C_WITH_LINES);
}

static void a_stripped_function_is_named_by_its_start(void **state)
{
	char start[32] = "", expected[128];

	(void)state;
	build("gcc -rdynamic", "names.c");
	shell("nm prog | sed -n 's/^0*\\(.*\\) t hidden/\\1/p' >start && strip prog");

	PTS_AUTO(file) FILE *in = open_in_folder("start");

	assert_int_equal(fscanf(in, "%31s", start), 1);
	snprintf(expected, sizeof(expected), "plain_\nplain_\nprog+0x%s\nprog+0x%s\n", start,
		 start);
	assert_string_equal(calls(), expected);
}

static void a_stub_is_named_after_its_target(void **state)
{
	build(*state, "names.c");
	shell("objdump -d prog | sed -n 's/ <printf@plt>:$//p' >calls");
	assert_string_equal(calls(), "printf@plt\n");
}

static void a_truncated_file_gives_an_error_or_a_place(void **state)
{
	static char bytes[1 << 16];
	struct pts_object_identity part = { .path = "part", .build_id = "", .image = bytes };
	struct pts_place places[PTS_MAX_INLINE_DEPTH];

	(void)state;
	build("gcc -g", "names.c");

	PTS_AUTO(file) FILE *in = open_in_folder("prog");
	size_t size = fread(bytes, 1, sizeof(bytes), in);

	for (part.image_size = 1; part.image_size < size; part.image_size += 61) {
		struct pts_names *names;
		struct pts_err err;
		int rc = pts_names_open(&part, &names, &err);

		assert_true(rc == 0 || rc == -ENOEXEC);
		if (rc)
			continue;
		assert_true(pts_names_lookup(names, 0x401100, places) > 0);
		pts_names_free(names);
	}
}

#define WITH(test, compiler)                                                                       \
	{                                                                                          \
#test ": " compiler, test, NULL, NULL, compiler                                    \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH(c_has_inlined_calls_and_lines, "gcc -gdwarf-4"),
		WITH(c_has_inlined_calls_and_lines, "gcc -gdwarf-5 -gz"),
		WITH(c_has_inlined_calls_and_lines, "gcc -g -flto"),
		WITH(c_has_inlined_calls_and_lines, "gcc -g -gsplit-dwarf"),
		WITH(c_has_inlined_calls_and_lines, "clang -gdwarf-4"),
		WITH(c_has_inlined_calls_and_lines, "clang -gdwarf-5"),
		WITH(cxx_has_qualified_names, "g++ -g"),
		WITH(cxx_has_qualified_names, "g++ -g -flto"),
		cmocka_unit_test(fortran_names_are_the_same_inlined_or_not),
		WITH(a_debug_link_is_followed_if_it_matches, "gcc -g -Wl,--build-id"),
		WITH(a_debug_link_is_followed_if_it_matches, "gcc -g -Wl,--build-id=none"),
		cmocka_unit_test(what_dwz_moved_is_found),
		cmocka_unit_test(only_a_debug_file_stands_in_for_a_changed_object),
		cmocka_unit_test(a_stripped_function_is_named_by_its_start),
		WITH(a_stub_is_named_after_its_target, "gcc"),
		WITH(a_stub_is_named_after_its_target, "gcc -Wl,-z,ibtplt"),
		cmocka_unit_test(a_truncated_file_gives_an_error_or_a_place),
	};

	if (!mkdtemp(folder))
		return 1;
	snprintf(program, sizeof(program), "%s/prog", folder);
	setenv("PTSAMPLE_DEBUG_PATH", folder, 1);

	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	shell("rm -r %s", folder);
	return failed;
}
