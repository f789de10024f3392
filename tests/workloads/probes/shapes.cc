// Functions of every shape that a probe must count, each called a known number of times.
#include <csetjmp>
#include <cstdio>
#include <ctime>
#include <stdexcept>
#include <thread>
#include <vector>

#define APART __attribute__((noipa))

extern "C" {
int count_down(int), starts_with_avx(), leaves_if_odd(int), holds_data();
APART int odd_target(int value)
{
	return value;
}
}

// A compiler may or may not give these shapes.
#define FUNCTION(name, code)                                                                       \
	".globl " name "; .type " name ", @function\n" name ": .cfi_startproc\n" code              \
	"\n.cfi_endproc; .size " name ", . - " name "\n"
asm(".pushsection .text\n"							    //
    FUNCTION("count_down", "1: dec %edi; jnz 1b; mov $7, %eax; ret")		    //
    FUNCTION("starts_with_avx", "vmovd %xmm0, %eax; mov $7, %eax; ret")		    //
    FUNCTION("leaves_if_odd", "test $1, %edi; jnz odd_target; xor %eax, %eax; ret") //
    FUNCTION("holds_data",
	     "jmp 1f; .byte 0x48, 0xb8; 1: mov $0xc3c3c3, %eax; ret; nop; nop; ret") //
    ".popsection");

namespace shapes
{
volatile int sink;
static jmp_buf way_out;

APART int overloaded(int value)
{
	return value + 1;
}

APART int overloaded(double value)
{
	return (int)value + 2;
}

APART void recursive(int depth)
{
	if (depth > 1)
		recursive(depth - 1);
	sink = depth;
}

APART int tail_callee(int value)
{
	return value * 3;
}

APART int tail_caller(int value)
{
	return tail_callee(value + 1);
}

APART void throws_if_odd(int value)
{
	if (value % 2)
		throw std::runtime_error("odd");
}

APART int catches(int value)
{
	try {
		throws_if_odd(value);
		return 0;
	} catch (const std::runtime_error &) {
		return 1;
	}
}

APART void jumps_if_odd(int value)
{
	if (value % 2)
		longjmp(way_out, 1);
}

APART int lands(int value)
{
	if (setjmp(way_out))
		return 1;
	jumps_if_odd(value);
	return 0;
}

APART void in_threads()
{
	sink = 1;
}

APART void never_called()
{
	sink = 2;
}

static double now()
{
	timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// Returns how long it has taken, at least.
APART double lasts(double seconds)
{
	double start = now(), end;

	do
		end = now();
	while (end - start < seconds);
	return end - start;
}

APART void nests(int depth)
{
	for (double start = now(); now() < start + 0.001;)
		sink = 0;
	if (depth > 1)
		nests(depth - 1);
	sink = depth;
}

static void run_threads()
{
	std::vector<std::thread> threads(4);

	for (auto &thread : threads)
		thread = std::thread([] {
			for (int i = 0; i < 250; i++)
				in_threads();
		});
	for (auto &thread : threads)
		thread.join();
}
} // namespace shapes

int main()
{
	using namespace shapes;
	long sum = 0;
	double inside = 0;

	for (int i = 0; i < 100; i++) {
		sum += overloaded(i) + overloaded(0.5 * i) + tail_caller(i) + catches(i) + lands(i);
		sum += count_down(5) + leaves_if_odd(i) + holds_data();
		sum += __builtin_cpu_supports("avx") ? starts_with_avx() : 7;
	}
	recursive(200);
	nests(3);
	run_threads();

	double start = now();

	for (int i = 0; i < 20; i++)
		inside += lasts(0.005);
	printf("sum %ld\ninside %.9f\noutside %.9f\n", sum, inside, now() - start);
}
