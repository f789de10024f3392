/* Unwinds the test's own stack, whose return addresses the compiler can tell. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <ucontext.h>

#include "base/cleanup.h"
#include "base/table.h"
#include "symbolizer/unwind.h"

/* The sanitizer would move locals off the stack, and object to the reading of it. */
#define FRAME __attribute__((noinline, no_sanitize("address")))
#define CALLER ((uint64_t)__builtin_return_address(0) - 1)
#define COPY_SIZE (64 * 1024)

extern void *__libc_stack_end;

static struct pts_table images; /* By load address. */
static uint64_t copy[(4 << 20) / 8], stack_top, expected;
static struct pts_stack_piece pieces[2];
static struct pts_snapshot snapshot;
static struct pts_unwound unwound;

static bool locate(void *context, uint64_t address, struct pts_code *out)
{
	struct link_map *map;
	struct pts_err err;
	Dl_info info;

	(void)context;
	if (!dladdr1((void *)address, &info, (void **)&map, RTLD_DL_LINKMAP))
		return false;

	struct pts_image **image =
		pts_table_obtain(&images, &map->l_addr, sizeof(map->l_addr), sizeof(*image), NULL);
	const char *path = map->l_name[0] ? map->l_name : "/proc/self/exe";

	if (!*image && pts_image_open_fd(open(path, O_RDONLY), image, &err))
		return false;
	*out = (struct pts_code){ *image, address - map->l_addr };
	return true;
}

/* Copies all of the stack, and offers the unwinder as much as the agent would. */
FRAME static void capture(void)
{
	static const int numbers[PTS_REG_COUNT] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI,
						    REG_RDI, REG_RBP, REG_RSP, REG_R8,	REG_R9,
						    REG_R10, REG_R11, REG_R12, REG_R13, REG_R14,
						    REG_R15, REG_RIP };
	static ucontext_t context;

	getcontext(&context);
	snapshot = (struct pts_snapshot){ .pieces = pieces, .piece_count = 1, .locate = locate };
	for (size_t i = 0; i < PTS_REG_COUNT; i++)
		snapshot.registers.value[i] = context.uc_mcontext.gregs[numbers[i]];

	uint64_t sp = snapshot.registers.value[PTS_REG_SP];

	for (size_t i = 0; i < (stack_top - sp) / 8; i++)
		copy[i] = ((volatile uint64_t *)sp)[i];
	pieces[0] = (struct pts_stack_piece){ sp, MIN(stack_top - sp, COPY_SIZE), (uint8_t *)copy };
	pts_unwind(&snapshot, &unwound);
}

static void assert_whole_with_expected_at(size_t index, bool guessed)
{
	assert_true(unwound.whole);
	assert_true(unwound.count > index);
	assert_int_equal(unwound.frames[index].pc, expected);
	assert_int_equal(unwound.frames[index].guessed, guessed);
}

FRAME static void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		capture();
	expected = CALLER;
}

static void every_frame_of_a_recursion_is_found(void **state)
{
	(void)state;
	recurse(200);
	assert_whole_with_expected_at(202, false);
	recurse(PTS_MAX_FRAMES);
	assert_false(unwound.whole);
	assert_int_equal(unwound.count, PTS_MAX_FRAMES);
}

/* gcc describes this frame by expressions. */
FRAME static void realigned(int size)
{
	volatile char aligned[64] __attribute__((aligned(64))), varying[size];

	aligned[0] = varying[0] = 0;
	capture();
	expected = CALLER + aligned[0] + varying[0];
}

static void a_realigned_frame_is_crossed(void **state)
{
	volatile int size = 100;

	(void)state;
	realigned(size);
	assert_whole_with_expected_at(2, false);
}

FRAME static void on_trap(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)info;
	expected = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
	capture(); /* NOLINT(bugprone-signal-handler): the signal is synchronous. */
}

static void an_interrupted_frame_keeps_its_pc(void **state)
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };

	(void)state;
	sigaction(SIGTRAP, &action, NULL);
	__asm__ volatile("int3" ::: "memory");
	assert_whole_with_expected_at(3, false);
}

