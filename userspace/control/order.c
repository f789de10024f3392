#include "control/order.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "control/folder.h"

#define ORDER_NAME "%" PRId64 ".order"
#define ANSWER_NAME "%" PRId64 ".%s.answer"
/* For the file to be written, and to show on the other nodes. */
#define NOTICE_NS (50 * PTS_NS_PER_MS)

/* False for a line that is too long, or that the file lacks. */
static bool read_line(FILE *in, char *line, size_t size)
{
	for (size_t length = 0; length < size; length++) {
		int c = getc(in);

		line[length] = (char)(c == '\n' || c == EOF ? '\0' : c);
		if (!line[length])
			return c == '\n';
	}
	line[size - 1] = '\0';
	return false;
}

static bool read_number(FILE *in, int64_t max, int64_t *out)
{
	char line[24], *end;

	if (!read_line(in, line, sizeof(line)))
		return false;
	*out = strtoll(line, &end, 10);
	return end > line && !*end && *out >= 0 && *out <= max;
}

int pts_order_post(int control, struct pts_order *order)
{
	char name[NAME_MAX + 1], text[sizeof(*order) + 32];
	int rc = -EEXIST;

	for (int64_t number = 1; rc == -EEXIST; number++) {
		snprintf(name, sizeof(name), ORDER_NAME, number);
		if (!faccessat(control, name, F_OK, AT_SYMLINK_NOFOLLOW))
			continue;
		int64_t looks = (pts_clock_ns(CLOCK_REALTIME) + NOTICE_NS) / PTS_ORDER_POLL_NS;

		order->number = number;
		order->at = (looks + 1) * PTS_ORDER_POLL_NS;
		snprintf(text, sizeof(text), "%" PRId64 "\n%s\n%s\n", order->at, order->action,
			 order->argument);
		rc = pts_control_publish(control, name, text, strlen(text), false);
	}
	return rc;
}

void pts_order_withdraw(int control, int64_t number)
{
	char name[NAME_MAX + 1];

	snprintf(name, sizeof(name), ORDER_NAME, number);
	(void)!pts_control_publish(control, name, "", 0, true);
}

int pts_order_read(int control, int64_t number, struct pts_order *out)
{
	PTS_AUTO(fd) int fresh = pts_control_reopen(control);
	PTS_AUTO(file) FILE *in = fresh < 0 ? NULL : pts_control_read(fresh, ORDER_NAME, number);

	/* Any other failure may pass, and must not make us skip an order. */
	if (!in)
		return fresh >= 0 && (errno == EINVAL || errno == ELOOP || errno == ENXIO)
			       ? -EINVAL
			       : -ENOENT;
	*out = (struct pts_order){ .number = number };
	return read_number(in, INT64_MAX, &out->at) &&
			       read_line(in, out->action, sizeof(out->action)) &&
			       read_line(in, out->argument, sizeof(out->argument))
		       ? 0
		       : -EINVAL;
}

int pts_answer_post(int control, int64_t number, const char *node, const struct pts_answer *answer)
{
	const char *said = answer->said.text;
	char name[NAME_MAX + 1];
	PTS_AUTO(memory) char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return -ENOMEM;
	fprintf(out, "%d\n%d\n%d\n%zu\n%.*s\n", answer->is_done, answer->ranks, answer->world_size,
		answer->detail_size, (int)strcspn(said, "\n"), said);
	if (answer->detail_size)
		fwrite(answer->detail, 1, answer->detail_size, out);
	snprintf(name, sizeof(name), ANSWER_NAME, number, node);
	return fclose(out) ? -ENOMEM : pts_control_publish(control, name, text, size, true);
}

bool pts_answer_take(int control, int64_t number, const char *node, struct pts_answer *out)
{
	PTS_AUTO(file) FILE *in = pts_control_read(control, ANSWER_NAME, number, node);
	int64_t is_done, ranks, world_size, size;
	char name[NAME_MAX + 1];
	struct pts_err said;

	if (!in || !read_number(in, 1, &is_done) || !read_number(in, INT_MAX, &ranks) ||
	    !read_number(in, INT_MAX, &world_size) ||
	    !read_number(in, PTS_MAX_ANSWER_DETAIL, &size) ||
	    !read_line(in, said.text, sizeof(said.text)))
		return false;
	PTS_AUTO(memory) char *detail = calloc(1, size + 1);

	if (!detail || fread(detail, 1, size, in) != (size_t)size)
		return false;
	*out = (struct pts_answer){ is_done, (int)ranks,       (int)world_size,
				    said,    PTS_MOVE(detail), (size_t)size };
	snprintf(name, sizeof(name), ANSWER_NAME, number, node);
	unlinkat(control, name, 0);
	return true;
}
