#include "analysis/deadlock_mail.h"

#include "recording/records.h"

/* A sum of hashes cannot be taken apart, but it can be tried against the tags that are usual. */
#define TAGS_TO_TRY 1024

static const struct pts_fact *total_of(const struct pts_stall *stall, enum pts_fact_kind kind,
				       int32_t peer)
{
	static const struct pts_fact nothing;

	for (size_t i = 0; i < stall->fact_count; i++)
		if (stall->facts[i].kind == kind && stall->facts[i].peer == peer)
			return stall->facts[i].count < 0 ? NULL : &stall->facts[i];
	return stall->flags & PTS_STALL_PARTIAL ? NULL : &nothing;
}

struct pts_mail pts_mail_between(const struct pts_stall *from, const struct pts_stall *to)
{
	const struct pts_fact *sent = total_of(from, PTS_FACT_SENT, to->world_rank);
	const struct pts_fact *received = total_of(to, PTS_FACT_RECEIVED, from->world_rank);

	if (!sent || !received)
		return (struct pts_mail){ from, to, -1 };
	return (struct pts_mail){ from, to, sent->count - received->count,
				  (uint32_t)sent->tag - (uint32_t)received->tag };
}

static uint32_t hash_of(const struct pts_fact *message)
{
	return pts_channel_hash(message->comm, message->tag);
}

static bool takes(const struct pts_fact *receive, const struct pts_fact *send)
{
	return receive->comm == send->comm &&
	       (receive->tag == send->tag || receive->tag == PTS_TAG_ANY);
}

/* True if the mail is just the sends that are still open, and none of them matches. */
static bool is_other_open_sends(const struct pts_mail *mail, const struct pts_fact *receive)
{
	int64_t count = 0;
	uint32_t hash_sum = 0;

	for (size_t i = 0; i < mail->from->fact_count; i++) {
		const struct pts_fact *send = &mail->from->facts[i];

		if (send->kind != PTS_FACT_SEND || send->peer != mail->to->world_rank)
			continue;
		if (takes(receive, send))
			return false;
		count++;
		hash_sum += hash_of(send);
	}
	return count == mail->count && hash_sum == mail->hash_sum;
}

static bool is_all_like(const struct pts_mail *mail, const struct pts_fact *message)
{
	return (uint32_t)mail->count * hash_of(message) == mail->hash_sum;
}

static bool is_all_of_another_tag(const struct pts_mail *mail, const struct pts_fact *receive)
{
	for (struct pts_fact other = { .comm = receive->comm }; other.tag < TAGS_TO_TRY;
	     other.tag++)
		if (is_all_like(mail, &other))
			return true;
	return false;
}

bool pts_mail_may_match(const struct pts_mail *mail, const struct pts_fact *receive)
{
	if (mail->count <= 0)
		return mail->count < 0;
	if (is_other_open_sends(mail, receive))
		return false;
	if (receive->tag == PTS_TAG_ANY || is_all_like(mail, receive))
		return true;
	return mail->count > 1 && !is_all_of_another_tag(mail, receive);
}

bool pts_mail_falls_short(const struct pts_mail *mail)
{
	int64_t wanted = 0;
	uint32_t hash_sum = 0;
	bool any_tag = false;

	for (size_t i = 0; i < mail->to->fact_count; i++) {
		const struct pts_fact *receive = &mail->to->facts[i];

		if (receive->kind != PTS_FACT_RECEIVE || !(receive->flags & PTS_FACT_AWAITED) ||
		    receive->peer != mail->from->world_rank)
			continue;
		wanted++;
		hash_sum += hash_of(receive);
		any_tag |= receive->tag == PTS_TAG_ANY;
	}
	return mail->count >= 0 && (wanted > mail->count || (wanted == mail->count && !any_tag &&
							     hash_sum != mail->hash_sum));
}

static bool is_receive_from(const struct pts_fact *fact, const struct pts_stall *from)
{
	return fact->kind == PTS_FACT_RECEIVE &&
	       (fact->peer == from->world_rank || fact->peer == PTS_PEER_ANY);
}

bool pts_mail_is_stray(const struct pts_stall *from, const struct pts_stall *to)
{
	const struct pts_mail mail = pts_mail_between(from, to);

	for (size_t i = 0; i < to->fact_count; i++)
		if (is_receive_from(&to->facts[i], from) &&
		    pts_mail_may_match(&mail, &to->facts[i]))
			return false;
	return mail.count > 0;
}

bool pts_mail_is_expected(const struct pts_mail *mail, const struct pts_fact *send)
{
	for (size_t i = 0; i < mail->to->fact_count; i++) {
		const struct pts_fact *receive = &mail->to->facts[i];

		if (is_receive_from(receive, mail->from) && takes(receive, send))
			return true;
	}
	return false;
}
