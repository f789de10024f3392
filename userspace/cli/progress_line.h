/* Long work's progress as one line on stderr, which is rewritten and then erased. */
#ifndef PTS_CLI_PROGRESS_LINE_H
#define PTS_CLI_PROGRESS_LINE_H

/* The caller knows that stderr leads to a terminal. */
void pts_progress_line_enable(void);

#endif
