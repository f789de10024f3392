#include "reports/text/census.h"

#include <sys/param.h>

#include "base/figure.h"
#include "reports/escape.h"
#include "reports/rank_groups.h"

#define MOST_GROUPS 16
#define MOST_LINKS_TOLD 8
#define MOST_FRAMES 24
#define OUTER_FRAMES 3
#define NOTABLE_AGE_NS (500 * PTS_NS_PER_MS)
#define NOTABLE_WAIT_NS (100 * PTS_NS_PER_MS)

/* Ranks that compute are all on different lines, so they are shown more coarsely until they fit. */
enum grain {
	BY_LINE,
	BY_FUNCTION,
	BY_OUTER_FUNCTIONS
};

/* A text in the making. It starts as { 0 }. */
struct draft {
	char *text;
	size_t size;
	FILE *out;
};

static void pts_drop_draft(struct draft *draft)
{
	if (draft->out)
		fclose(draft->out);
	free(draft->text);
}

static FILE *begin(struct draft *draft)
{
	return draft->out = open_memstream(&draft->text, &draft->size);
}

static struct pts_rank_group *file_under(struct draft *draft, struct pts_table *groups, int rank)
{
	return fflush(draft->out) ? NULL : pts_rank_groups_add(groups, draft->text, rank);
}

static void note_wait(struct pts_rank_group *group, int64_t still_ns)
{
	if (group->members.ranks.count == 1 || still_ns < group->shortest_ns)
		group->shortest_ns = still_ns;
}

static const char *activity_of(const struct pts_whereabouts_row *row)
{
	if (row->state == 'F')
		return "frozen";
	if (row->state == 'T' || row->state == 't')
		return "stopped";
	if (row->site)
		return "in MPI";
	if (row->state == 'D')
		return "blocked in the kernel";
	return row->state == 'R' ? "computing" : "asleep";
}

static const char *caveat_of(const struct pts_whereabouts_row *row)
{
	if (row->source == PTS_STACK_SEARCHED)
		return "; outer frames are guessed";
	if (row->source == PTS_STACK_SITE)
		return "; only the call is known";
	if (row->source == PTS_STACK_UNKNOWN)
		return "; no stack can be read, and there is no sample";
	if (row->source == PTS_STACK_SAMPLED &&
	    (row->age_ns >= NOTABLE_AGE_NS || (row->state != 'R' && !row->site)))
		return "; no stack can be read, so this is the last sample";
	return "";
}

static void write_frame(const struct pts_line *line, bool with_line, FILE *out)
{
	fputs("    ", out);
	pts_escape_print(out, line->function->name);
	if (with_line && line->file) {
		fputs(" (", out);
		pts_escape_print(out, basename(line->file));
		fprintf(out, ":%d)", line->line);
	}
	fputc('\n', out);
}

/* The heading's end, then the frames from the innermost to main. */
static void write_stack(const struct pts_census *census, const struct pts_found_thread *thread,
			enum grain grain, FILE *out)
{
	const struct pts_site *site =
		pts_rank_site(&census->model->ranks.items[thread->rank], thread->row.site);
	const struct pts_line *const *lines = census->lines.items + thread->first_line;
	size_t first = 0, end = 0;

	while (end < thread->line_count &&
	       (!end || strcmp(lines[end - 1]->function->name, "main") != 0))
		end++;
	if (site || thread->row.state == 'S')
		grain = BY_LINE;
	fprintf(out, "%s%s\n", activity_of(&thread->row), caveat_of(&thread->row));
	if (site)
		write_frame(&(struct pts_line){ site->callee }, false, out);
	if (grain == BY_OUTER_FUNCTIONS) {
		first = end - MIN(end, OUTER_FRAMES);
		fputs("    ...\n", out);
	}
	for (size_t i = first; i < end && i < first + MOST_FRAMES; i++)
		write_frame(lines[i], grain == BY_LINE, out);
	if (end > first + MOST_FRAMES || (thread->is_cut && end == thread->line_count))
		fputs("    ...\n", out);
}

static bool add_thread(const struct pts_census *census, const struct pts_found_thread *thread,
		       enum grain grain, struct pts_table *groups)
{
	PTS_AUTO(draft) struct draft draft = { 0 };

