/* Has a function of its own with the name of one that glibc picks for the processor. */
static volatile int sink;

static void namesake(void) __asm__("strlen");

__attribute__((noinline)) static void namesake(void)
{
	sink = 1;
}

int main(void)
{
	namesake();
	return 0;
}
