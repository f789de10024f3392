#include "merge/model.h"

#include <stdarg.h>

#include "base/lock.h"
#include "merge/changes.h"
#include "merge/clocks.h"
#include "merge/frozen.h"
#include "merge/model_masks.h"
#include "merge/model_parts.h"

int pts_model_load(const char *dir, struct pts_model **out, struct pts_err *err)
{
	return pts_model_reload(dir, NULL, out, err);
}

static int index_processes(struct pts_model *model, struct pts_err *err)
{
	PTS_EACH(rank, &model->ranks)
		PTS_EACH(process, &rank->processes) {
			int64_t number = *process;
			int64_t *owner = pts_table_obtain(&rank->node->ranks_by_process, &number,
							  sizeof(number), sizeof(*owner), NULL);

			if (!owner)
				return pts_fail_memory(err);
			*owner = rank->rank;
		}
	return 0;
}

static int link_hosts(struct pts_model *model, struct pts_err *err)
{
	struct pts_table latest = { 0 };
	int rc = 0;

	PTS_EACH(node, &model->nodes) {
		node->first_of_host = node;
		if (!node->host)
			continue;
		struct pts_node **before = pts_table_obtain(&latest, node->host, strlen(node->host),
							    sizeof(void *), NULL);

		if (!before) {
			rc = pts_fail_memory(err);
			break;
		}
		if (*before) {
			(*before)->next_of_host = node;
			node->first_of_host = (*before)->first_of_host;
		}
		*before = node;
	}
	pts_table_clear(&latest);
	return rc;
}

int pts_model_reload(const char *dir, sqlite3 *saved, struct pts_model **out, struct pts_err *err)
{
	PTS_AUTO(model) struct pts_model *model = calloc(1, sizeof(*model));

	if (!model)
		return pts_fail_memory(err);
	model->complete = true;

	int rc = pts_model_read_logs(model, dir, err);

	rc = rc ?: pts_clocks_align(model, saved, err);
	rc = rc ?: pts_frozen_cut_out(model, err);
	rc = rc ?: pts_model_read_changes(model, err);
	rc = rc ?: pts_model_find_ranks(model, err);
	rc = rc ?: pts_model_number_ranks(model, err);
	rc = rc ?: index_processes(model, err);
	rc = rc ?: link_hosts(model, err);
	rc = rc ?: pts_model_read_pauses(model, err);
	rc = rc ?: pts_clocks_note(model, err);
	if (!rc)
		*out = PTS_MOVE(model);
	return rc;
}

void pts_rank_release(struct pts_rank *rank)
{
	PTS_TABLE_EACH(struct pts_site, site, &rank->sites)
		free(site->function);
	pts_table_clear(&rank->sites);
	pts_table_clear(&rank->threads);
	free(rank->processes.items);
	free(rank->library);
	free(rank->library_file);
}

void pts_model_free(struct pts_model *model)
{
	if (!model)
		return;
	PTS_EACH(rank, &model->ranks)
		pts_rank_release(rank);
	PTS_EACH(node, &model->nodes) {
		pts_log_free(node->log);
		pts_table_clear(&node->ranks_by_process);
		free(node->file);
		free(node->host);
		free(node->sampler);
		free(node->map.knots.items);
		free(node->freezes.list.items);
	}
	pts_model_free_masks(model);
	pts_log_free(model->job_log);
	pts_table_clear(&model->notes);
	free(model->ranks.items);
	free(model->nodes.items);
	free(model->frozen.list.items);
	free(model->command);
	free(model);
}

static int compare_with_rank(const void *number, const void *rank)
{
	return pts_compare(*(const int64_t *)number, ((const struct pts_rank *)rank)->rank);
}

struct pts_rank *pts_model_rank(const struct pts_model *model, int64_t rank)
{
	if (!model->ranks.count)
		return NULL;
	/* Numbers leave gaps only where logs are missing. */
	if ((uint64_t)rank < model->ranks.count && model->ranks.items[rank].rank == rank)
		return &model->ranks.items[rank];
	return bsearch(&rank, model->ranks.items, model->ranks.count, sizeof(struct pts_rank),
		       compare_with_rank);
}

int pts_model_narrow(const struct pts_model *model, const bool *is_kept, struct pts_model *few,
		     struct pts_err *err)
{
	*few = *model;
	memset(&few->ranks, 0, sizeof(few->ranks));
	for (size_t i = 0; i < model->ranks.count; i++) {
		if (is_kept && !is_kept[i])
			continue;
		struct pts_rank *copy = PTS_PUSH(&few->ranks);

		if (!copy)
			return pts_fail_memory(err);
		*copy = model->ranks.items[i];
	}
	return 0;
}

struct pts_site *pts_rank_site(const struct pts_rank *rank, int64_t id)
{
	return pts_table_find(&rank->sites, &id, sizeof(id));
}

int pts_rank_thread(const struct pts_rank *rank, int64_t tid)
{
	const struct pts_listed_thread *thread = pts_table_find(&rank->threads, &tid, sizeof(tid));

	return thread ? thread->number : -1;
}

int pts_model_note(struct pts_model *model, struct pts_err *err, const char *format, ...)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct pts_err note;
	char text[sizeof(note.text)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	/* Like an error, a note is one line. */
	pts_err_set(&note, "%s", text);
	PTS_HOLD(&lock);

	if (!pts_table_obtain(&model->notes, note.text, strlen(note.text), 0, NULL))
		return pts_fail_memory(err);
	return 0;
}
