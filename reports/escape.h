/* Makes text from users and profiled programs safe to show. Results are the caller's to free. */
#ifndef PTS_REPORTS_ESCAPE_H
#define PTS_REPORTS_ESCAPE_H

#include <stddef.h>
#include <stdio.h>

/* Spells out what a terminal would obey, and invalid UTF-8, as \n, \x1b or \u202e. */
char *pts_escape_terminal(const char *text, size_t size);
/* Writes text as pts_escape_terminal() gives it. */
void pts_escape_print(FILE *out, const char *text);
/* One word for a shell, on one line. */
char *pts_escape_shell(const char *word);

/* These two take text from pts_escape_terminal(), and count in terminal columns. */
size_t pts_escape_width(const char *text);
/* Puts "..." in place of the middle of text that is wider than width, which is at least 3. */
void pts_escape_shorten(char *text, size_t width);

#endif
