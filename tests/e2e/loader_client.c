/*
 * Speaks to the loader as an agent would, and prints what it gets as lines of JSON.
 *
 * loader_client LOADER ask REQUEST...: start=HZ,SITE,TIMED follow=PID,OFFSET want=TID,PAGE verb=N
 *   thin=FACTOR count=SLOT,EVENT,IS_PERF_EVENT and wait, which holds on until stdin closes.
 * loader_client LOADER watch|meddle HOLDER WORD...: records a secret_holder, and tells what is in
 *   the ring. meddle also moves the consumer's position about.
 */
#include <bpf/bpf.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"
#include "loader/protocol.h"
#include "mpi-shim/state.h"
#include "tests/workloads/secret_holder.h"

#define PAGE ((size_t)PTS_BPF_PAGE)
#define KERNEL_START 0xff00000000000000ULL
#define KERNEL_TEXT 0xffffffff81000000ULL
#define KERNEL_END 0xffffffffc2000000ULL

/* clang-format off */
#define FINDINGS(X) X(samples) X(withheld) X(named) X(registers) X(stacks) X(kernel_stacks) \
	X(states) X(near) X(far) X(off_cpu_states) X(kernel_addresses) X(kernel_pieces) \
	X(glimpses) X(sleep_stacks) X(in_exec) X(writable)
/* clang-format on */
#define DECLARE(name) long name;
#define PRINT(name) printf("\"" #name "\": %ld, ", found.name);

static struct {
	FINDINGS(DECLARE)
} found;
static int loader = -1, ring = -1;
static struct pts_loader_reply reply;

static void check(bool ok, const char *step)
{
	if (ok)
		return;
	fprintf(stderr, "%s: %m; the loader said: %s\n", step, reply.err.text);
	exit(1);
}

/* With stdout and stderr closed, which the loader must put up with. */
static void start_loader(const char *path)
{
	int ends[2];

	check(!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), "socketpair");
	if (!fork()) {
		dup2(ends[1], STDIN_FILENO);
		closefrom(STDOUT_FILENO);
		_exit(execl(path, path, NULL));
	}
	close(ends[1]);
	loader = ends[0];
}

/* Returns the descriptor that came with the reply, or -1. */
static int ask(struct pts_loader_request request, int fd)
{
	int passed = -1;

	check(!pts_message_send(loader, &request, sizeof(request), fd) &&
		      !pts_message_receive(loader, &reply, sizeof(reply), &passed),
	      "ask");
	return passed;
}

#define COUNTERS 2

static int count(uint32_t slot, uint32_t event, bool is_perf_event)
{
	const struct perf_event_attr clock = { PERF_TYPE_SOFTWARE, sizeof(clock),
					       PERF_COUNT_SW_TASK_CLOCK, .exclude_kernel = 1 };

	return ask(
		(struct pts_loader_request){ PTS_LOADER_COUNT, .count = { gettid(), slot, event } },
		is_perf_event ? (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0)
			      : STDOUT_FILENO);
}

static int start(uint32_t rate_hz, uint32_t site, uint32_t timed)
{
	return ask((struct pts_loader_request){ PTS_LOADER_START,
						.start = { rate_hz, site, timed, COUNTERS } },
		   -1);
}

static int follow(pid_t pid, int64_t offset)
{
	return ask((struct pts_loader_request){ PTS_LOADER_FOLLOW, .follow = { offset } },
		   (int)syscall(SYS_pidfd_open, pid, 0));
}

static int want(uint32_t tid, uint64_t page, uint64_t other)
{
	return ask((struct pts_loader_request){ PTS_LOADER_WANT,
						.want = { tid, { { page, other } } } },
		   -1);
}

static struct bpf_map_info describe(int map)
{
	struct bpf_map_info info = { 0 };
	uint32_t size = sizeof(info);

	check(map < 0 || !bpf_obj_get_info_by_fd(map, &info, &size), "describe");
	return info;
}

