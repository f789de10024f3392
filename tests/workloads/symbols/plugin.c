/* Built twice, with -Dwork=NAME. */
#include "spin.h"

static DISTINCT void work(void)
{
	compute_for(SPIN_S);
}

void enter(void)
{
	work();
}
