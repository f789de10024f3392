/* Folded stacks: a line for each stack, with its CPU time in microseconds. */
#include "base/progress.h"
#include "reports/escape.h"
#include "reports/export/export.h"

#define NS_PER_US 1000

struct stack {
	const struct pts_path *path;
	int64_t ns;
};

struct folding {
	struct pts_export *export;
	struct pts_table stacks; /* By the address of the path. */
};

static void on_sample(void *context, const struct pts_export_sample *sample)
{
	struct folding *folding = context;
	const uintptr_t key = (uintptr_t)sample->stack.path;
	struct stack *stack = pts_export_obtain(folding->export, &folding->stacks, &key,
						sizeof(key), sizeof(*stack), NULL);

	if (!stack)
		return;
	stack->path = sample->stack.path;
	pts_accumulate(&stack->ns, sample->weight_ns);
}

/* Readers trim a line, take "#" for a comment, and a number before the weight for a second one. */
static bool would_mislead(const char *name, const char *at)
{
	if (at == name && (*at == ' ' || *at == '#'))
		return true;
	return *at == ';' || (*at == ' ' && !at[strspn(at, " .0123456789")]);
}

static void write_name(struct pts_export *export, const char *raw)
{
	PTS_AUTO(memory)
	char *name = pts_export_need(export, pts_escape_terminal(raw, strlen(raw)));

	for (const char *at = name; at && *at; at++) {
		if (would_mislead(name, at))
			fprintf(export->out, "\\x%02x", *at);
		else
			putc_unlocked(*at, export->out);
	}
}

void pts_export_folded(struct pts_export *export)
{
	struct folding folding = { export };
	PTS_TASK("exporting stacks", (int64_t) export->ranks.count);

	PTS_EACH(rank, &export->ranks) {
		pts_export_samples(export, *rank, on_sample, &folding);
		pts_progress_add(1);
	}
	pts_progress_results();
	PTS_TABLE_EACH(struct stack, stack, &folding.stacks) {
		if (!pts_export_goes_on(export) || !pts_export_unfold(export, stack->path))
			break;
		for (size_t i = 0; i < export->frames.count; i++) {
			fputs(i ? ";" : "", export->out);
			write_name(export, export->frames.items[i]->name);
		}
		fprintf(export->out, " %lld\n",
			(long long)(pts_add(stack->ns, NS_PER_US / 2) / NS_PER_US));
	}
	pts_table_clear(&folding.stacks);
}
