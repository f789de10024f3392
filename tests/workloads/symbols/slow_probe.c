/* Makes the programs named "names" long enough to sample. */
#include "spin.h"

DISTINCT void probe(void)
{
	compute_for(SPIN_S / 3);
}
