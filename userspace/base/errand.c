#include "base/errand.h"

static void *run(void *data)
{
	struct pts_errand *errand = data;

	errand->rc = errand->work(errand->context, &errand->err);
	return NULL;
}

void pts_errand_start(struct pts_errand *errand)
{
	errand->is_running = !pthread_create(&errand->thread, NULL, run, errand);
	if (!errand->is_running)
		run(errand);
}

int pts_errand_await(struct pts_errand *errand, struct pts_err *err)
{
	if (errand->is_running)
		pthread_join(errand->thread, NULL);
	errand->is_running = false;

	const int rc = errand->rc;

	if (rc)
		*err = errand->err;
	errand->rc = 0;
	return rc;
}
