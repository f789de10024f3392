/* ptsample top, with its screen: a program of its own, so that no other run needs ncurses. */
#include "cli/top.h"

int main(int argc, char **argv)
{
	struct pts_err err = { "" };
	int status = pts_top_run(argc, argv, pts_top_curses, &err);

	if (err.text[0])
		fprintf(stderr, "ptsample: %s\n", err.text);
	return status;
}
