/* ptsample attach PID...: sample a job that was started without us, and leave it running. */
#include <argz.h>
#include <math.h>
#include <poll.h>
#include <sys/signalfd.h>

#include "agent/budget.h"
#include "agent/client.h"
#include "base/clock.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/record_events.h"
#include "cli/recording.h"
#include "control/folder.h"
#include "launch/targets.h"

#define OPTION_DURATION 4096 /* Beyond the keys of a recording's options. */
#define MOST_OPTIONS 32

struct attachment {
	struct recording recording;
	pts_pids pids;
	struct pts_targets targets;
	int64_t duration_ns; /* 0 for no limit. */
	int signals;
};

static void release_attachment(struct attachment *attachment)
{
	free(attachment->pids.items);
	pts_targets_release(&attachment->targets);
	pts_drop_fd(&attachment->signals);
}

static int take_option(void *context, int key, const char *value, struct pts_err *err)
{
	static const struct pts_amounts durations = { 0.01, 1e6, "s", "a number of seconds" };
	struct attachment *attachment = context;
	double seconds = 0;
	long number = 0;

	if (key == OPTION_DURATION) {
		int rc = pts_options_amount("--duration", value, &durations, &seconds, err);

		attachment->duration_ns = llround(seconds * PTS_NS_PER_S);
		return rc;
	}
	if (key != ARGP_KEY_ARG)
		return pts_recording_syntax()->take(&attachment->recording, key, value, err);
	if (pts_options_integer("PID", value, 1, INT_MAX, &number, err))
		return pts_fail(err, -EINVAL, "\"%s\" is no PID; give a process's number, from ps",
				value);
	return pts_pids_add(&attachment->pids, (pid_t)number, err);
}

/* The rest of a recording's options need the shim. */
static void list_options(struct argp_option options[MOST_OPTIONS])
{
	static const char *const shared[] = { "output", "sampler",  "node-rate",
					      "rate",	"budget",   "thin-after",
					      "events", "no-merge", "probe" };

	*options++ = (struct argp_option){ "duration", OPTION_DURATION, "S", 0,
					   "Detach after this time (default: on Ctrl-C, or when "
					   "the processes end)" };
	for (const struct argp_option *at = pts_recording_syntax()->options; at->name; at++)
		for (size_t i = 0; i < PTS_COUNT(shared); i++)
			if (!strcmp(at->name, shared[i]))
				*options++ = *at;
}

static int parse(struct attachment *attachment, int argc, char **argv, struct pts_err *err)
{
	struct pts_settings *settings = &attachment->recording.settings;
	struct argp_option options[MOST_OPTIONS] = { 0 };
	const struct pts_syntax syntax = {
		"ptsample attach",
		options,
		"PID...",
		"Sample a job that was started without ptsample, and leave it running.\v"
		"Give the PIDs of ranks, or that of mpirun, its daemon or a script for all their "
		"ranks on this node. MPI time is read from the stacks; calls and bytes are not "
		"counted. It needs the ebpf or the perf sampler.",
		take_option,
	};

	list_options(options);

	int rc = pts_options_parse(&syntax, argc, argv, attachment, err);

	if (rc)
		return rc;
	if (!attachment->pids.count)
		return pts_fail(err, -EINVAL, "no process to attach to; run ptsample attach PID");
	if (settings->sampler == PTS_SAMPLER_TIMER)
		return pts_fail(err, -EINVAL,
				"the timer sampler must be in a job from its start; attach with "
				"--sampler ebpf or perf");
	settings->rate_hz = settings->rate_hz ?: pts_budget_rate_hz(settings->budget_ppm);
	return pts_record_events_resolve(&attachment->recording, true, err);
}

static sigset_t detaching_signals(void)
{
	sigset_t set;
	struct sigaction hangup;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN) /* As by nohup. */
		sigaddset(&set, SIGHUP);
	return set;
}

static int catch_signals(struct attachment *attachment, struct pts_err *err)
{
	sigset_t set = detaching_signals();

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigprocmask(SIG_BLOCK, &set, NULL);
	attachment->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return attachment->signals < 0 ? pts_fail(err, -errno, "cannot attach: %m") : 0;
}

/* A further Ctrl-C is to end the merge. */
static void release_signals(const struct attachment *attachment)
{
	sigset_t set = detaching_signals();
	struct signalfd_siginfo received;

	while (read(attachment->signals, &received, sizeof(received)) > 0)
		;
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}

