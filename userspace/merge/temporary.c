#include "merge/temporary.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"

static const int fatal_signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
				     SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ };
static const struct pts_temporary *guarded;

/* Without printf, since a signal handler calls it. */
void pts_temporary_path(const char *stem, size_t index, char path[PATH_MAX])
{
	char *end = stpcpy(path, stem);
	size_t scale = 1;

	if (!index)
		return;
	while (index / scale >= 10)
		scale *= 10;
	for (*end++ = '-'; scale; scale /= 10)
		*end++ = (char)('0' + index / scale % 10);
	*end = '\0';
}

static void remove_files(const struct pts_temporary *files)
{
	char path[PATH_MAX];

	for (size_t i = 0; i < files->count; i++) {
		pts_temporary_path(files->stem, i, path);
		unlink(path);
	}
}

static void remove_and_die(int number)
{
	remove_files(guarded);
	signal(number, SIG_DFL);
	raise(number);
}

/* A signal that is ignored, or that the program handles, does not end it. */
static void replace_handlers(sighandler_t from, sighandler_t to)
{
	for (size_t i = 0; i < PTS_COUNT(fatal_signals); i++) {
		struct sigaction action;

		if (!sigaction(fatal_signals[i], NULL, &action) && action.sa_handler == from)
			signal(fatal_signals[i], to);
	}
}

static int create_next(struct pts_temporary *files, mode_t mode)
{
	char path[PATH_MAX];

	pts_temporary_path(files->stem, files->count, path);
	PTS_AUTO(fd)
	int fd = files->count ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)
			      : mkostemp(files->stem, O_CLOEXEC);

	if (fd < 0)
		return -errno;
	files->count++;
	(void)fchmod(fd, mode); /* Some file systems have no modes to set. */
	return 0;
}

int pts_temporary_create(struct pts_temporary *files, const char *folder, size_t count, mode_t mode)
{
	sigset_t all, before;
	int rc = 0;

	if (snprintf(files->stem, sizeof(files->stem), "%s/.profile.db-XXXXXX", folder) >=
	    (int)sizeof(files->stem))
		return -ENAMETOOLONG;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	guarded = files;
	replace_handlers(SIG_DFL, remove_and_die);
	while (!rc && files->count < count)
		rc = create_next(files, mode);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return rc;
}

void pts_temporary_release(struct pts_temporary *files)
{
	remove_files(files);
	if (guarded == files) {
		replace_handlers(remove_and_die, SIG_DFL);
		guarded = NULL;
	}
	files->count = 0;
}
