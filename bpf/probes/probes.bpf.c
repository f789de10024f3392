/*
 * Counts and times the calls of probed functions. A return probe would replace the return address,
 * which breaks exceptions and our own unwinding. So exits have plain breakpoints too, and an exit
 * belongs to the entry that had the same stack pointer.
 */
#include "bpf/probes/shared.h"
#include "bpf/probes/x86_64.h"
#include "bpf/task_id.h"

#define MAX_DEPTH 128 /* Deeper calls are counted, but not timed. */

struct call {
	__u64 sp, start, clock;
	__u32 id, switches;
};

struct calls {
	__u32 tid, depth;
	__u32 goes_on; /* The probe whose next entry is no new call. */
	struct call open[MAX_DEPTH];
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct calls);
} pts_calls SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, PTS_PROBE_SLOTS);
	__type(key, __u32);
	__type(value, struct pts_probe_slot);
} pts_slots SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, PTS_PROBE_RING_BYTES);
} pts_visits SEC(".maps");

char pts_license[] SEC("license") = "GPL";

static __always_inline struct pts_probe_slot *slot_of(__u32 id)
{
	const __u32 place = id % PTS_PROBE_SLOTS;
	struct pts_probe_slot *slot = bpf_map_lookup_elem(&pts_slots, &place);

	return slot && slot->id == id ? slot : NULL;
}

/* The compiler may add before it compares, so Linux 6.1 needs the remainder as a bound. */
static __always_inline struct call *call_at(struct calls *calls, __u32 place)
{
	if (place >= MAX_DEPTH)
		return NULL;
	barrier_var(place);
	return &calls->open[place % MAX_DEPTH];
}

static __always_inline struct call *innermost(struct calls *calls)
{
	return call_at(calls, calls->depth - 1);
}

/* An exception or a longjmp has left those below sp, at a time that nobody saw. */
static __noinline void abandon_below(struct calls *calls, __u64 sp)
{
	for (int i = 0; i < MAX_DEPTH; i++) {
		const struct call *call = innermost(calls);

		if (!call || call->sp >= sp)
			return;
		struct pts_probe_slot *slot = slot_of(call->id);

		if (slot)
			__sync_fetch_and_add(&slot->buckets[0].calls, 1);
		calls->depth--;
	}
}

static __always_inline void enter(struct calls *calls, struct pts_probe_slot *slot,
				  struct call call, bool is_timed)
{
	struct call *place = call_at(calls, calls->depth);

	__sync_fetch_and_add(&slot->entries, 1);
	if (!is_timed || !place) {
		__sync_fetch_and_add(&slot->buckets[0].calls, 1);
		return;
	}
	call.start = bpf_ktime_get_ns();
	*place = call;
	calls->depth++;
}

/* Global, so that the verifier follows its branches once. */
__noinline int pts_bits_of(__u64 value)
{
	int bits = 1;

#pragma unroll
	for (int step = 32; step; step /= 2) {
		if (value >> step) {
			value >>= step;
			bits += step;
		}
	}
	return bits;
}

/* A call that sees no change of the clock has run throughout, if only just before a freeze. */
static __always_inline __u64 duration_of(const struct call *call, __u64 clock, __u64 end)
{
	if (clock == call->clock)
		return end - call->start;
	__s64 ns = pts_probe_clock_at(clock, end) - pts_probe_clock_at(call->clock, call->start);

	return ns > 0 ? ns : 0;
}

static __always_inline void leave(struct calls *calls, struct pts_probe_slot *slot,
				  const struct call *call, __u32 switches)
{
	struct pts_probe_visit visit = { call->start, bpf_ktime_get_ns(), call->id, calls->tid,
					 --calls->depth };
	/* How long MPI_Pcontrol had recording off is not known here. */
	bool is_timed = switches == call->switches;
	__u64 duration = is_timed ? duration_of(call, slot->clock, visit.end) : 0;
	__u64 bucket = is_timed ? pts_bits_of(duration) : 0;

	barrier_var(bucket);
	if (bucket >= PTS_PROBE_BUCKETS)
		return;
	__sync_fetch_and_add(&slot->buckets[bucket].sum_ns, duration);
	__sync_fetch_and_add(&slot->buckets[bucket].calls, 1);
	if (slot->logs_visits)
		bpf_ringbuf_output(&pts_visits, &visit, sizeof(visit), BPF_RB_NO_WAKEUP);
}

/* The loader has checked the process, but it may have changed hands since. */
static __always_inline bool is_callers(const struct task_struct *task)
{
	return pts_settings.unrestricted ||
	       (has_callers_ids(task->real_cred) && is_unprivileged(task->real_cred));
}

/* Odd while MPI_Pcontrol has recording off. */
static __always_inline __u32 read_switches(const struct pts_probe_slot *slot)
{
	__u64 address = slot->switches_address;
	__u32 count;

	if (!address || access_to_current() != READABLE)
		return 0;
	return read_user(&count, sizeof(count), address) ? count : 0;
}

/* Global for the same reason. Returns 0. */
__noinline int pts_pass(__u32 id, __u32 role, __u64 sp, __u32 switches)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct calls *calls =
		bpf_task_storage_get(&pts_calls, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	struct pts_probe_slot *slot = slot_of(id);

	if (!slot)
		return 0;
	__u64 clock = slot->clock;
	bool is_recorded = !(clock & PTS_PROBE_PAUSED) && !(switches % 2);

	if (!calls) {
		__sync_fetch_and_add(&slot->entries, role & PTS_PROBE_ENTERS && is_recorded);
		return 0;
	}
	bool enters = role & PTS_PROBE_ENTERS && calls->goes_on != id;

	calls->goes_on = role & PTS_PROBE_GOES_ON ? id : 0;
	abandon_below(calls, sp + enters);
	if (enters && is_recorded)
		enter(calls, slot, (struct call){ sp, .clock = clock, id, switches },
		      !(role & PTS_PROBE_IS_UNTIMED));

	const struct call *call = innermost(calls);

	if (role & PTS_PROBE_LEAVES && call && call->sp == sp && call->id == id)
		leave(calls, slot, call, switches);
	return 0;
}

static __always_inline void identify_thread(struct task_struct *task)
{
	struct calls *calls =
		bpf_task_storage_get(&pts_calls, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (calls && !calls->tid)
		calls->tid = agent_side_id(task);
}

static __always_inline int on_breakpoint(struct pt_regs *registers)
{
	__u64 cookie = bpf_get_attach_cookie(registers);
	__u32 id = cookie >> 32, role = cookie;
	struct task_struct *task = bpf_get_current_task_btf();
	struct pts_probe_slot *slot = slot_of(id);

	if (!slot || !(role & PTS_PROBE_IS_TRIAL || is_callers(task)))
		return 0;
	__sync_fetch_and_add(
		role & PTS_PROBE_IS_STEPPED ? &slot->stepped_hits : &slot->emulated_hits, 1);
	if (role & PTS_PROBE_IS_CONDITIONAL && !jumps(registers, role & PTS_PROBE_CONDITION))
		role &= ~(PTS_PROBE_LEAVES | PTS_PROBE_GOES_ON);
	identify_thread(task);
	return pts_pass(id, role, stack_pointer_at(registers), read_switches(slot));
}

/* The kernel ties a program to one way of attaching it. */
SEC("uprobe")
int pts_by_link(struct pt_regs *registers)
{
	on_breakpoint(registers);
	return 0;
}

SEC("uprobe")
int pts_by_event(struct pt_regs *registers)
{
	on_breakpoint(registers);
	return 0;
}
