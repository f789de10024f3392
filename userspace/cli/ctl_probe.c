/* ctl probe and unprobe. Only the nodes know the job's functions. */
#include "cli/ctl.h"

/* A node may have to read the symbols of every library. */
#define PROBE_PATIENCE_S 30

const struct pts_ctl_action pts_ctl_probe = { "probe", "FUNCTION",
					      "Count and time its calls from now on",
					      PROBE_PATIENCE_S };
const struct pts_ctl_action pts_ctl_unprobe = { "unprobe", "FUNCTION", "Stop that" };
