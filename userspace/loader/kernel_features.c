#include "loader/kernel_features.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <string.h>

#include "base/array.h"
#include "bpf/records.h"
#include "loader/kernel_types.h"

/* clang-format off */
#define TRACEPOINT(name, gap) { "tp_btf/" #name, "btf_trace_" #name, gap }
#define HELPER(name, gap) { "BPF_FUNC_" #name, BPF_FUNC_##name, gap }
/* clang-format on */

static const struct {
	const char *section, *type;
	uint32_t gap;
} tracepoints[] = {
	TRACEPOINT(sched_switch, PTS_BPF_NO_OFF_CPU),
	TRACEPOINT(sched_process_fork, PTS_BPF_NO_FORKS),
	TRACEPOINT(sched_process_exec, PTS_BPF_NO_EXECS),
	TRACEPOINT(sched_wakeup, PTS_BPF_NO_WAKEUPS),
	TRACEPOINT(sched_process_exit, PTS_BPF_NO_EXITS),
	TRACEPOINT(sock_send_length, PTS_BPF_NO_SOCKETS),
	TRACEPOINT(sock_recv_length, PTS_BPF_NO_SOCKETS),
	TRACEPOINT(tcp_retransmit_skb, PTS_BPF_NO_RETRANSMITS),
	TRACEPOINT(kfree_skb, PTS_BPF_NO_DROPS),
};

static const struct {
	const char *name;
	enum bpf_func_id id;
	uint32_t gap;
} helpers[] = {
	HELPER(snprintf, PTS_BPF_NO_KERNEL_NAMES),
	HELPER(get_stack, PTS_BPF_NO_KERNEL_STACKS),
	HELPER(loop, PTS_BPF_NO_LOOP),
};

static const struct btf_type *find_type(const struct btf *btf, const char *name, uint32_t kind)
{
	int id = btf__find_by_name_kind(btf, name, kind);

	return id > 0 ? btf__type_by_id(btf, id) : NULL;
}

static bool has_enumerator(const struct btf *btf, const struct btf_type *type, const char *name)
{
	for (int i = 0; type && i < btf_vlen(type); i++)
		if (!strcmp(btf__name_by_offset(btf, btf_enum(type)[i].name_off), name))
			return true;
	return false;
}

/* Also looks inside members that have no name. */
static bool has_member(const struct btf *btf, const struct btf_type *type, const char *name)
{
	for (int i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];

		if (member->name_off ? !strcmp(btf__name_by_offset(btf, member->name_off), name)
				     : has_member(btf, btf__type_by_id(btf, member->type), name))
			return true;
	}
	return false;
}

/* Their numbers differ from kernel to kernel. False if this one gives no reasons. */
static bool name_drop_reasons(const struct btf *btf, struct pts_drop_reasons *out)
{
	static const char prefix[] = "SKB_DROP_REASON_";
	const struct btf_type *type = find_type(btf, "skb_drop_reason", BTF_KIND_ENUM);

	for (int i = 0; type && i < btf_vlen(type); i++) {
		const char *name = btf__name_by_offset(btf, btf_enum(type)[i].name_off);
		uint32_t value = (uint32_t)btf_enum(type)[i].val;

		if (value < PTS_COUNT(out->names) && !strncmp(name, prefix, strlen(prefix)))
			snprintf(out->names[value], sizeof(*out->names), "%s",
				 name + strlen(prefix));
	}
	return type;
}

int pts_kernel_features_probe(const struct btf *programs, int types_fd,
			      struct pts_kernel_features *out, struct pts_err *err)
{
	PTS_AUTO(btf) struct btf *btf = btf__parse_raw(PTS_KERNEL_BTF);

	if (!btf)
		return pts_fail(err, -ENOENT,
				"cannot read " PTS_KERNEL_BTF "; eBPF needs a kernel built "
				"with CONFIG_DEBUG_INFO_BTF");
	const struct btf_type *helper_ids = find_type(btf, "bpf_func_id", BTF_KIND_ENUM);

	*out = (struct pts_kernel_features){
		.shows_dumpable =
			has_member(btf, find_type(btf, "task_struct", BTF_KIND_STRUCT),
				   "exec_state") ||
			has_member(btf, find_type(btf, "mm_struct", BTF_KIND_STRUCT), "user_ns"),
	};
	for (size_t i = 0; i < PTS_COUNT(tracepoints); i++)
		if (!find_type(btf, tracepoints[i].type, BTF_KIND_TYPEDEF))
			out->gaps |= tracepoints[i].gap;
	if (!name_drop_reasons(btf, &out->drop_reasons))
		out->gaps |= PTS_BPF_NO_DROP_REASONS;
	if (!has_member(btf, find_type(btf, "task_io_accounting", BTF_KIND_STRUCT), "read_bytes"))
		out->gaps |= PTS_BPF_NO_DISK_BYTES;
	/* A kernel may know a helper and still keep it from this type of program. */
	for (size_t i = 0; i < PTS_COUNT(helpers); i++)
		if (!has_enumerator(btf, helper_ids, helpers[i].name) ||
		    !libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, helpers[i].id, NULL))
			out->gaps |= helpers[i].gap;
	return pts_kernel_types_write(btf, programs, types_fd, err);
}

uint32_t pts_kernel_features_gap_of(const char *section)
{
	for (size_t i = 0; i < PTS_COUNT(tracepoints); i++)
		if (!strcmp(tracepoints[i].section, section))
			return tracepoints[i].gap;
	return 0;
}