static void ask_in_words(char *words)
{
	char *next = words + strcspn(words, "=");
	long long value[3] = { 0 };
	int passed;

	for (int i = 0; i < 3 && *next; i++)
		value[i] = strtoll(next + 1, &next, 0);
	if (!strcmp(words, "wait")) {
		check(getchar() == EOF, "wait");
		return;
	}
	if (strstr(words, "start="))
		passed = start(value[0], value[1], value[2]);
	else if (strstr(words, "follow="))
		passed = follow((pid_t)value[0] ?: getpid(), value[1]);
	else if (strstr(words, "want="))
		passed = want(value[0], value[1], 0);
	else if (strstr(words, "count="))
		passed = count(value[0], value[1], value[2]);
	else if (strstr(words, "thin="))
		passed = ask((struct pts_loader_request){ PTS_LOADER_THIN, .pace = { value[0] } },
			     -1);
	else if (strstr(words, "rate="))
		passed =
			ask((struct pts_loader_request){ PTS_LOADER_SET_RATE, .rate_hz = value[0] },
			    -1);
	else if (strstr(words, "grow="))
		passed = ask(
			(struct pts_loader_request){ PTS_LOADER_GROW_RING, .ring_size = value[0] },
			-1);
	else
		passed = ask((struct pts_loader_request){ value[0] }, -1);
	printf("{\"status\": %d, \"text\": \"%s\", \"map\": \"%s\"}\n", reply.status,
	       reply.err.text, describe(passed).name);
	fflush(stdout);
}

static bool holds(const void *bytes, size_t size, uint64_t secret)
{
	return memmem(bytes, size, &secret, sizeof(secret));
}

static bool any_set(const void *bytes, size_t size)
{
	return *(const char *)bytes || memcmp(bytes, (const char *)bytes + 1, size - 1) != 0;
}

static void count_addresses(const void *from, const void *to, uint64_t lowest)
{
	for (const uint64_t *word = from; word < (const uint64_t *)to; word++)
		found.kernel_addresses += *word >= lowest && *word < KERNEL_END;
}

static void examine_sample(const struct pts_bpf_sample *sample, size_t size)
{
	count_addresses(sample, sample->registers, KERNEL_START);
	count_addresses(sample->kernel_symbols, sample + 1, KERNEL_START);
	found.samples++;
	found.withheld += !!sample->withheld;
	found.named += !strcmp(sample->name, "holder");
	found.registers += any_set(sample->registers, sizeof(sample->registers));
	found.stacks += size > sizeof(*sample);
	found.kernel_stacks += sample->kernel_depth ||
			       any_set(sample->kernel_symbols, sizeof(sample->kernel_symbols));
	found.states += sample->head.state == STATE_SECRET;
	found.near += holds(sample, size, NEAR_SECRET);
	found.far += holds(sample, size, FAR_SECRET);
	for (size_t at = sizeof(*sample); at < size;) {
		const struct pts_bpf_piece *piece = (const void *)((const char *)sample + at);

		found.kernel_pieces += piece->address >= KERNEL_TEXT;
		at += sizeof(*piece) + piece->size;
	}
}

/* A sleep or a fault, with the top of the stack. */
static void examine_charge(const struct pts_bpf_charge *charge, size_t size)
{
	count_addresses(charge, charge->registers, KERNEL_START);
	found.glimpses += size > offsetof(struct pts_bpf_charge, stack);
	found.sleep_stacks += !!charge->kernel_depth;
}

