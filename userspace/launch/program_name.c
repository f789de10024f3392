#include "launch/program_name.h"

#include "base/programs.h"

const char *pts_program_name(char *const *command)
{
	if (pts_is_launcher(command[0]))
		for (char *const *word = command + 1; *word; word++)
			if (pts_is_program(*word))
				return basename(*word);
	return basename(command[0]);
}
