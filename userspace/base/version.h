#ifndef PTS_BASE_VERSION_H
#define PTS_BASE_VERSION_H

#define PTS_VERSION "0.1.0"

#endif