static int log_start(struct attachment *attachment, struct pts_err *err)
{
	size_t size = 0;
	PTS_AUTO(memory) char *words = pts_target_read(attachment->pids.items[0], "cmdline", &size);

	/* A process may have written over its last NUL; the buffer has another. */
	size = words ? size + (size && words[size - 1]) : 0;

	PTS_AUTO(memory) char **command = calloc(argz_count(words, size) + 1, sizeof(*command));

	if (!command)
		return pts_fail_memory(err);
	argz_extract(words, size, command);
	attachment->recording.command = command;
	attachment->recording.folder.is_attached = true;

	int rc = pts_recording_log_start(&attachment->recording, err);

	attachment->recording.command = NULL;
	return rc;
}

struct following {
	const char *job;
	int processes;
};

static int follow(void *context, pid_t pid, struct pts_err *err)
{
	struct following *following = context;

	if (!pts_agent_follow(following->job, pid, err))
		following->processes++;
	else if (pts_target_is_open(pid))
		return pts_fail(
			err, -EPERM,
			"the agent cannot follow process %d; raise ulimit -Hn, or attach as "
			"root",
			pid);
	return 0;
}

static int start(struct attachment *attachment, struct pts_err *err)
{
	struct recording *recording = &attachment->recording;
	struct following following = { recording->job };
	int rc = catch_signals(attachment, err) ?: pts_recording_name(recording, err);

	rc = rc ?: pts_settings_export(&recording->settings, err);
	rc = rc ?: pts_agent_start(&recording->agent_reports, err);
	if (rc)
		return rc;
	rc = log_start(attachment, err);
	PTS_EACH(root, &attachment->pids)
		rc = rc ?: pts_targets_walk(*root, follow, &following, err);
	if (!rc && !following.processes)
		rc = pts_fail(err, -ESRCH, "the job has just ended, so there is nothing to sample");
	if (rc) {
		shutdown(recording->agent_reports, SHUT_WR);
		(void)!pts_agent_wait(recording->agent_reports, &(struct pts_err){ "" });
	}
	return rc;
}

/* The agent reports when the processes have ended, and ends when we hang up, or die. */
static void sample(const struct attachment *attachment)
{
	int reports = attachment->recording.agent_reports;
	struct pollfd causes[] = { { reports, POLLIN }, { attachment->signals, POLLIN } };
	const struct timespec limit = { attachment->duration_ns / PTS_NS_PER_S,
					attachment->duration_ns % PTS_NS_PER_S };

	fprintf(stderr, "ptsample: attached, and recording into %s; Ctrl-C detaches\n",
		attachment->recording.folder.name);
	ppoll(causes, PTS_COUNT(causes), attachment->duration_ns ? &limit : NULL, NULL);
	shutdown(reports, SHUT_WR);
}

static int finish(struct attachment *attachment)
{
	struct recording *recording = &attachment->recording;
	int64_t end = pts_clock_ns(CLOCK_MONOTONIC);
	struct pts_err agent_err, log_err;
	int agent_rc = pts_agent_wait(recording->agent_reports, &agent_err);
	int log_rc = pts_folder_log_end(&recording->folder, end, 0, &log_err);

	pts_targets_release(&attachment->targets);
	release_signals(attachment);
	if (agent_rc || log_rc)
		fprintf(stderr, "ptsample: warning: %s\n", (agent_rc ? agent_err : log_err).text);
	pts_recording_conclude(recording, !agent_rc && !log_rc);
	return agent_rc || log_rc ? PTS_EXIT_FAILURE : 0;
}

int pts_command_attach(int argc, char **argv, struct pts_err *err)
{
	__attribute__((cleanup(release_attachment))) struct attachment attachment = {
		.recording = pts_recording_defaults(),
		.signals = -1,
	};
	struct recording *recording = &attachment.recording;

	recording->settings.trace = PTS_TRACE_OFF;
	recording->settings.attaches = true;

	int rc = parse(&attachment, argc, argv, err);

	if (rc)
		return rc == PTS_OPTIONS_HELPED ? 0 : PTS_EXIT_USAGE;
	pts_recording_occupy_streams();
	PTS_EACH(pid, &attachment.pids)
		rc = rc ?: pts_targets_add(&attachment.targets, *pid, err);
	if (rc || pts_folder_create(&recording->folder, recording->output,
				    attachment.targets.program, err))
		return PTS_EXIT_FAILURE;
	if (start(&attachment, err)) {
		pts_control_remove(recording->folder.path);
		pts_folder_discard(&recording->folder);
		return PTS_EXIT_FAILURE;
	}
	*err = (struct pts_err){ "" };
	sample(&attachment);
	return finish(&attachment);
}
