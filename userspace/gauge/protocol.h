/*
 * From the gauge to ptsample calibrate, through the launcher's standard output: the one way back
 * that needs no shared folder. A launcher may put words of its own before each line.
 */
#ifndef PTS_GAUGE_PROTOCOL_H
#define PTS_GAUGE_PROTOCOL_H

#define PTS_GAUGE_LINE "ptsample-gauge-line:"	/* A line of the machine file follows. */
#define PTS_GAUGE_FAULT "ptsample-gauge-fault:" /* A cause and its cure follow. */
#define PTS_GAUGE_DONE "ptsample-gauge-done:"

#endif
