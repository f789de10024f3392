#include "loader/probe_trial.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/clock.h"

#define TRIAL_ID 1
#define ROUNDS 8
#define CALLS 16

/* The kernel emulates a push, and steps through a return. */
void pts_trial_emulated(void), pts_trial_stepped(void);
__asm__(".pushsection .text\n"
	"pts_trial_emulated: push %rbp; pop %rbp; ret\n"
	"pts_trial_stepped: ret\n"
	".popsection");

/* The program itself comes first. Turns the breakpoint's address into its offset. */
static int find_offset(struct dl_phdr_info *program, size_t size, void *subject)
{
	struct pts_breakpoint *breakpoint = subject;

	(void)size;
	for (int i = 0; i < program->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &program->dlpi_phdr[i];
		uint64_t within = breakpoint->offset - program->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && within < segment->p_filesz) {
			breakpoint->offset = segment->p_offset + within;
			break;
		}
	}
	return 1;
}

static int64_t least_ns(void (*function)(void))
{
	int64_t least = INT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		int64_t start = pts_clock_ns(CLOCK_MONOTONIC);

		for (int i = 0; i < CALLS; i++)
			function();
		int64_t each = (pts_clock_ns(CLOCK_MONOTONIC) - start) / CALLS;

		least = MIN(least, each);
	}
	return least;
}

static void *measure(void *out)
{
	*(struct pts_probe_prices *)out = (struct pts_probe_prices){ least_ns(pts_trial_emulated),
								     least_ns(pts_trial_stepped) };
	return NULL;
}

/* In a second thread, since the links of Linux 6.6 to 6.9 may miss all but the first. */
static int count_calls(int slots, struct pts_probe_prices *out)
{
	const uint32_t place = TRIAL_ID;
	struct pts_probe_slot slot = { TRIAL_ID };
	pthread_t thread;
	int rc = bpf_map_update_elem(slots, &place, &slot, BPF_ANY);

	rc = rc ?: -pthread_create(&thread, NULL, measure, out);
	rc = rc ?: -pthread_join(thread, NULL);
	rc = rc ?: bpf_map_lookup_elem(slots, &place, &slot);
	rc = rc ?: bpf_map_update_elem(slots, &place, &(struct pts_probe_slot){ 0 }, BPF_ANY);
	return rc ?: slot.entries == 2ULL * ROUNDS * CALLS ? 0 : -EOPNOTSUPP;
}

int pts_probe_trial(struct pts_uprobe_program program, int slots, struct pts_probe_prices *out)
{
	const uint64_t role = PTS_PROBE_IS_TRIAL | PTS_PROBE_ENTERS | PTS_PROBE_LEAVES;
	struct pts_probe_request request = {
		.id = TRIAL_ID,
		.pid = getpid(),
		.count = 2,
		.breakpoints = { { (uintptr_t)pts_trial_emulated, role },
				 { (uintptr_t)pts_trial_stepped, role } },
	};
	PTS_AUTO(fd) int self = open("/proc/self/exe", O_PATH | O_CLOEXEC);
	struct pts_uprobes *uprobes = NULL;

	if (self < 0)
		return -errno;
	for (size_t i = 0; i < request.count; i++)
		dl_iterate_phdr(find_offset, &request.breakpoints[i]);
	int rc = pts_uprobes_set(program, self, &request, &uprobes) ?: count_calls(slots, out);

	pts_uprobes_clear(uprobes);
	return rc;
}
