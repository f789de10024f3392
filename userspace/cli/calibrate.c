#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "analysis/machine.h"
#include "base/cleanup.h"
#include "base/system.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "gauge/protocol.h"
#include "launch/child.h"
#include "reports/output.h"

#define EXAMPLE "ptsample calibrate -o cluster.ini -- mpirun -n 4"

struct answer {
	char text[1 << 15];
	char fault[256];
	long lines, left;
	int last_lines; /* Copies of the last one. */
};

static int take(void *output, int key, const char *value, struct pts_err *err)
{
	if (key != 'o')
		return pts_fail(err, -EINVAL, "put -- before the launcher, as in " EXAMPLE);
	*(const char **)output = value;
	return 0;
}

static const struct pts_syntax syntax = {
	"ptsample calibrate",
	(const struct argp_option[]){ { "output", 'o', "FILE", 0, "The machine file to write" },
				      { 0 } },
	"-o FILE -- LAUNCHER...",
	"Measure a machine for ptsample predict, in under 20 s. Give the launcher's words without "
	"a "
	"program, for two nodes or more with as many ranks on each as your jobs have."
	"\vExample:\n  " EXAMPLE,
	take,
};

/* Before the measuring, which may wait in a queue. An interruption then leaves no draft behind. */
static int check_output(const char *path, struct pts_err *err)
{
	PTS_AUTO(output) struct pts_output output = { 0 };

	return pts_output_open(&output, path, "", err);
}

/* Into a file: a pipe would stay open as long as any daemon that the launcher leaves behind. */
static int launch(char **launcher, int count, int out, int *status, struct pts_err *err)
{
	PTS_AUTO(memory) char **words = (char **)calloc((size_t)count + 2, sizeof(*words));
	posix_spawn_file_actions_t actions;
	char gauge[PATH_MAX];
	pid_t pid;
	int rc = words ? pts_private_path("ptsample-gauge", gauge, err) : pts_fail_memory(err);

	if (rc)
		return rc;
	memcpy(words, launcher, (size_t)count * sizeof(*words));
	words[count] = gauge;
	signal(SIGCHLD, SIG_DFL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	rc = posix_spawnp(&pid, words[0], &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (rc)
		return pts_fail(err, -rc, "cannot run %s: %m; check the name and your PATH",
				words[0]);
	waitpid(pid, status, 0);
	return 0;
}

static const char *after(const char *line, const char *mark)
{
	const char *found = strstr(line, mark);

	return found ? found + strlen(mark) : NULL;
}

/* Takes the first copy of each line that has come through whole. */
static void take_line(struct answer *answer, const char *message)
{
	const size_t used = strlen(answer->text);
	char *end;
	const long left = strtol(message, &end, 10);
	const size_t length = strtoul(end, &end, 10);

	if (*end++ != ':' || strcspn(end, "\r\n") != length)
		return;
	answer->last_lines += !left;
	if (answer->lines && left != answer->left - 1)
		return;
	snprintf(answer->text + used, sizeof(answer->text) - used, "%.*s\n", (int)length, end);
	answer->lines++;
	answer->left = left;
}

/* What the launcher itself has said before the gauge spoke goes on to the user. */
static void read_answer(FILE *in, struct answer *answer)
{
	char line[1024];
	const char *rest;

	rewind(in);
	while (fgets(line, sizeof(line), in)) {
		if ((rest = after(line, PTS_GAUGE_LINE)))
			take_line(answer, rest);
		else if ((rest = after(line, PTS_GAUGE_FAULT)))
			snprintf(answer->fault, sizeof(answer->fault), "%.*s",
				 (int)strcspn(rest, "\r\n"), rest);
		else if (!answer->lines)
			fputs(line, stderr);
	}
}

static int measure(char **launcher, int count, struct answer *answer, struct pts_err *err)
{
	PTS_AUTO(file) FILE *out = fdopen(memfd_create("gauge", MFD_CLOEXEC), "a+");
	int status = 0;

	if (!out)
		return pts_fail(err, -errno, "cannot start %s: %m; raise ulimit -n", *launcher);

	const int rc = launch(launcher, count, fileno(out), &status, err);

	if (rc)
		return rc;
	read_answer(out, answer);
	if (*answer->fault)
		return pts_fail(err, -ENOTSUP, "%s", answer->fault);
	if (status)
		return pts_fail(err, -ECHILD,
				"%s failed with status %d; see that these words can start an MPI "
				"program, and that every node has ptsample at the same path",
				*launcher, pts_child_exit_status(status));
	if (!answer->lines || answer->left)
		return pts_fail(err, -ENODATA,
				"no measurement came back from %s; give a launcher without a "
				"program, and let it pass on the output",
				*launcher);
	if (answer->last_lines > PTS_GAUGE_COPIES)
		return pts_fail(
			err, -EPROTO,
			"the processes do not form one MPI world; use the mpirun of the MPI "
			"that is in LD_LIBRARY_PATH");
	return 0;
}

/* The old file is replaced only by one that is whole and can be read. */
static int save(const char *text, const char *path, bool *is_file, struct pts_err *err)
{
	PTS_AUTO(output) struct pts_output output = { 0 };
	struct pts_machine machine;
	int rc = pts_machine_parse(text, &machine, err);

	if (rc)
		return pts_fail(err, rc,
				"the launcher garbled the measurement; let it pass on the output "
				"as it is");
	rc = pts_output_open(&output, path, "", err);
	if (rc)
		return rc;
	*is_file = output.draft;
	fputs(text, output.stream);
	return pts_output_commit(&output, err);
}

/* The figures and any warning, without the advice on editing and the curves. */
static void show(const char *text, const char *output)
{
	const char *advice = strstr(text, "; A machine"), *figures = strstr(text, "[machine]");
	const char *curves = strstr(text, ".one_way]");

	if (advice && figures) {
		fwrite(text, 1, (size_t)(advice - text), stderr);
		curves = curves ? memrchr(text, '\n', (size_t)(curves - text)) : strchr(text, '\0');
		printf("%.*s\n", (int)(curves - figures), figures);
	}
	printf("Wrote %s. Give it to ptsample predict DIR --machine.\n", output);
}

int pts_command_calibrate(int argc, char **argv, struct pts_err *err)
{
	static struct answer answer;
	const char *output = "";
	bool is_file = false;
	int own = 1;

	while (own < argc && strcmp(argv[own], "--") != 0)
		own++;

	const int rc = pts_options_parse(&syntax, own, argv, (void *)&output, err);

	if (rc)
		return rc == PTS_OPTIONS_HELPED ? 0 : PTS_EXIT_USAGE;
	if (!*output || own + 1 >= argc) {
		pts_err_set(err, "no %s; run it as in " EXAMPLE, *output ? "launcher" : "-o FILE");
		return PTS_EXIT_USAGE;
	}
	if (check_output(output, err) || measure(argv + own + 1, argc - own - 1, &answer, err) ||
	    save(answer.text, output, &is_file, err))
		return PTS_EXIT_FAILURE;
	if (is_file)
		show(answer.text, output);
	return 0;
}
