#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "agent/mpi_code.h"
#include "base/cleanup.h"
#include "launch/targets.h"

static void every_binding_gets_the_c_name(void **state)
{
	static const char *const cases[][2] = {
		{ "PMPI_Comm_rank", "MPI_Comm_rank" },
		{ "MPI_ALLREDUCE", "MPI_Allreduce" },
		{ "mpi_send__", "MPI_Send" },
		{ "MPI_Send_c", "MPI_Send_c" },
		{ "MPI_Allreduce_f", "MPI_Allreduce" },
		{ "pmpi_wait_f08_", "MPI_Wait" },
		{ "pmpir_bcast_f08ts_", "MPI_Bcast" },
		{ "mpi_bcast_f08ts_large_", "MPI_Bcast_c" },
		{ "mpi_win_allocate_cptr_", "MPI_Win_allocate" },
	};
	struct pts_mpi_name name;

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(cases); i++) {
		assert_true(pts_mpi_name_of(cases[i][0], &name));
		assert_string_equal(name.text, cases[i][1]);
	}
}

static void what_the_shim_leaves_alone_is_not_mpi(void **state)
{
	static const char *const others[] = {
		"MPI_Wtime",	  "mpi_wtick_",
		"MPI_T_finalize", "PMPI_Comm_f2c",
		"MPIR_Wait",	  "ompi_send",
		"MPI_",		  "mpi_a_name_that_is_far_longer_than_any_in_the_standard_",
	};
	struct pts_mpi_name name;

	(void)state;
	for (size_t i = 0; i < PTS_COUNT(others); i++)
		assert_false(pts_mpi_name_of(others[i], &name));
}

static void a_kernel_thread_is_refused(void **state)
{
	struct pts_err err;

	(void)state;
	assert_int_equal(pts_targets_check_stat(2, "2 (kthreadd) S 0 0 0 0 -1 2129984 0", &err),
			 -EINVAL);
	assert_non_null(strstr(err.text, "2 is a thread of the kernel"));
}

static void a_name_cannot_pass_for_a_state(void **state)
{
	struct pts_err err;

	(void)state;
	assert_int_equal(pts_targets_check_stat(9, "9 (a) Z (b) R 1 9 9 0 -1 4194304 0", &err), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_binding_gets_the_c_name),
		cmocka_unit_test(what_the_shim_leaves_alone_is_not_mpi),
		cmocka_unit_test(a_kernel_thread_is_refused),
		cmocka_unit_test(a_name_cannot_pass_for_a_state),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
