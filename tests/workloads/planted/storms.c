/* Prints the least nanoseconds that some kernel paths take, when they are run flat out on one CPU.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 400
#define TURNS 100
#define PAGE 4096L

static int out, in;
static char byte;

static void check(int ok)
{
	if (!ok) {
		perror("storms");
		exit(1);
	}
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void measure(const char *name, void (*storm)(void))
{
	double best = INFINITY;

	for (int i = 0; i < ROUNDS; i++) {
		double start = now_ns();

		storm();
		best = fmin(best, now_ns() - start);
	}
	printf("%s %.0f\n", name, best / TURNS);
}

static void fault(void)
{
	volatile char *memory =
		mmap(NULL, TURNS * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(memory != MAP_FAILED && !madvise((void *)memory, TURNS * PAGE, MADV_NOHUGEPAGE));
	for (long i = 0; i < TURNS; i++)
		memory[i * PAGE] = 1;
	munmap((void *)memory, TURNS * PAGE);
}

static void send_and_receive(void)
{
	for (int i = 0; i < TURNS; i++)
		check(write(out, &byte, 1) == 1 && read(in, &byte, 1) == 1);
}

static void connect_over_tcp(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	out = socket(AF_INET, SOCK_STREAM, 0);
	check(listener >= 0 && out >= 0);
	check(!bind(listener, (void *)&address, size) && !listen(listener, 1) &&
	      !getsockname(listener, (void *)&address, &size) &&
	      !connect(out, (void *)&address, size));
	in = accept(listener, NULL, NULL);
}

/* The echo ends when this process does. */
static void connect_to_echo(void)
{
	int there[2], back[2];

	check(!pipe(there) && !pipe(back));
	if (!fork()) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			;
		_exit(0);
	}
	out = there[1];
	in = back[0];
}

int main(void)
{
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	check(!sched_setaffinity(0, sizeof(here), &here));
	measure("page_fault", fault);
	connect_over_tcp();
	measure("tcp_send_and_receive", send_and_receive);
	connect_to_echo();
	measure("pipe_round_trip", send_and_receive);
	return 0;
}
