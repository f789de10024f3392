/* Says "ready", waits for SIGINT, then for SIGUSR1, and exits with the number of SIGINTs seen. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t interrupts, finished;

static void on_signal(int number)
{
	if (number == SIGINT)
		interrupts++;
	else
		finished = 1;
}

int main(void)
{
	signal(SIGINT, on_signal);
	signal(SIGUSR1, on_signal);
	puts("ready");
	fflush(stdout);
	while (!interrupts)
		usleep(1000);
	puts("interrupted");
	fflush(stdout);
	while (!finished)
		usleep(1000);
	return interrupts;
}
