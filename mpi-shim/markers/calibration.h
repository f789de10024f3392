#ifndef PTS_SHIM_MARKERS_CALIBRATION_H
#define PTS_SHIM_MARKERS_CALIBRATION_H

#include <stdint.h>

/* Measures the costs for the header, in some 30 us. name is any that is known. Needs the lock. */
void pts_markers_calibrate(uint32_t name);

#endif
