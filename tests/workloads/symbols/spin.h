#ifndef SPIN_H
#define SPIN_H

#include "../own_clock.h"

/* About 60 samples at the default rate. */
#define SPIN_S 0.3

#endif
