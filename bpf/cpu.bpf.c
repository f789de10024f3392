/* Samples the job's threads: registers, stacks and MPI state. The agent does the unwinding. */
#include "bpf/counts.h"
#include "bpf/ticks.h"

#define MAX_THREADS_WITH_WANTS 1024
#define PIECE_ROOM (sizeof(struct pts_bpf_piece) + PTS_BPF_PAGE)
#define STACK_ROOM (PTS_BPF_MAX_PIECES * PIECE_ROOM)

/* A record's size is known only once it is built, so it is built here and then copied. */
struct scratch {
	__u64 previous_tick, restarts;
	__u64 kernel_addresses[PTS_BPF_KERNEL_DEPTH];
	__u64 stack_size;
	struct pts_bpf_counts counts;
	struct pts_bpf_sample sample;
	__u8 stack[STACK_ROOM];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY); /* One entry a CPU; too large for a per-CPU map. */
	__type(key, __u32);
	__type(value, struct scratch);
} pts_scratch SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_THREADS_WITH_WANTS);
	__type(key, __u32);
	__type(value, struct pts_bpf_wanted);
} pts_wanted SEC(".maps");

struct walk {
	struct scratch *scratch;
	const struct pts_bpf_wanted *wanted;
	__u64 low, near_end, top;
};

static long name_kernel_frame(__u64 depth, struct walk *walk)
{
	if (depth >= PTS_BPF_KERNEL_DEPTH)
		return 1;
	/* A return address may already lie in the next function. */
	__u64 address = walk->scratch->kernel_addresses[depth] - (depth > 0);

	walk->scratch->sample.kernel_symbols[depth] = kernel_symbol_id(address, MAX_KERNEL_SYMBOLS);
	return 0;
}

/* One page at most: a read fails as a whole on a page that was never touched. */
static __always_inline void copy_piece(struct scratch *scratch, __u64 from, __u64 to)
{
	__u64 used = scratch->stack_size, size = to - from;

	barrier_var(size);
	if (size > PTS_BPF_PAGE || used > STACK_ROOM - PIECE_ROOM)
		return;
	struct pts_bpf_piece *piece = (void *)&scratch->stack[used];

	if (!read_user(piece + 1, size, from))
		return;
	piece->address = from;
	piece->size = size;
	scratch->stack_size = used + sizeof(*piece) + size;
}

static __always_inline __u64 page_of(__u64 address)
{
	return address & ~(__u64)(PTS_BPF_PAGE - 1);
}

static long copy_near_page(__u64 index, struct walk *walk)
{
	__u64 page = page_of(walk->low) + index * PTS_BPF_PAGE, end = page + PTS_BPF_PAGE;

	if (page >= walk->top)
		return 1;
	copy_piece(walk->scratch, index ? page : walk->low, end < walk->top ? end : walk->top);
	return 0;
}

static long copy_wanted_page(__u64 index, struct walk *walk)
{
	if (index >= PTS_BPF_WANTED_PAGES || !walk->wanted)
		return 1;
	__u64 page = walk->wanted->pages[index];
	bool is_near = page >= page_of(walk->low) && page < walk->near_end;

	/* Pages below the stack pointer are dead, unless it is on a signal's or a fibre's stack. */
	if (page && !is_near && (page > walk->low || walk->top == ~0ULL))
		copy_piece(walk->scratch, page, page + PTS_BPF_PAGE);
	return 0;
}

/* glibc puts a thread's control block above its stack. All ones if the top is not known. */
static __always_inline __u64 stack_top(struct task_struct *task, __u64 sp)
{
	const __u64 margin = 64; /* Covers the slots that the outermost frame's rule reads. */
	__u64 top = thread_pointer(task);

	if (task->pid == task->tgid || top < sp)
		top = task->mm->start_stack;
	return top >= sp ? (top + margin) & ~7ULL : ~0ULL;
}

static __always_inline void copy_user_stack(struct walk *walk, struct task_struct *task)
{
	struct pts_bpf_sample *sample = &walk->scratch->sample;
	__u64 sp = sample->registers[PTS_BPF_SP];

	walk->low = (sp - PTS_BPF_RED_ZONE) & ~7ULL;
	walk->near_end = page_of(walk->low) + PTS_BPF_NEAR_PAGES * PTS_BPF_PAGE;
	walk->top = stack_top(task, sp);
	if (pts_settings.gaps & PTS_BPF_NO_LOOP) {
#pragma unroll /* Linux 6.1 refuses a loop that the compiler happens to close without a jump. */
		for (__u64 i = 0; i < PTS_BPF_NEAR_PAGES; i++)
			copy_near_page(i, walk);
		return;
	}
	bpf_loop(PTS_BPF_NEAR_PAGES, copy_near_page, walk, 0);
	if (walk->top <= walk->near_end)
		return;
	walk->wanted = bpf_map_lookup_elem(&pts_wanted, &sample->head.tid);
	bpf_loop(PTS_BPF_WANTED_PAGES, copy_wanted_page, walk, 0);
}

