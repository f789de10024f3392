#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "agent/hold.h"
#include "base/clock.h"

static pid_t sleeper;
static struct pts_err err;

static int start_sleeper(void **state)
{
	(void)state;
	sleeper = fork();
	if (sleeper)
		return sleeper < 0;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		pause();
}

static int end_sleeper(void **state)
{
	(void)state;
	return kill(sleeper, SIGKILL) || waitpid(sleeper, NULL, 0) < 0;
}

/* Whether the sleeper's latest change is one of these. With WNOHANG, does not wait for it. */
static bool has(int change)
{
	siginfo_t info = { 0 };

	return !waitid(P_PID, sleeper, &info, change) && info.si_pid;
}

static bool spares_none(pid_t pid)
{
	(void)pid;
	return false;
}

static struct pts_hold *hold_sleeper(void)
{
	struct pts_hold *hold = pts_hold_new();

	assert_int_equal(pts_hold_add(hold, sleeper, pts_clock_ns(CLOCK_MONOTONIC), &err), 0);
	assert_int_equal(pts_hold_add_descendants(hold, spares_none, &err), 0);
	return hold;
}

static void the_kernel_continues_what_a_killed_holder_has_stopped(void **state)
{
	pid_t holder = fork();

	(void)state;
	if (!holder) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		hold_sleeper();
		for (;;)
			pause();
	}
	assert_true(has(WSTOPPED));
	kill(holder, SIGKILL);
	waitpid(holder, NULL, 0);
	assert_true(has(WCONTINUED | WNOHANG));
}

static void a_holder_that_hangs_lets_go(void **state)
{
	struct pts_hold *hold = hold_sleeper();

	(void)state;
	assert_true(has(WSTOPPED));
	assert_int_equal(pts_hold_watch(hold, 1, &err), 0);
	assert_true(has(WCONTINUED));
	pts_hold_release(hold);
}

static void a_stop_from_before_is_not_undone(void **state)
{
	(void)state;
	kill(sleeper, SIGSTOP);

	struct pts_hold *hold = hold_sleeper();

	assert_int_equal(pts_hold_count_left(hold), 1);
	assert_true(has(WSTOPPED));
	pts_hold_release(hold);
	assert_false(has(WCONTINUED | WNOHANG));
}

static void a_stop_on_top_of_ours_is_not_undone(void **state)
{
	struct pts_hold *hold = hold_sleeper();

	(void)state;
	assert_true(has(WSTOPPED));
	kill(sleeper, SIGSTOP);
	pts_hold_release(hold);
	assert_false(has(WCONTINUED | WNOHANG));
}

static void a_process_that_has_inherited_the_pid_is_left_alone(void **state)
{
	struct pts_hold *hold = pts_hold_new();
	int64_t long_ago = pts_clock_ns(CLOCK_MONOTONIC) - 600 * PTS_NS_PER_S;

	(void)state;
	assert_int_equal(pts_hold_add(hold, sleeper, long_ago, &err), 0);
	assert_false(pts_hold_has(hold, sleeper));
	pts_hold_release(hold);
}

static void a_batch_systems_signal_is_noticed_and_a_timers_is_not(void **state)
{
	struct pts_hold *hold = hold_sleeper();

	(void)state;
	assert_true(has(WSTOPPED));
	kill(sleeper, SIGALRM);
	assert_int_equal(pts_hold_check(hold, &err), 0);
	kill(sleeper, SIGUSR1);
	assert_int_equal(pts_hold_check(hold, &err), -EINTR);
	assert_string_equal(err.text, "the job got SIGUSR1");
	pts_hold_release(hold);
}

#define WITH_SLEEPER(test) cmocka_unit_test_setup_teardown(test, start_sleeper, end_sleeper)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_SLEEPER(the_kernel_continues_what_a_killed_holder_has_stopped),
		WITH_SLEEPER(a_holder_that_hangs_lets_go),
		WITH_SLEEPER(a_stop_from_before_is_not_undone),
		WITH_SLEEPER(a_stop_on_top_of_ours_is_not_undone),
		WITH_SLEEPER(a_process_that_has_inherited_the_pid_is_left_alone),
		WITH_SLEEPER(a_batch_systems_signal_is_noticed_and_a_timers_is_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
