/* What the stalls of two ranks tell of the messages between them. */
#ifndef PTS_ANALYSIS_DEADLOCK_MAIL_H
#define PTS_ANALYSIS_DEADLOCK_MAIL_H

#include <stdbool.h>

#include "recording/stall.h"

/* The messages that one rank has started to send, and the other has not yet been seen to get. */
struct pts_mail {
	const struct pts_stall *from, *to;
	int64_t count; /* Negative if it is not known. */
	uint32_t hash_sum;
};

struct pts_mail pts_mail_between(const struct pts_stall *from, const struct pts_stall *to);
/* False only if it is certain that none of the mail matches. */
bool pts_mail_may_match(const struct pts_mail *mail, const struct pts_fact *receive);
/* True if it is certain that the mail cannot settle all the awaited receives from its sender. */
bool pts_mail_falls_short(const struct pts_mail *mail);
/* True if there is mail, and none of the receives that are posted can take any of it. */
bool pts_mail_is_stray(const struct pts_stall *from, const struct pts_stall *to);
/* Whether the receiver has posted a receive that could take the send. */
bool pts_mail_is_expected(const struct pts_mail *mail, const struct pts_fact *send);

#endif