FRAME static void *start_routine(void *argument)
{
	expected = CALLER;
	capture();
	return argument;
}

static void threads_and_contexts_have_a_start(void **state)
{
	static char stack[1 << 20] __attribute__((aligned(4096)));
	ucontext_t back, context;
	pthread_attr_t attributes;
	pthread_t thread;

	(void)state;
	stack_top = (uint64_t)stack + sizeof(stack);
	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	context.uc_link = &back;
	makecontext(&context, (void (*)(void))start_routine, 0);
	swapcontext(&back, &context);
	expected++; /* Nothing called the trampoline's first instruction. */
	assert_whole_with_expected_at(2, false);
	assert_int_equal(unwound.count, 3);

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, sizeof(stack));
	assert_int_equal(pthread_create(&thread, &attributes, start_routine, NULL), 0);
	pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
	assert_whole_with_expected_at(2, false);
}

/* Like a BLAS kernel: no unwind information, a large frame, and rbp used for data. */
void bare(void (*callee)(void), uint64_t filler);
__asm__(".text\n"
	"bare:	push %rbp\n"
	"	sub $30000, %rsp\n"
	"	mov %rdi, %rdx\n"
	"	mov %rsp, %rdi\n"
	"	mov %rsi, %rax\n"
	"	mov $3750, %ecx\n"
	"	rep stosq\n"
	"	mov $1, %ebp\n"
	"	call *%rdx\n"
	"	add $30000, %rsp\n"
	"	pop %rbp\n"
	"	ret\n");

FRAME static uint64_t own_return_address(void)
{
	return CALLER + 1;
}

/* The array makes this frame's rule need rbp. */
FRAME static void call_bare(int size)
{
	volatile char varying[size];

	varying[0] = 0;
	bare(capture, own_return_address());
	expected = CALLER + varying[0];
}

static void bare_code_is_crossed_despite_stale_return_addresses(void **state)
{
	volatile int size = 100;

	(void)state;
	call_bare(size);
	assert_whole_with_expected_at(3, false);
	assert_true(unwound.frames[2].guessed);
}

/* Like dgemm's kernel: rbx keeps the old stack pointer, and r12 points into a buffer. */
void bare_with_buffer(void (*callee)(void));
__asm__(".text\n"
	"bare_with_buffer:\n"
	"	push %rbx\n"
	"	push %r12\n"
	"	mov %rsp, %rbx\n"
	"	sub $28672, %rsp\n"
	"	and $-4096, %rsp\n"
	"	lea 64(%rsp), %r12\n"
	"	call *%rdi\n"
	"	mov %rbx, %rsp\n"
	"	pop %r12\n"
	"	pop %rbx\n"
	"	ret\n");

FRAME static void leave_frames_behind(void (*callee)(void))
{
	volatile char array[2048];

	array[0] = 0;
	callee();
	expected = CALLER + array[0];
}

static void frames_left_in_a_buffer_are_not_taken_for_callers(void **state)
{
	void (*const volatile steps[])(void (*)(void)) = { leave_frames_behind, bare_with_buffer };

	(void)state;
	/* From one call site, so that the old frames lead to a live return address. */
	for (volatile int i = 0; i < 2; i++)
		steps[i](capture);
	assert_whole_with_expected_at(2, true);
}

FRAME static void large(bool through_bare)
{
	volatile char array[2 << 20];

	array[0] = 0;
	if (through_bare)
		bare(capture, 0);
	else
		capture();
	expected = CALLER + array[0];
}

static void a_missing_window_is_asked_for_and_not_guessed(void **state)
{
	(void)state;
	for (int through_bare = 0; through_bare < 2; through_bare++) {
		large(through_bare);
		assert_false(unwound.whole);
		assert_int_equal(unwound.count, 2);

		uint64_t offset = unwound.missing - pieces[0].address;

		assert_in_range(offset, 2 << 20, (2 << 20) + COPY_SIZE);
		offset -= 64;
		pieces[1] = (struct pts_stack_piece){ pieces[0].address + offset,
						      stack_top - pieces[0].address - offset,
						      (uint8_t *)copy + offset };
		snapshot.piece_count = 2;
		pts_unwind(&snapshot, &unwound);
		assert_whole_with_expected_at(2 + through_bare, false);
	}
}