static void examine(const void *record, size_t size, uint64_t since)
{
	const struct pts_bpf_head *head = record;
	const struct pts_bpf_kernel_symbol *symbol = record;

	/* A program's own registers and stack hold negative numbers, so the test is narrower there.
	 */
	count_addresses(record, (const char *)record + size,
			head->kind == PTS_BPF_SAMPLE || head->kind == PTS_BPF_CHARGE
				? KERNEL_TEXT
				: KERNEL_START);
	if (head->kind == PTS_BPF_KERNEL_SYMBOL) {
		found.kernel_addresses += !!strstr(symbol->name, "0x");
		found.in_exec += !strcmp(symbol->name, "load_elf_binary");
	} else if (head->time >= since && head->kind == PTS_BPF_SAMPLE) {
		examine_sample(record, size);
	} else if (head->time >= since) {
		found.off_cpu_states += head->state == STATE_SECRET;
		if (head->kind == PTS_BPF_CHARGE)
			examine_charge(record, size);
	}
}

/* Nothing was consumed, so all records lie in a row after the two pages of positions. */
static void examine_ring(uint64_t since)
{
	size_t size = describe(ring).max_entries;
	const uint64_t *producer = mmap(NULL, PAGE + size, PROT_READ, MAP_SHARED, ring, PAGE);

	check(producer != MAP_FAILED && *producer < size, "map the ring");
	const char *data = (const char *)producer + PAGE;

	for (size_t at = 0; at < *producer;) {
		uint32_t length = *(const uint32_t *)(data + at);

		examine(data + at + BPF_RINGBUF_HDR_SZ, length, since);
		at += BPF_RINGBUF_HDR_SZ + length;
	}
	count_addresses(producer, data, KERNEL_START);
	for (off_t page = 1; page <= 2; page++)
		found.writable += mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, ring,
				       page * PTS_BPF_PAGE) != MAP_FAILED;
}

static void meddle_until_exit(pid_t holder)
{
	volatile uint64_t *consumer = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, ring, 0);
	siginfo_t end = { 0 };

	check(consumer != MAP_FAILED, "map the consumer's position");
	for (int i = 0; !waitid(P_PID, holder, &end, WEXITED | WNOHANG | WNOWAIT) && !end.si_pid;
	     i++) {
		*consumer = (const uint64_t[]){ 0, 3, 1 << 20, -8ULL }[i % 4];
		usleep(1000);
	}
}

/* The holder is followed while it is still ours, and again with all that it tells of itself. */
static void watch(char **holder_words, bool meddle)
{
	int to[2], from[2], status;
	char line[64], *next;

	ring = start(2000, PTS_STATE_SITE_MASK, PTS_STATE_TIMED);
	check(ring >= 0 && !pipe2(to, O_CLOEXEC) && !pipe2(from, O_CLOEXEC), "start");
	pid_t holder = fork();

	if (!holder) {
		dup2(to[0], STDIN_FILENO);
		dup2(from[1], STDOUT_FILENO);
		_exit(read(STDIN_FILENO, line, 1) != 1 || execv(holder_words[0], holder_words));
	}
	close(from[1]);
	follow(holder, 0);
	check(!reply.status && write(to[1], "", 1) == 1, "follow");
	check(fgets(line, sizeof(line), fdopen(from[0], "r")), "hear the holder");
	uint64_t since = pts_clock_ns(CLOCK_MONOTONIC);

	follow(holder, strtoll(line, &next, 10));
	check(!reply.status, "follow again");
	want(holder, strtoull(next, NULL, 10) & ~(PAGE - 1), KERNEL_TEXT);
	check(!reply.status && !close(to[1]), "want");
	if (meddle)
		meddle_until_exit(holder);
	check(waitpid(holder, &status, 0) == holder && !status, "run the holder");
	examine_ring(since);
	putchar('{');
	FINDINGS(PRINT)
	printf("\"gaps\": %u}\n", reply.gaps);
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;
	start_loader(argv[1]);
	if (strcmp(argv[2], "ask") != 0)
		watch(&argv[3], !strcmp(argv[2], "meddle"));
	else
		for (int i = 3; i < argc; i++)
			ask_in_words(argv[i]);
	close(loader);
	return wait(NULL) < 0;
}