/* A stack that cannot be had is one frame without a name, which still tells the mode. */
static __always_inline void name_kernel_stack(struct walk *walk,
					      struct bpf_perf_event_data *context)
{
	struct scratch *scratch = walk->scratch;

	scratch->sample.kernel_depth = 1;
	if (pts_settings.gaps & (PTS_BPF_NO_KERNEL_STACKS | PTS_BPF_NO_LOOP))
		return;
	long size = bpf_get_stack(context, scratch->kernel_addresses,
				  sizeof(scratch->kernel_addresses), 0);

	if (size <= 0)
		return;
	scratch->sample.kernel_depth = (__u64)size / sizeof(__u64);
	bpf_loop(scratch->sample.kernel_depth, name_kernel_frame, walk, 0);
}

static __always_inline void look_inside(struct scratch *scratch, struct task_struct *task,
					struct bpf_perf_event_data *context)
{
	struct walk walk = { .scratch = scratch };

	scratch->sample.head.state = read_mpi_state(task);
	if (in_kernel_mode(context))
		name_kernel_stack(&walk, context);
	if (task->mm) {
		read_user_registers(task, scratch->sample.registers);
		copy_user_stack(&walk, task);
	}
}

static __always_inline __u64 period_ns(void)
{
	return (pts_pace.period_ns ?: pts_settings.period_ns) * pts_pace.thinning;
}

/* Ticks are skipped while a hypervisor has the CPU or interrupts are off: they count here. */
static __always_inline __u64 weigh(__u64 switched_at, __u64 previous_tick, __u64 now)
{
	__u64 period = period_ns();
	__u64 since = switched_at > previous_tick ? switched_at : previous_tick;
	__u64 ticks = since ? (now - since + period / 2) / period : 1;

	return (ticks ?: 1) * period;
}

SEC("perf_event")
int pts_on_tick(struct bpf_perf_event_data *context)
{
	CHARGE_THIS_PROGRAM;
	__u64 cost_ns = take_spent_ns();
	__u32 cpu = bpf_get_smp_processor_id();
	struct scratch *scratch = bpf_map_lookup_elem(&pts_scratch, &cpu);

	if (!scratch)
		return 0;
	__u64 now = bpf_ktime_get_ns(), previous_tick = scratch->previous_tick;
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = find_or_admit_thread(task);

	if (scratch->restarts != pts_pace.restarts)
		previous_tick = now - period_ns();
	scratch->restarts = pts_pace.restarts;
	scratch->previous_tick = now;
	observe_node(context, thread, weigh(stint_start(cpu) ?: now, previous_tick, now),
		     weigh(now, now, now));
	if (!thread)
		return 0;
	observe_thread(context, thread, now);

	struct pts_bpf_sample *sample = &scratch->sample;
	enum access access = access_to_current();

	__builtin_memset(sample, 0, sizeof(*sample));
	sample->head = (struct pts_bpf_head){ PTS_BPF_SAMPLE, 0, thread->pid, thread->tid, now };
	sample->weight_ns = weigh(thread->switched_at, previous_tick, now);
	sample->cost_ns = cost_ns;
	sample->hooks_ns = thread->thrift.spent_ns;
	sample->hooks_shed = thread->thrift.has_shed;
	thread->thrift.spent_ns = thread->thrift.has_shed = 0;
	sample->cpu = cpu;
	scratch->stack_size = 0;
	if (access == READABLE) {
		report_counts(&scratch->counts, &sample->head);
		look_inside(scratch, task, context);
	} else if (access == FORBIDDEN) {
		sample->withheld = true;
		BPF_CORE_READ_STR_INTO(&sample->name, task, group_leader, comm);
	}

	__u64 stack_size = scratch->stack_size;

	if (stack_size > STACK_ROOM || !emit(sample, sizeof(*sample) + stack_size))
		__sync_fetch_and_add(&pts_losses.samples, 1);
	return 0;
}