static void a_stack_of_garbage_is_cut(void **state)
{
	unsigned int seed = 1;

	(void)state;
	capture();
	pieces[0].size = 4096;
	for (int round = 0; round < 200; round++) {
		for (size_t i = 0; i < pieces[0].size / 8; i++)
			copy[i] = rand_r(&seed) % 2 ? (uint64_t)qsort + rand_r(&seed) % 4096
						    : pieces[0].address + rand_r(&seed) % 8192;
		snapshot.registers.value[PTS_REG_PC] = (round % 2 ? (uint64_t)bare : copy[0]);
		pts_unwind(&snapshot, &unwound);
		assert_false(unwound.whole);
		assert_in_range(unwound.count, 1, PTS_MAX_FRAMES);
	}
}

static bool locate_in(void *image, uint64_t address, struct pts_code *out)
{
	*out = (struct pts_code){ image, address };
	return true;
}

static void a_truncated_image_gives_an_error_or_a_cut_stack(void **state)
{
	size_t size = 0;
	const void *vdso = pts_image_own_vdso(&size);

	(void)state;
	if (!vdso)
		skip();
	for (size_t kept = 0; kept <= size; kept += 32) {
		struct pts_image *image;
		struct pts_err err;

		if (pts_image_open_memory(vdso, kept, &image, &err))
			continue;
		snapshot = (struct pts_snapshot){ .locate = locate_in, .context = image };
		for (uint64_t pc = 0; pc < size; pc += 97) {
			snapshot.registers.value[PTS_REG_PC] = pc;
			pts_unwind(&snapshot, &unwound);
			assert_false(unwound.whole);
		}
		pts_image_free(image);
	}
}

static int on_main_stack(void **state)
{
	(void)state;
	stack_top = (uint64_t)__libc_stack_end;
	return 0;
}

/* Puts the sample just after the system call of libc's own clone(), called from where it was. */
static void both_threads_are_whole_as_they_leave_clone(void **state)
{
	const char *code = dlsym(dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD), "clone");
	uint64_t *registers = snapshot.registers.value;

	(void)state;
	capture();

	size_t callers = unwound.count;

	expected = registers[PTS_REG_PC] - 1;
	memmove(copy + 1, copy, pieces[0].size);
	copy[0] = registers[PTS_REG_PC];
	pieces[0].size += 8;
	pieces[0].address = registers[PTS_REG_SP] -= 8;
	registers[PTS_REG_PC] = (uint64_t)memmem(code, 256, "\x0f\x05\x48\x85", 4) + 2;
	registers[PTS_REG_RESULT] = 4711;
	pts_unwind(&snapshot, &unwound);
	assert_whole_with_expected_at(1, false);
	assert_int_equal(unwound.count, callers + 1);

	registers[PTS_REG_RESULT] = 0;
	pts_unwind(&snapshot, &unwound);
	assert_true(unwound.whole);
	assert_int_equal(unwound.count, 1);
}

#define TEST(test) cmocka_unit_test_setup(test, on_main_stack)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_frame_of_a_recursion_is_found),
		TEST(a_realigned_frame_is_crossed),
		TEST(an_interrupted_frame_keeps_its_pc),
		TEST(threads_and_contexts_have_a_start),
		TEST(both_threads_are_whole_as_they_leave_clone),
		TEST(bare_code_is_crossed_despite_stale_return_addresses),
		TEST(frames_left_in_a_buffer_are_not_taken_for_callers),
		TEST(a_missing_window_is_asked_for_and_not_guessed),
		TEST(a_stack_of_garbage_is_cut),
		TEST(a_truncated_image_gives_an_error_or_a_cut_stack),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	PTS_TABLE_EACH(void, image, &images)
		pts_image_free(*(struct pts_image **)image);
	pts_table_clear(&images);
	return failed;
}
