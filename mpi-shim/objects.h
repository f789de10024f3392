/* The executable files that are loaded in this process. */
#ifndef PTS_SHIM_OBJECTS_H
#define PTS_SHIM_OBJECTS_H

#include <stdbool.h>
#include <stdint.h>

/* The strings last while the object is loaded. */
struct pts_object {
	int position;	    /* In the order of loading; the program is 0. */
	const char *path;   /* Empty for the program. */
	const char *soname; /* The last part of path, if the object declares none. */
};

bool pts_object_at(uintptr_t address, struct pts_object *object);
bool pts_object_by_position(int position, struct pts_object *object);
int pts_object_count(void);

#endif
