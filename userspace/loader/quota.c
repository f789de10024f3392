#include "loader/quota.h"

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/cleanup.h"
#include "loader/protocol.h"

#define HZ_PER_SHARE 1000
#define SHARES (PTS_MAX_RATE_HZ / HZ_PER_SHARE)
/* The loader of a run that has just ended holds its shares while the kernel takes it down. */
#define ROUNDS 20
#define ROUND_US 100000

static int held[SHARES];
static uint32_t held_count;

/* A share is an abstract socket's name: the kernel frees it with us, and the user cannot. */
static int take_share(uid_t uid, int number)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int length = snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1,
			      PTS_LOADER_FILE "-%u-%d", uid, number);
	PTS_AUTO(fd) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address,
			   offsetof(struct sockaddr_un, sun_path) + 1 + length))
		return -errno;
	return pts_move_fd(&fd);
}

static uint32_t shares_for(uint32_t rate_hz)
{
	return (rate_hz + HZ_PER_SHARE - 1) / HZ_PER_SHARE;
}

void pts_quota_trim(uint32_t rate_hz)
{
	while (held_count > shares_for(rate_hz))
		close(held[--held_count]);
}

int pts_quota_take(uid_t uid, uint32_t rate_hz, struct pts_err *err)
{
	/* An agent that is recording already has ranks to drain. */
	int rounds = held_count ? 1 : ROUNDS;

	for (int round = 0; round < rounds; round++) {
		if (round)
			usleep(ROUND_US);
		for (int number = 0; number < SHARES && held_count < shares_for(rate_hz);
		     number++) {
			int rc = take_share(uid, number);

			if (rc < 0 && rc != -EADDRINUSE)
				return pts_fail(err, rc, "cannot count your recordings: %m");
			if (rc >= 0)
				held[held_count++] = rc;
		}
		if (held_count >= shares_for(rate_hz))
			return 0;
	}
	return pts_fail(err, -EBUSY,
			"a user may have %d eBPF recordings on a node, at %d Hz together; end one, "
			"or use a lower --rate",
			SHARES, PTS_MAX_RATE_HZ);
}
