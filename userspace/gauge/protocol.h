/*
 * From the gauge to ptsample calibrate, through the launcher's standard output: the one way back
 * that needs no shared folder. A launcher may put words of its own before each line.
 */
#ifndef PTS_GAUGE_PROTOCOL_H
#define PTS_GAUGE_PROTOCOL_H

/* A cause and its cure follow. */
#define PTS_GAUGE_FAULT "ptsample-gauge-fault:"

/*
 * "LEFT LENGTH:TEXT" follows: a line of the machine file, after which so many are left. Each is
 * sent several times, since a launcher also puts its words wherever one of its reads has ended.
 */
#define PTS_GAUGE_LINE "ptsample-gauge-line:"
#define PTS_GAUGE_COPIES 3

#endif
