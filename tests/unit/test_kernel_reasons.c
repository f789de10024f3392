#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "merge/kernel_reasons.h"

#define MAX_FRAMES 8

/* names are outermost first. */
static struct pts_kernel_work work_of(bool awaits_io, const char *const *names)
{
	struct pts_function functions[MAX_FRAMES];
	struct pts_path paths[MAX_FRAMES];
	const struct pts_path *innermost = NULL;

	for (size_t i = 0; names[i]; i++) {
		functions[i] = (struct pts_function){ names[i] };
		paths[i] = (struct pts_path){ innermost, &functions[i], i + 1 };
		innermost = &paths[i];
	}
	return pts_kernel_work_of(innermost, awaits_io);
}

#define WORK(awaits_io, ...) work_of(awaits_io, (const char *const[]){ __VA_ARGS__, NULL })

static void expect(struct pts_kernel_work work, const char *reason, const char *function,
		   bool in_fault)
{
	assert_string_equal(pts_reason_name(work.reason), reason);
	assert_string_equal(work.function, function);
	assert_int_equal(work.in_fault, in_fault);
}

static void a_shortage_of_memory_outranks_the_fault_and_the_disk(void **state)
{
	(void)state;
	expect(WORK(true, "asm_exc_page_fault", "try_to_free_mem_cgroup_pages", "folio_wait_bit"),
	       "reclaim", "folio_wait_bit", true);
	expect(WORK(true, "handle_mm_fault", "do_swap_page", "__folio_lock_or_retry",
		    "io_schedule"),
	       "swap", "__folio_lock_or_retry", true);
	expect(WORK(true, "handle_mm_fault", "filemap_fault"), "page fault", "filemap_fault", true);
	expect(WORK(false, "vfs_read", "try_to_free_pages"), "reclaim", "try_to_free_pages", false);
}

static void a_network_file_system_is_a_disk_and_a_local_socket_a_pipe(void **state)
{
	(void)state;
	expect(WORK(false, "nfs_file_write", "tcp_sendmsg"), "disk", "tcp_sendmsg", false);
	expect(WORK(false, "sock_recvmsg", "unix_stream_read_generic"), "pipe",
	       "unix_stream_read_generic", false);
	expect(WORK(false, "sock_recvmsg", "sk_wait_data.isra.0", "schedule_timeout", "__schedule"),
	       "network", "sk_wait_data.isra.0", false);
}

static void without_a_stack_only_the_kernels_mark_tells(void **state)
{
	(void)state;
	expect(pts_kernel_work_of(NULL, true), "disk", "[unknown]", false);
	expect(pts_kernel_work_of(NULL, false), "other", "[unknown]", false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_shortage_of_memory_outranks_the_fault_and_the_disk),
		cmocka_unit_test(a_network_file_system_is_a_disk_and_a_local_socket_a_pipe),
		cmocka_unit_test(without_a_stack_only_the_kernels_mark_tells),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
