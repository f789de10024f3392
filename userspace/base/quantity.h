/* Numbers with units, as people type them: 1.5us, 64 KiB, 10 Gbit/s. See docs/machines.md. */
#ifndef PTS_BASE_QUANTITY_H
#define PTS_BASE_QUANTITY_H

#include "base/error.h"
#include "base/figure.h"

enum pts_quantity {
	PTS_QUANTITY_TIME,	    /* Seconds. */
	PTS_QUANTITY_SIZE,	    /* Bytes. */
	PTS_QUANTITY_BANDWIDTH,	    /* Bytes a second, above 0. */
	PTS_QUANTITY_FLOP_RATE,	    /* Operations a second, above 0. */
	PTS_QUANTITY_TIME_PER_BYTE, /* Seconds a byte. */
	PTS_QUANTITY_COUNT,	    /* A whole number that fits an int, above 0. */
	PTS_QUANTITY_BYTE_RATE,	    /* A bandwidth that is written in bytes. */
};

/* Gives a finite value of 0 or more, or fails quoting the text, with the cause and the cure. */
PTS_MUST_CHECK int pts_quantity_parse(const char *text, enum pts_quantity kind, double *out,
				      struct pts_err *err);
/* To four digits, or all of a size, in units that mean the same in any letter case. */
struct pts_figure pts_quantity_text(double value, enum pts_quantity kind);

#endif