	if (!begin(&draft))
		return false;
	write_stack(census, thread, grain, draft.out);

	struct pts_rank_group *group =
		file_under(&draft, groups, census->model->ranks.items[thread->rank].rank);

	if (group && thread->row.source == PTS_STACK_SAMPLED && *caveat_of(&thread->row))
		group->oldest_ns = MAX(group->oldest_ns, thread->row.age_ns);
	return group;
}

static const char *absence_of(const struct pts_stall *stall)
{
	if (stall->kind == PTS_STALL_FINALIZED)
		return "ended\n";
	return stall->kind == PTS_STALL_EXITED ? "ended without MPI_Finalize\n" : "no answer\n";
}

static bool group_stacks(const struct pts_census *census, enum grain grain,
			 struct pts_table *groups)
{
	size_t next = 0;

	pts_rank_groups_clear(groups);
	for (size_t rank = 0; rank < census->model->ranks.count; rank++) {
		size_t first = next;

		for (; next < census->threads.count && census->threads.items[next].rank == rank;
		     next++)
			if (!add_thread(census, &census->threads.items[next], grain, groups))
				return false;
		if (next == first &&
		    !pts_rank_groups_add(groups, absence_of(census->hang->stalls[rank]),
					 census->model->ranks.items[rank].rank))
			return false;
	}
	return true;
}

static void print_stack(struct pts_rank_group *group, FILE *out)
{
	const char *text = pts_table_key(group), *frames = strchrnul(text, '\n');

	pts_rank_set_write(&group->members, true, out);
	fprintf(out, ": %.*s", (int)(frames - text), text);
	if (group->oldest_ns)
		fprintf(out, ", %s%s old", group->members.ranks.count > 1 ? "up to " : "",
			pts_figure_duration(pts_seconds(group->oldest_ns)).text);
	fprintf(out, "%s\n", frames);
}

/* The text has a tab where the awaited ranks go. */
static void print_wait(struct pts_rank_group *group, FILE *out)
{
	const char *text = pts_table_key(group), *tab = strchrnul(text, '\t');

	fputs("  ", out);
	pts_rank_set_write(&group->members, true, out);
	fprintf(out, ", %s in %.*s", pts_figure_duration(pts_seconds(group->shortest_ns)).text,
		(int)(tab - text), text);
	if (*tab) {
		pts_rank_set_write(&group->awaited, false, out);
		fputs(tab + 1, out);
	}
	fputc('\n', out);
}

static bool print_groups(struct pts_table *groups, void (*print)(struct pts_rank_group *, FILE *),
			 FILE *out)
{
	struct pts_rank_set rest = { 0 };
	size_t shown = 0;
	bool is_whole = true;

	PTS_TABLE_EACH(struct pts_rank_group, group, groups) {
		if (shown++ < MOST_GROUPS) {
			print(group, out);
			continue;
		}
		PTS_EACH(rank, &group->members.ranks)
			is_whole &= pts_rank_set_add(&rest, *rank);
	}
	if (rest.ranks.count) {
		pts_rank_set_write(&rest, true, out);
		fprintf(out, ": in %zu more places\n\n", shown - MOST_GROUPS);
	}
	free(rest.ranks.items);
	return is_whole;
}

static bool print_stacks(const struct pts_census *census, struct pts_table *groups, FILE *out)
{
	for (enum grain grain = BY_LINE; grain <= BY_OUTER_FUNCTIONS; grain++) {
		if (!group_stacks(census, grain, groups))
			return false;
		if (pts_table_count(groups) <= MOST_GROUPS)
			break;
	}
	return print_groups(groups, print_stack, out);
}

