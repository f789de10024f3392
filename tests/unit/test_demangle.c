#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/cleanup.h"
#include "symbolizer/demangle.h"

static void check(const char *const (*pairs)[2], size_t count, bool fortran)
{
	for (size_t i = 0; i < count; i++) {
		PTS_AUTO(memory) char *name = pts_demangle(pairs[i][0], fortran);

		assert_string_equal(name, pairs[i][1]);
	}
}

static void cxx_names_are_qualified_and_have_no_parameters(void **state)
{
	static const char *const pairs[][2] = {
		{ "_ZN9LAMMPS_NS9PairLJCut7computeEii", "LAMMPS_NS::PairLJCut::compute" },
		{ "_Z5solveIdET_S0_", "solve<double>" },
		{ "_ZNK4GridclEi", "Grid::operator()" },
		{ "_ZN12_GLOBAL__N_14stepEv", "(anonymous namespace)::step" },
		{ "_ZZNK4Grid3runEiENKUldE0_clEd", "Grid::run::{lambda#2}::operator()" },
		{ "_Z4nameB5cxx11v", "name" },
		{ "_ZThn8_N4Grid3runEi", "non-virtual thunk to Grid::run" },
		{ "_Znot_mangled", "_Znot_mangled" },
	};

	(void)state;
	check(pairs, PTS_COUNT(pairs), false);
}

static void clones_fold_and_openmp_bodies_do_not(void **state)
{
	static const char *const pairs[][2] = {
		{ "step.constprop.0.isra.0", "step" },
		{ "_ZN4Grid3runEi.part.3.cold", "Grid::run" },
		{ "_ZN4Grid3runEi._omp_fn.1.cold", "Grid::run._omp_fn.1" },
		{ ".omp_outlined..2", ".omp_outlined..2" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "solve_", "solve_" },
		{ "heat_mp_step_", "heat_mp_step_" },
	};

	(void)state;
	check(pairs, PTS_COUNT(pairs), false);
}

static void fortran_names_lose_their_decoration(void **state)
{
	static const char *const pairs[][2] = {
		{ "__heat_MOD_step", "heat::step" },
		{ "heat_mp_step_", "heat::step" },
		{ "solve_", "solve" },
		{ "solve_._omp_fn.0", "solve._omp_fn.0" },
		{ "MAIN__", "MAIN__" },
		{ "_", "_" },
	};

	(void)state;
	check(pairs, PTS_COUNT(pairs), true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cxx_names_are_qualified_and_have_no_parameters),
		cmocka_unit_test(clones_fold_and_openmp_bodies_do_not),
		cmocka_unit_test(fortran_names_lose_their_decoration),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
