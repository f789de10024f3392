#include "agent/hold.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>

#include "agent/process_state.h"
#include "agent/procfs.h"
#include "base/clock.h"
#include "base/job_signals.h"

/* A process that sleeps in the kernel, as for a disk, stops only when it comes out. */
#define SETTLE_NS (500 * PTS_NS_PER_MS)
#define BIRTH_SLACK_NS (50 * PTS_NS_PER_MS)

struct member {
	pid_t pid;
	int pidfd;
	int lifeline[2];
	struct pts_process_state before;
	bool is_ours; /* We have stopped it. */
	bool has_stopped;
};

struct pts_hold {
	PTS_ARRAY(struct member) members; /* Parents come before their children. */
	size_t settled;			  /* Of so many, the children have been added. */
	pthread_t watchdog;
	sem_t sign_of_life;
	int patience_s; /* 0 without a watchdog. */
	_Atomic bool is_over;
	_Atomic int64_t continued_at;
};

struct pts_hold *pts_hold_new(void)
{
	return calloc(1, sizeof(struct pts_hold));
}

static int send_signal(const struct member *member, int number)
{
	return syscall(SYS_pidfd_send_signal, member->pidfd, number, NULL, 0) ? -errno : 0;
}

/*
 * When one end of a pipe closes, the kernel signals the owner of the other. We hold both, so our
 * death sends SIGCONT whichever goes first. The kernel keeps the owner itself, and not its number.
 */
static int tie_lifeline(struct member *member)
{
	if (pipe2(member->lifeline, O_CLOEXEC))
		return -errno;
	for (int end = 0; end < 2; end++)
		if (fcntl(member->lifeline[end], F_SETOWN, member->pid) ||
		    fcntl(member->lifeline[end], F_SETSIG, SIGCONT))
			return -errno;

	/* If it is still there, the number was still its own. */
	int rc = send_signal(member, 0);

	for (int end = 0; !rc && end < 2; end++)
		rc = fcntl(member->lifeline[end], F_SETFL, O_ASYNC) ? -errno : 0;
	return rc;
}

static void let_go(const struct member *member)
{
	for (int end = 0; end < 2 && member->lifeline[end] >= 0; end++)
		fcntl(member->lifeline[end], F_SETFL, 0);
	pts_drop_fd(&member->lifeline[0]);
	pts_drop_fd(&member->lifeline[1]);
	pts_drop_fd(&member->pidfd);
}

static bool is_to_stop(const struct pts_process_state *state)
{
	return state->pending &
	       (PTS_SIGNAL_BIT(SIGSTOP) | (PTS_SIGNAL_BIT(SIGTSTP) & ~state->caught));
}

/* A stop that came on top of ours is pending, and SIGCONT would discard it. */
static bool was_stopped_again(const struct member *member)
{
	struct pts_process_state now;

	return pts_process_state_read(member->pid, &now) && now.state == 'T' && is_to_stop(&now);
}

/* Children first, so that no shell among them finds its child stopped. */
static void continue_all(struct pts_hold *hold)
{
	for (size_t i = hold->members.count; i--;) {
		struct member *member = &hold->members.items[i];

		if (member->is_ours && !was_stopped_again(member))
			send_signal(member, SIGCONT);
	}
	hold->continued_at = pts_clock_ns(CLOCK_MONOTONIC);
}

int64_t pts_hold_release(struct pts_hold *hold)
{
	if (hold->patience_s) {
		hold->is_over = true;
		sem_post(&hold->sign_of_life);
		pthread_join(hold->watchdog, NULL);
		sem_destroy(&hold->sign_of_life);
	}
	if (!hold->continued_at)
		continue_all(hold);

	int64_t continued_at = hold->continued_at;

	PTS_EACH(member, &hold->members)
		let_go(member);
	free(hold->members.items);
	free(hold);
	return continued_at;
}

bool pts_hold_has(const struct pts_hold *hold, pid_t pid)
{
	PTS_EACH(member, &hold->members)
		if (member->pid == pid)
			return true;
	return false;
}

int pts_hold_count_left(const struct pts_hold *hold)
{
	int count = 0;

	PTS_EACH(member, &hold->members)
		count += !member->is_ours;
	return count;
}

static bool was_born_by(pid_t pid, int64_t time)
{
	struct pts_task_status status;

	return pts_procfs_status(pid, pid, &status) &&
	       pts_clock_ns(CLOCK_BOOTTIME) - status.started_ns + BIRTH_SLACK_NS >=
		       pts_clock_ns(CLOCK_MONOTONIC) - time;
}

static int seize(struct member *member, int64_t born_by)
{
	const struct pts_process_state *before = &member->before;

	member->pidfd = (int)syscall(SYS_pidfd_open, member->pid, 0);
	if (member->pidfd < 0)
		return -errno;
	if (!was_born_by(member->pid, born_by) ||
	    !pts_process_state_read(member->pid, &member->before))
		return -ESRCH;
	/* A debugger would take our signal, and SIGCONT does not undo that. */
	if (before->tracer || before->state == 'T' || is_to_stop(before))
		return 0;
	member->is_ours = true;
	return tie_lifeline(member) ?: send_signal(member, SIGSTOP);
}

