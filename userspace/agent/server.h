/* Admits the job's processes on this node, and keeps the recorder going for as long as any lives.
 */
#ifndef PTS_AGENT_SERVER_H
#define PTS_AGENT_SERVER_H

#include "agent/settings.h"
#include "base/cleanup.h"

struct pts_server;

/* Fails with -EADDRINUSE if the job has an agent here already. */
PTS_MUST_CHECK int pts_server_start(const struct pts_settings *settings, struct pts_server **out,
				    struct pts_err *err);
void pts_server_free(struct pts_server *server); /* Accepts NULL. */
PTS_DEFINE_DROP(server, struct pts_server, pts_server_free)

/* Returns when the job has left the node, or when nothing more can be recorded. */
PTS_MUST_CHECK int pts_server_run(struct pts_server *server, struct pts_err *err);

#endif
