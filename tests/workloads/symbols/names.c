/* tests/unit/test_names.c knows the line numbers of the files named "names". */
void probe(void);

static inline __attribute__((always_inline)) void inner(void)
{
	probe();
}

static inline __attribute__((always_inline)) void middle(void)
{
	inner();
}

__attribute__((noinline)) void plain_(void)
{
	middle();
	probe();
}

static __attribute__((noinline)) void hidden(void)
{
	probe();
	probe();
	__asm__ volatile("nop"); /* Or gcc would merge this function with plain_(). */
}

int main(void)
{
	plain_();
	hidden();
	return 0;
}
