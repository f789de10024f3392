/*
 * deny_calls WHAT COMMAND...: runs the command with some system calls refused, as a container or a
 * strict perf_event_paranoid would. WHAT is:
 *   perf       perf_event_open and bpf
 *   container  those, and process_vm_readv
 *   side-band  perf_event_open on a thread; only the loader's events, on whole CPUs, remain
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_EQUAL(value, then, otherwise) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, then, otherwise)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)

static int install(struct sock_filter *filter, size_t size)
{
	struct sock_fprog program = { size / sizeof(*filter), filter };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static int deny(unsigned call)
{
	struct sock_filter filter[] = { LOAD(nr), IF_EQUAL(call, 0, 1), REFUSE, ALLOW };

	return install(filter, sizeof(filter));
}

static int deny_events_on_threads(void)
{
	struct sock_filter filter[] = {
		LOAD(nr),      IF_EQUAL(SYS_perf_event_open, 0, 3),
		LOAD(args[1]), IF_EQUAL(-1U, 1, 0),
		REFUSE,	       ALLOW,
	};

	return install(filter, sizeof(filter));
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	if (!strcmp(argv[1], "side-band") ? deny_events_on_threads()
					  : deny(SYS_perf_event_open) || deny(SYS_bpf))
		return 2;
	if (!strcmp(argv[1], "container") && deny(SYS_process_vm_readv))
		return 2;
	execvp(argv[2], argv + 2);
	return 127;
}
