/* Decodes this program's own code. Each label below is a sampled address. */
#include <fcntl.h>
#include <link.h>

#include "profile_checks.h"
#include "symbolizer/retired.h"

/* clang-format off */
#define AT(name) ".globl at_" #name "\nat_" #name ":\n"
__asm__(".pushsection .text\n.cfi_startproc\n"
	"movabs $0x078b48078b480000, %rax\n" AT(constant) /* It ends like a load. */
	"mov -8(%rsi,%rcx,4), %eax\n" AT(load)
	"mov %rax, 16(%r13)\n" AT(store)
	"lea 8(%rdi), %rax\n" AT(lea)
	"nopw 0(%rax,%rax)\n" AT(nop)
	"addsd %xmm1, %xmm0\n" AT(addsd)
	"vfmadd231sd %xmm2, %xmm1, %xmm0\n" AT(scalar_fma)
	"vsqrtsd %xmm2, %xmm1, %xmm0\n" AT(scalar_root)
	"ucomisd %xmm1, %xmm0\n" AT(compare)
	"movapd %xmm1, %xmm0\n" AT(copy)
	"addpd %xmm1, %xmm0\n" AT(addpd)
	"vfmadd231pd %zmm2, %zmm1, %zmm0\n" AT(vector_fma)
	"mov 8(%rsp), %rax\n" AT(spill)
	"mov 8(%rip), %rax\n" AT(global)
	"vgatherdpd %ymm2, (%rdi,%xmm1,8), %ymm0\n" AT(gather)
	"mov (%rdx,%rax,4), %eax\n" AT(lookup)
	"mov 8(%rax), %rax\n" AT(dereference)
	"xor %eax, %eax\n" AT(fill) "rep stosb\n"
	"mov (%rdi), %rbx\n"
	"1:\n" AT(loop_head) "add 8(%rbx), %rax\n" AT(payload)
	"mov (%rbx), %rbx\n" AT(next) "test %rbx, %rbx\njne 1b\n"
	"2: mov (%rdx,%rax,4), %eax\n" AT(next_index) "dec %rcx\njne 2b\n"
	"3: movzbl (%rsi), %eax\nmov (%rdx,%rax,4), %eax\n" AT(table) "inc %rsi\njne 3b\n"
	".fill 3000, 1, 0x90\nmov (%rdi), %eax\n" AT(distant) "ret\n"
	".cfi_endproc\n"
	".fill 2000, 1, 0x90\n" AT(bare) "mov (%rdi), %eax\n" AT(bare_load) "ret\n"
	".popsection");
/* clang-format on */

/* Register n holds n + 1 pages, above 4 GiB for rax. */
#define RAX (UINT64_C(0x100001000))
#define RDX 0x2000
#define RCX 0x3000
#define RBX 0x4000
#define RSI 0x5000
#define RDI 0x6000
#define R13 0xe000

static int note_bias(struct dl_phdr_info *info, size_t size, void *bias)
{
	(void)size;
	*(uintptr_t *)bias = info->dlpi_addr;
	return 1;
}

static struct pts_retired before(struct pts_image *image, const char *label, uint64_t rax)
{
	struct pts_registers registers = { { rax } };
	uintptr_t bias = 0;

	for (uint64_t i = 1; i < PTS_REG_COUNT; i++)
		registers.value[i] = (i + 1) * 0x1000;
	dl_iterate_phdr(note_bias, &bias);
	return pts_retired_before(image, (uintptr_t)label - bias, &registers);
}

#define EXPECT_WITH(rax, label, expected_kind, expected_address)                                   \
	do {                                                                                       \
		extern const char at_##label[];                                                    \
		assert_int_equal(before(*state, at_##label, rax).kind,                             \
				 PTS_RETIRED_##expected_kind);                                     \
		assert_int_equal(before(*state, at_##label, rax).address, expected_address);       \
	} while (0)
#define EXPECT(...) EXPECT_WITH(RAX, __VA_ARGS__)

static void instructions_are_scalar_or_vector(void **state)
{
	EXPECT(constant, SCALAR, 0);
	EXPECT(lea, SCALAR, 0);
	EXPECT(nop, SCALAR, 0);
	EXPECT(addsd, SCALAR, 0);
	EXPECT(scalar_fma, SCALAR, 0);
	EXPECT(scalar_root, SCALAR, 0);
	EXPECT(compare, SCALAR, 0);
	EXPECT(copy, SCALAR, 0);
	EXPECT(addpd, VECTOR, 0);
	EXPECT(vector_fma, VECTOR, 0);
}

static void addresses_come_from_the_registers(void **state)
{
	EXPECT(distant, ACCESS, RDI);
	EXPECT(load, ACCESS, RSI + 4 * RCX - 8);
	EXPECT(store, ACCESS, R13 + 16);
	EXPECT(fill, ACCESS, RDI);
	EXPECT(spill, FIXED_ACCESS, 0);
	EXPECT(global, FIXED_ACCESS, 0);
	EXPECT(gather, ACCESS, 0);
}

static void an_overwritten_register_counts_only_in_a_chase(void **state)
{
	EXPECT(next, CHASE, RBX);
	EXPECT(payload, CHASE, RBX + 8);
	EXPECT(next_index, CHASE, RDX + 4 * RAX);
	EXPECT(dereference, CHASE, RAX + 8);
	EXPECT_WITH(42, dereference, ACCESS, 0);
	EXPECT(lookup, ACCESS, 0);
	EXPECT(table, ACCESS, 0);
}

static void a_loops_head_follows_its_jump(void **state)
{
	EXPECT(loop_head, SCALAR, 0);
}

static void bare_code_is_decoded_from_an_earlier_sample(void **state)
{
	EXPECT(bare, UNKNOWN, 0);
	EXPECT(bare_load, ACCESS, RDI);
}

static int open_self(void **state)
{
	struct pts_err err;

	return pts_image_open_fd(open("/proc/self/exe", O_RDONLY | O_CLOEXEC),
				 (struct pts_image **)state, &err);
}

static int close_self(void **state)
{
	pts_image_free(*state);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_are_scalar_or_vector),
		cmocka_unit_test(addresses_come_from_the_registers),
		cmocka_unit_test(an_overwritten_register_counts_only_in_a_chase),
		cmocka_unit_test(a_loops_head_follows_its_jump),
		cmocka_unit_test(bare_code_is_decoded_from_an_earlier_sample),
	};

	return cmocka_run_group_tests(tests, open_self, close_self);
}
