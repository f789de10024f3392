/* Memory for the tables that the agent may look at. See shared_tables.h. */
#ifndef PTS_SHIM_CORE_SHOWN_H
#define PTS_SHIM_CORE_SHOWN_H

#include "mpi-shim/core/process.h"

/* Zeroed and never freed. Private once the tables have had their share; NULL without memory. */
void *pts_shown_allocate(size_t size);

static inline struct pts_shared_tables *pts_shown_tables(void)
{
	return &pts_process.header->tables;
}

#endif
