#include "reports/html/report.h"

#include <limits.h>

#include "base/progress.h"
#include "reports/html/page.h"
#include "reports/output.h"

struct page_request {
	struct pts_request request; /* First, so that a scope leads back here. */
	const char *view;
};

int pts_page_write_queries(struct pts_page *page, const struct pts_block_query *queries,
			   size_t count, struct pts_err *err)
{
	int rc = 0;

	for (size_t i = 0; !rc && i < count; i++)
		rc = pts_block_write_query(page->scope->db, &queries[i], &page->document, err);
	return rc;
}

/* No part may run beside it: the pass looks names up through the same, unlocked, connection. */
static int run_pass(struct pts_page *page, struct pts_err *err)
{
	PTS_TASK("making the page", (int64_t)page->scope->ranks.numbers.count);

	return pts_pass_run(&page->pass, &page->bands, err);
}

static int write_document(struct pts_page *page, struct pts_err *err)
{
#define AS_WRITER(name) pts_page_write_##name,
	static int (*const parts[])(struct pts_page *,
				    struct pts_err *) = { PTS_PAGE_PARTS(AS_WRITER) };
	const struct page_request *asked = (const struct page_request *)page->scope->request;
	int rc = run_pass(page, err);

	if (rc)
		return rc;
	page->document = pts_document_begin(asked->request.out, asked->view);
	for (size_t i = 0; !rc && i < PTS_COUNT(parts); i++)
		rc = parts[i](page, err);
	return rc ?: pts_document_end(&page->document, err);
}

static int write_page(const struct pts_scope *scope, struct pts_err *err)
{
	PTS_AUTO(memory) struct pts_page *page = calloc(1, sizeof(*page));

	if (!page)
		return pts_fail_memory(err);
	page->scope = scope;

	int rc = pts_bands_choose(&page->bands, scope, err);

	rc = rc ?: write_document(page, err);
	pts_pass_release(&page->pass);
	pts_bands_release(&page->bands);
	return rc;
}

int pts_html_write(const struct pts_request *request, const char *view, struct pts_err *err)
{
	const struct page_request asked = { *request, view };

	return pts_scope_run(&asked.request, write_page, err);
}

int pts_html_save(struct pts_profile *profile, const char *path, const char *dir,
		  struct pts_err *err)
{
	PTS_AUTO(output) struct pts_output output = { 0 };
	char file[PATH_MAX + sizeof(PTS_HTML_FILE)];

	snprintf(file, sizeof(file), "%s/" PTS_HTML_FILE, path);

	int rc = pts_output_open(&output, file, path, err);
	const struct pts_request request = {
		.profile = profile,
		.dir = dir,
		.out = output.stream,
		.remarks = stderr,
		.window = { -INFINITY, INFINITY },
		.limit = -1,
	};

	rc = rc ?: pts_html_write(&request, NULL, err);
	return rc ?: pts_output_commit(&output, err);
}
