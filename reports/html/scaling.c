#include "reports/html/scaling.h"

#include "reports/html/block.h"
#include "reports/text/compare.h"

static int write_kind(struct pts_document *document, const struct pts_scaling *scaling,
		      bool was_told, struct pts_err *err)
{
	PTS_AUTO(block)
	struct pts_block *block =
		pts_block_create("scaling", PTS_KB, "is_weak was_told work_growth");

	PTS_BLOCK_ADD(block, pts_cell_integer(scaling->kind == PTS_SCALING_WEAK),
		      pts_cell_integer(was_told), pts_cell_real(scaling->work_growth));
	return pts_block_write(block, document, err);
}

static int write_runs(struct pts_document *document, const struct pts_digest *runs, size_t count,
		      struct pts_err *err)
{
	PTS_AUTO(block)
	struct pts_block *block = pts_block_create(
		"scaling_runs", PTS_MB,
		"name command sampler ranks seconds complete sample_s exit_status paused_s");

	for (const struct pts_digest *run = runs; run < runs + count; run++)
		PTS_BLOCK_ADD(block, pts_cell_text(run->name), pts_cell_text(run->command),
			      pts_cell_text(run->sampler), pts_cell_integer(run->ranks),
			      pts_cell_real(run->parts[PTS_PART_WALL]),
			      pts_cell_integer(run->is_complete), pts_cell_real(run->sample_s),
			      pts_cell_integer(run->exit_status), pts_cell_real(run->paused_s));
	return pts_block_write(block, document, err);
}

static int write_sizes(struct pts_document *document, const struct pts_scaling *scaling,
		       struct pts_err *err)
{
	PTS_AUTO(block)
	struct pts_block *block =
		pts_block_create("scaling_sizes", PTS_MB,
				 "ranks runs seconds min_s max_s ideal_s speedup efficiency "
				 "serial_fraction compute_s mpi_s waiting_s off_cpu_s");

	PTS_EACH(size, &scaling->sizes)
		PTS_BLOCK_ADD(block, pts_cell_integer(size->ranks), pts_cell_integer(size->runs),
			      pts_cell_real(size->parts[PTS_PART_WALL]),
			      pts_cell_real(size->shortest_s), pts_cell_real(size->longest_s),
			      pts_cell_real(size->ideal_s), pts_cell_real(size->speedup),
			      pts_cell_real(size->efficiency), pts_cell_real(size->serial_fraction),
			      pts_cell_real(size->parts[PTS_PART_COMPUTE]),
			      pts_cell_real(size->parts[PTS_PART_MPI]),
			      pts_cell_real(size->parts[PTS_PART_WAITING]),
			      pts_cell_real(size->parts[PTS_PART_OFF_CPU]));
	return pts_block_write(block, document, err);
}

static int write_losses(struct pts_document *document, const struct pts_scaling *scaling,
			struct pts_err *err)
{
	PTS_AUTO(block)
	struct pts_block *block =
		pts_block_create("scaling_losses", PTS_MB,
				 "name is_site base_s ideal_s seconds lost_s error_s within_error");

	PTS_EACH(loss, &scaling->losses) {
		const struct pts_label label = pts_compare_label(loss->item);

		PTS_BLOCK_ADD(block, pts_cell_text(label.text),
			      pts_cell_integer(loss->item->site != NULL),
			      pts_cell_real(loss->base_s), pts_cell_real(loss->ideal_s),
			      pts_cell_real(loss->seconds), pts_cell_real(loss->lost_s),
			      pts_cell_real(loss->error_s),
			      pts_cell_integer(loss->is_within_error));
	}
	return pts_block_write(block, document, err);
}

int pts_html_write_scaling(const struct pts_request *request, const struct pts_digest *runs,
			   size_t count, const struct pts_scaling *scaling, bool was_told,
			   struct pts_err *err)
{
	struct pts_document document = pts_document_begin(request->out, "scaling");
	int rc = write_kind(&document, scaling, was_told, err);

	rc = rc ?: write_runs(&document, runs, count, err);
	rc = rc ?: write_sizes(&document, scaling, err);
	rc = rc ?: write_losses(&document, scaling, err);
	return rc ?: pts_document_end(&document, err);
}
