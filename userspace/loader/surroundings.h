/* What the programs must know of the place where the caller runs. */
#ifndef PTS_LOADER_SURROUNDINGS_H
#define PTS_LOADER_SURROUNDINGS_H

#include "bpf/records.h"

/* Needs pid_namespace and unrestricted. Fills net_namespace, sees_all_names and jiffy_ns. */
void pts_surroundings_describe(struct pts_bpf_settings *settings);

#endif
