/* The loader as a setter of probes. */
#ifndef PTS_LOADER_PROBES_H
#define PTS_LOADER_PROBES_H

/* Speaks probe_protocol.h on the socket until that closes. Returns the exit status. */
int pts_loader_serve_probes(int socket);

#endif
