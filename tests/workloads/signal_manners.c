/*
 * signal_manners CASE: does something that a sampler's signal could upset, and computes in work()
 * meanwhile. Exits with 0 if all went as it does without a sampler.
 */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "own_clock.h"

#define WORK_S 0.2
#define PAGE ((size_t)4096)

static volatile sig_atomic_t caught;
static const char *program;

static void count(int number)
{
	(void)number;
	caught++;
}

static DISTINCT void work(double seconds)
{
	compute_for(seconds);
}

static void work_fully(void)
{
	work(WORK_S);
}

static bool succeeds(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) == child && !status;
}

/* As shells do: signals are let in only while it sleeps. */
static bool sleeps(void)
{
	const struct timespec moment = { 0, 20000 };
	sigset_t all, none;

	sigfillset(&all);
	sigemptyset(&none);
	for (int i = 0; i < 400; i++) {
		sigprocmask(SIG_SETMASK, i < 200 ? &none : &all, NULL);
		work(WORK_S / 400);
		if (nanosleep(&moment, NULL) || pselect(0, NULL, NULL, NULL, &moment, &none))
			return false;
	}
	return true;
}

static void *work_and_find_no_signal(void *result)
{
	sigset_t all, mask;

	work_fully();
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	*(bool *)result =
		sigismember(&mask, SIGURG) && sigtimedwait(&all, NULL, &(struct timespec){ 0 }) < 0;
	return NULL;
}

static bool blocks_all(void)
{
	bool result = false;
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	return !pthread_create(&thread, NULL, work_and_find_no_signal, &result) &&
	       !pthread_join(thread, NULL) && result;
}

static bool resets_all(void)
{
	for (int number = 1; number < SIGRTMAX; number++)
		signal(number, SIG_DFL);
	work_fully();
	return signal(SIGURG, SIG_IGN) == SIG_DFL;
}

static bool own_sigprof(void)
{
	const struct timeval period = { 0, 20000 };

	signal(SIGPROF, count);
	setitimer(ITIMER_PROF, &(struct itimerval){ period, period }, NULL);
	work_fully();
	return caught >= 1 && caught <= 1 + (int)(cpu_seconds() / 0.02) * 3;
}

static bool own_sigurg(void)
{
	if (signal(SIGURG, count) != SIG_DFL)
		return false;
	work(4 * WORK_S);
	return !raise(SIGURG) && caught == 1;
}

static bool awaits_sigurg(void)
{
	sigset_t urgent;

	sigemptyset(&urgent);
	sigaddset(&urgent, SIGURG);
	sigprocmask(SIG_BLOCK, &urgent, NULL);
	work_fully();
	kill(getpid(), SIGURG);
	return sigtimedwait(&urgent, NULL, &(struct timespec){ 0 }) == SIGURG;
}

static bool forks(void)
{
	pid_t child = fork();

	work(WORK_S / 2);
	if (!child)
		exit(0);
	return succeeds(child);
}

/* Past the C library, so that a tick is really pending when the new program unblocks it. */
static void set_mask_directly(unsigned long mask)
{
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
}

static bool execs(void)
{
	work_fully();
	set_mask_directly(~0UL);
	work(0.02);
	execle(program, program, "unblocks", NULL, (char *[]){ NULL });
	return false;
}

static bool unblocks(void)
{
	set_mask_directly(0);
	return true;
}

/* A stack with no access on either side of it. */
static char *fenced(size_t size)
{
	char *memory = mmap(NULL, size + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(memory + PAGE, size, PROT_READ | PROT_WRITE);
	return memory + PAGE;
}

/* Leaves less room than a signal's frame takes. */
static void *work_near_the_end(void *low)
{
	volatile char used[(char *)__builtin_frame_address(0) - (char *)low - 640];

	used[0] = 0;
	work_fully();
	return used[0] ? low : NULL;
}

static bool small_stack(void)
{
	const size_t size = 8 * PAGE;
	char *stack = fenced(size);
	pthread_attr_t attributes;
	pthread_t thread;

	cpu_seconds(); /* Binds the function now, which takes much stack. */
	return !pthread_attr_init(&attributes) &&
	       !pthread_attr_setstack(&attributes, stack, size) &&
	       !pthread_create(&thread, &attributes, work_near_the_end, stack) &&
	       !pthread_join(thread, NULL);
}

static bool fibre(void)
{
	ucontext_t home, away;

	getcontext(&away);
	away.uc_stack = (stack_t){ .ss_sp = fenced(2 * PAGE), .ss_size = 2 * PAGE };
	away.uc_link = &home;
	makecontext(&away, work_fully, 0);
	return !swapcontext(&home, &away);
}

static bool small_signal_stack(void)
{
	const stack_t stack = { .ss_sp = fenced(PAGE), .ss_size = 2048 };

	work_fully();
	sigaltstack(&stack, NULL);
	work(0.02);
	return true;
}

static DISTINCT void set_local_signal_stack(void)
{
	char local[8 * PAGE];

	sigaltstack(&(stack_t){ .ss_sp = local, .ss_size = sizeof(local) }, NULL);
}

static DISTINCT bool keeps_its_frame(void)
{
	volatile char local[16 * PAGE];

	for (size_t i = 0; i < sizeof(local); i++)
		local[i] = 1;
	work(WORK_S / 4);
	for (size_t i = 0; i < sizeof(local); i++)
		if (local[i] != 1)
			return false;
	return true;
}

static bool stale_signal_stack(void)
{
	work_fully();
	set_local_signal_stack();
	return keeps_its_frame();
}

static char *signal_stack;

static void exit_near_the_end(int number)
{
	volatile char used[(char *)__builtin_frame_address(0) - signal_stack - 512];

	used[0] = (char)number;
	_exit(used[0] != SIGTERM);
}

static bool exits_in_handler(void)
{
	const struct sigaction action = { .sa_handler = exit_near_the_end, .sa_flags = SA_ONSTACK };

	signal_stack = fenced(8 * PAGE);
	sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = 8 * PAGE }, NULL);
	sigaction(SIGTERM, &action, NULL);
	raise(SIGTERM);
	return false;
}

static void *work_briefly(void *unused)
{
	work(WORK_S / 100);
	return unused;
}

static bool brief_threads(void)
{
	pthread_t thread;

	for (int i = 0; i < 100; i++)
		if (pthread_create(&thread, NULL, work_briefly, NULL) || pthread_join(thread, NULL))
			return false;
	return true;
}

/* clang-format off */
#define CASE(name) { #name, name }
/* clang-format on */

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		bool (*run)(void);
	} cases[] = {
		CASE(sleeps),
		CASE(blocks_all),
		CASE(resets_all),
		CASE(own_sigprof),
		CASE(own_sigurg),
		CASE(awaits_sigurg),
		CASE(forks),
		CASE(execs),
		CASE(unblocks),
		CASE(small_stack),
		CASE(fibre),
		CASE(small_signal_stack),
		CASE(brief_threads),
		CASE(exits_in_handler),
		CASE(stale_signal_stack),
	};

	program = argv[0];
	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++)
		if (!strcmp(argv[1], cases[i].name))
			return !cases[i].run();
	return 2;
}