int pts_hold_add(struct pts_hold *hold, pid_t pid, int64_t born_by, struct pts_err *err)
{
	if (pts_hold_has(hold, pid))
		return 0;
	struct member *member = PTS_PUSH(&hold->members);

	if (!member)
		return pts_fail_memory(err);
	*member = (struct member){ pid, -1, { -1, -1 } };

	int rc = seize(member, born_by);

	if (!rc)
		return 0;
	let_go(member);
	hold->members.count--;
	if (rc == -ESRCH)
		return 0;
	return pts_fail(err, rc, "cannot stop process %d: %m; %s", pid,
			rc == -EPERM ? "it runs as another user" : "raise ulimit -Hn");
}

static void await_stop(struct member *member, int64_t give_up)
{
	struct pts_process_state now;

	while (member->is_ours && pts_process_state_read(member->pid, &now)) {
		member->has_stopped = now.state == 'T';
		if (member->has_stopped || now.state == 'Z' ||
		    pts_clock_ns(CLOCK_MONOTONIC) > give_up)
			return;
		poll(NULL, 0, 1);
	}
}

static int add_children(struct pts_hold *hold, pid_t pid, bool (*is_spared)(pid_t pid),
			struct pts_err *err)
{
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);
	char path[64 + NAME_MAX];
	int rc = 0;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	PTS_AUTO(listing) DIR *tasks = opendir(path);

	for (const struct dirent *task; !rc && tasks && (task = readdir(tasks));) {
		snprintf(path, sizeof(path), "/proc/%d/task/%s/children", pid, task->d_name);
		PTS_AUTO(file) FILE *children = fopen(path, "re");

		for (pid_t child; !rc && children && fscanf(children, "%d", &child) == 1;)
			rc = is_spared(child) ? 0 : pts_hold_add(hold, child, now, err);
	}
	return rc;
}

int pts_hold_add_descendants(struct pts_hold *hold, bool (*is_spared)(pid_t pid),
			     struct pts_err *err)
{
	int64_t give_up = pts_clock_ns(CLOCK_MONOTONIC) + SETTLE_NS;
	int rc = 0;

	/* Only a process that stands still has no further children. */
	for (; !rc && hold->settled < hold->members.count; hold->settled++) {
		struct member *member = &hold->members.items[hold->settled];

		await_stop(member, give_up);
		rc = add_children(hold, member->pid, is_spared, err);
	}
	return rc;
}

static void *watch(void *context)
{
	struct pts_hold *hold = context;

	while (!hold->is_over) {
		struct timespec until;

		clock_gettime(CLOCK_MONOTONIC, &until);
		until.tv_sec += hold->patience_s;
		if (sem_clockwait(&hold->sign_of_life, CLOCK_MONOTONIC, &until) &&
		    errno == ETIMEDOUT) {
			continue_all(hold);
			break;
		}
	}
	return NULL;
}

int pts_hold_watch(struct pts_hold *hold, int patience_s, struct pts_err *err)
{
	sem_init(&hold->sign_of_life, 0, 0);
	hold->patience_s = patience_s;

	int code = pthread_create(&hold->watchdog, NULL, watch, hold);

	if (!code)
		return 0;
	hold->patience_s = 0;
	return pts_fail(err, -code, "cannot start a thread: %m; raise ulimit -u");
}

/* One that is meant to end or warn the job, and has come since the stop; or 0. */
static int urgent_signal(const struct member *member, const struct pts_process_state *now)
{
	uint64_t arrived = now->pending & ~member->before.pending;
	sigset_t urgent = pts_job_signals();

	sigdelset(&urgent, SIGALRM); /* The program's own timers run on. */
	sigaddset(&urgent, SIGABRT);
	for (int number = 1; number < NSIG; number++)
		if (arrived & PTS_SIGNAL_BIT(number) && sigismember(&urgent, number) == 1)
			return number;
	return 0;
}

/* One that has not been seen to stop may just be waiting for a CPU to do it on. */
static bool runs_again(const struct member *member, const struct pts_process_state *now)
{
	return !now->tracer && !is_to_stop(now) &&
	       (now->state == 'S' || (now->state == 'R' && member->has_stopped));
}

static int check_member(struct member *member, struct pts_err *err)
{
	struct pts_process_state now;

	if (!pts_process_state_read(member->pid, &now) || send_signal(member, 0))
		return pts_fail(err, -ESRCH, "a frozen process was killed");
	int number = urgent_signal(member, &now);

	if (number)
		return pts_fail(err, -EINTR, "the job got SIG%s", sigabbrev_np(number));
	if (now.parent != member->before.parent)
		return pts_fail(err, -ESRCH, "the parent of a frozen process ended");
	if (runs_again(member, &now))
		return pts_fail(err, -EINTR, "something else continued a frozen process");
	member->has_stopped |= now.state == 'T';
	return 0;
}

int pts_hold_check(struct pts_hold *hold, struct pts_err *err)
{
	if (hold->continued_at)
		return pts_fail(err, -ETIMEDOUT, "an agent was held up for %d s", hold->patience_s);
	if (hold->patience_s)
		sem_post(&hold->sign_of_life);
	PTS_EACH(member, &hold->members) {
		int rc = member->is_ours ? check_member(member, err) : 0;

		if (rc)
			return rc;
	}
	return 0;
}