static const char *need_of(const struct pts_holdup *hold)
{
	static const char *const needs[] = {
		[PTS_HOLD_NONE] = "for whom is not known",
		[PTS_HOLD_UNDER_WAY] = "data may be under way with \t",
		[PTS_HOLD_NO_SEND] = "for \t to send",
		[PTS_HOLD_OTHER_SEND] = "for \t to send with this tag and communicator",
		[PTS_HOLD_NO_RECEIVE] = "for \t to receive",
		[PTS_HOLD_ANY_SOURCE] = "for any rank to send",
		[PTS_HOLD_NOT_ENTERED] = "for \t to enter",
		[PTS_HOLD_OTHER_COLLECTIVE] = "\t called another collective",
	};

	return hold->reason == PTS_HOLD_UNDER_WAY && !hold->awaited_count ? "data may be under way"
									  : needs[hold->reason];
}

static bool add_awaited(const struct pts_hang *hang, const struct pts_holdup *hold,
			struct pts_rank_group *group)
{
	const size_t *awaited = hang->deadlock->awaited.items + hold->first_awaited;

	if (hold->reason == PTS_HOLD_ANY_SOURCE || !hold->awaited_count ||
	    group->last_party == hold->first_awaited + 1)
		return true;
	group->last_party = hold->first_awaited + 1;
	for (size_t i = 0; i < hold->awaited_count; i++)
		if (!pts_rank_set_add(&group->awaited, hang->model->ranks.items[awaited[i]].rank))
			return false;
	return true;
}

static bool add_wait(const struct pts_hang *hang, size_t rank, struct pts_table *groups)
{
	PTS_AUTO(draft) struct draft call = { 0 };
	PTS_AUTO(draft) struct draft draft = { 0 };
	const struct pts_holdup *hold = &hang->deadlock->holds[rank];
	const struct pts_stall *stall = hang->stalls[rank];

	if (!begin(&call) || !begin(&draft))
		return false;
	pts_hang_write_call(hang, rank, call.out);
	if (fflush(call.out))
		return false;
	pts_escape_print(draft.out, call.text);
	fprintf(draft.out, ": %s%s", need_of(hold),
		stall->flags & PTS_STALL_HAS_THREADS ? "; another thread may call MPI" : "");

	struct pts_rank_group *group =
		file_under(&draft, groups, hang->model->ranks.items[rank].rank);

	if (group)
		note_wait(group, stall->still_ns);
	return group && add_awaited(hang, hold, group);
}

static bool print_waits(const struct pts_hang *hang, struct pts_table *groups, FILE *out)
{
	pts_rank_groups_clear(groups);
	for (size_t rank = 0; rank < hang->model->ranks.count; rank++) {
		const struct pts_stall *stall = hang->stalls[rank];

		if (stall->kind >= PTS_STALL_OPAQUE && stall->kind <= PTS_STALL_ANY &&
		    stall->still_ns >= NOTABLE_WAIT_NS && !add_wait(hang, rank, groups))
			return false;
	}
	fputs(pts_table_count(groups) ? "Who waits for whom\n"
				      : "No rank has been in one MPI call for long.\n",
	      out);
	return print_groups(groups, print_wait, out);
}

static bool print_verdict(const struct pts_hang *hang, FILE *out)
{
	if (!hang->deadlock->stuck) {
		fputs("No deadlock is evident.\n\n", out);
		return true;
	}
	fprintf(out, "\nDeadlock, for %s\n",
		pts_figure_duration(pts_seconds(hang->deadlock->hung_ns)).text);
	for (size_t i = 0;; i++) {
		PTS_AUTO(draft) struct draft sentence = { 0 };

		if (!begin(&sentence))
			return false;
		if (!pts_hang_write_sentence(hang, i, MOST_LINKS_TOLD, sentence.out))
			break;
		if (fflush(sentence.out))
			return false;
		fputs("  ", out);
		pts_escape_print(out, sentence.text);
		fputc('\n', out);
	}
	fprintf(out, "  %s\n\n", pts_hang_advice(hang));
	return true;
}

int pts_census_print(const struct pts_census *census, FILE *out, struct pts_err *err)
{
	struct pts_table groups = { 0 };
	bool has_mpi = census->model->ranks.count && census->model->ranks.items[0].is_mpi;
	bool is_done = print_stacks(census, &groups, out) &&
		       (!has_mpi || (print_waits(census->hang, &groups, out) &&
				     print_verdict(census->hang, out)));

	pts_rank_groups_clear(&groups);
	return is_done ? 0 : pts_fail_memory(err);
}
