/* ptsample [OPTION...] -- COMMAND...: record, merge, and print the summary. */
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/random.h>

#include "agent/budget.h"
#include "agent/client.h"
#include "base/clock.h"
#include "base/programs.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/page_file.h"
#include "cli/record_events.h"
#include "cli/record_probes.h"
#include "cli/recording.h"
#include "control/folder.h"
#include "launch/preload.h"
#include "launch/program_name.h"
#include "loader/protocol.h"
#include "merge/profile.h"
#include "recording/folder.h"
#include "recording/node_logs.h"
#include "reports/text/summary.h"

#define REMOTE_END_TIMEOUT_NS (10 * PTS_NS_PER_S)

enum {
	OPTION_SAMPLER = 256,
	OPTION_RATE,
	OPTION_NODE_RATE,
	OPTION_BUDGET,
	OPTION_THIN_AFTER,
	OPTION_TRACE,
	OPTION_DELAY,
	OPTION_DURATION,
	OPTION_PROBE,
	OPTION_NO_MERGE
};

static const struct pts_amounts budgets = { 0.01, 100, "%", "a percentage of the run time" };
static const struct pts_amounts ages = { 0.1, 1e6, "s", "a number of seconds" };
static const struct pts_amounts delays = { 0, 1e7, "s", "a number of seconds" };
static const struct pts_amounts durations = { 0.01, 1e7, "s", "a number of seconds" };

static int take_option(void *context, int key, const char *value, struct pts_err *err)
{
	struct recording *recording = context;
	struct pts_settings *settings = &recording->settings;
	long rate = 0;
	double amount = 0;
	int rc = 0;

	switch (key) {
	case 'o':
		recording->output = value;
		return *value ? 0 : pts_fail(err, -EINVAL, "-o is empty; give it a folder's name");
	case 'e':
		return pts_record_events_add(recording, value, err);
	case OPTION_PROBE:
		return pts_record_probes_add(recording, value, err);
	case OPTION_SAMPLER:
		settings->sampler = rc =
			pts_options_choice("--sampler", value, pts_sampler_names, err);
		break;
	case OPTION_TRACE:
		settings->trace = rc = pts_options_choice("--trace", value, pts_trace_names, err);
		break;
	case OPTION_RATE:
		rc = pts_options_integer("--rate", value, 1, PTS_MAX_RATE_HZ, &rate, err);
		settings->rate_hz = (int)rate;
		break;
	case OPTION_NODE_RATE:
		rc = pts_options_integer("--node-rate", value, 0, PTS_MAX_STATS_RATE_HZ, &rate,
					 err);
		settings->stats_rate_hz = (int)rate;
		break;
	case OPTION_BUDGET:
		rc = pts_options_amount("--budget", value, &budgets, &amount, err);
		settings->budget_ppm = (int)lround(amount * 1e4);
		break;
	case OPTION_THIN_AFTER:
		rc = pts_options_amount("--thin-after", value, &ages, &amount, err);
		settings->pace.thin_after_ns = llround(amount * PTS_NS_PER_S);
		break;
	case OPTION_DELAY:
		rc = pts_options_amount("--delay", value, &delays, &amount, err);
		settings->delay_ns = llround(amount * PTS_NS_PER_S);
		break;
	case OPTION_DURATION:
		rc = pts_options_amount("--duration", value, &durations, &amount, err);
		settings->duration_ns = llround(amount * PTS_NS_PER_S);
		break;
	case OPTION_NO_MERGE:
		recording->merge = false;
		break;
	default:
		return pts_fail(err, -EINVAL, "\"%s\" is no option; put -- before the command",
				value);
	}
	return rc < 0 ? rc : 0;
}

static const struct argp_option options[] = {
	{ "output", 'o', "DIR", 0,
	  "Record into this new or empty folder (default: ptsample-NAME-N)" },
	{ "sampler", OPTION_SAMPLER, "NAME", 0, "auto (default), ebpf, perf or timer" },
	{ "node-rate", OPTION_NODE_RATE, "HZ", 0,
	  "Readings a second of CPUs and network (default: 10; 0 for no node statistics)" },
	{ "rate", OPTION_RATE, "HZ", 0,
	  "Samples a second on each CPU (default: 199, or fewer on a small budget)" },
	{ "budget", OPTION_BUDGET, "PCT", 0,
	  "The share of a rank's time that recording may take (default: 1)" },
	{ "thin-after", OPTION_THIN_AFTER, "S", 0,
	  "Record half as much after this time, and again whenever it doubles (default: 300)" },
	{ "trace", OPTION_TRACE, "MODE", 0,
	  "Timed MPI events: auto (default; as many as the budget allows), all or off" },
	{ "t", OPTION_TRACE, NULL, OPTION_ALIAS | OPTION_HIDDEN },
	{ "delay", OPTION_DELAY, "S", 0, "Begin to record so long after the job's start" },
	{ "duration", OPTION_DURATION, "S", 0, "Record for so long; the job then runs on" },
	{ "events", 'e', "LIST", 0,
	  "Count these events or groups (default: basic; none for no counters)" },
	{ "probe", OPTION_PROBE, "FUNCTION", 0, "Count and time its calls; may be repeated" },
	{ "no-merge", OPTION_NO_MERGE, NULL, 0, "Only record; the first report merges" },
	/* Like --t, abbreviations that scripts may use, and that other options would make
	   ambiguous. */
	{ "no", OPTION_NO_MERGE, NULL, OPTION_ALIAS | OPTION_HIDDEN },
	{ "n", OPTION_NO_MERGE, NULL, OPTION_ALIAS | OPTION_HIDDEN },
	{ 0 },
};

static const struct pts_syntax syntax = {
	"ptsample",
	options,
	"-- COMMAND...",
	"Profile an MPI job, or any command, without recompiling it:\n"
	"  ptsample -- mpirun -n 4 ./solver\v"
	"While it runs (each command has its own --help):\n"
	"  ptsample top DIR             watch a running job\n"
	"  ptsample ctl DIR ACTION      stacks, probes, freeze, pause and more\n"
	"  ptsample attach PID...       sample a job that was started without ptsample\n"
	"Then, or afterwards:\n"
	"  ptsample report DIR [VIEW]   profiles, source lines, MPI calls, timeline\n"
	"  ptsample query DIR SQL       the same figures as tables\n"
	"  ptsample export DIR ...      OTF2, Perfetto or folded stacks\n"
	"  ptsample predict DIR         the run on another machine, and what-ifs\n"
	"  ptsample diff A B            what changed between two recordings\n"
	"  ptsample scale DIR...        speedup, and what does not scale\n"
	"  ptsample calibrate ...       measure a machine, for predictions\n"
	"  ptsample merge DIR           build DIR/profile.db again\n"
	"  ptsample events [WORD]       the groups and events that -e takes\n"
	"  ptsample doctor              what this machine allows, and how to get more\n"
	"  ptsample --version",
	take_option,
};

const struct pts_syntax *pts_recording_syntax(void)
{
	return &syntax;
}

static int parse(struct recording *recording, int argc, char **argv, struct pts_err *err)
{
	int own = 1;

	while (own < argc && strcmp(argv[own], "--") != 0)
		own++;
	int rc = pts_options_parse(&syntax, own, argv, recording, err);

	if (rc)
		return rc;
	if (own + 1 >= argc)
		return pts_fail(err, -EINVAL, "no command to profile; run ptsample -- mpirun ...");
	recording->command = argv + own + 1;
	recording->settings.launched = recording->settings.pace.start;
	if (!recording->settings.rate_hz)
		recording->settings.rate_hz = pts_budget_rate_hz(recording->settings.budget_ppm);
	return 0;
}

/* Else a file of ours would take the number of a closed stream. The command still finds it closed.
 */
void pts_recording_occupy_streams(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	pts_drop_fd(&fd);
}

static void name_job(struct recording *recording, uint64_t job)
{
	snprintf(recording->job, sizeof(recording->job), "%016" PRIx64, job);
	recording->settings.job = recording->job;
	recording->settings.folder = recording->folder.path;
}

int pts_recording_name(struct recording *recording, struct pts_err *err)
{
	uint64_t job;

	if (getrandom(&job, sizeof(job), 0) < 0)
		return pts_fail(err, -errno, "cannot name the job: %m");
	name_job(recording, job);
	return 0;
}

static int prepare_child(struct recording *recording, struct pts_err *err)
{
	char shim[PATH_MAX];
	int rc = pts_preload_path(PTS_SHIM_FRONT_FILE, shim, err);

	rc = rc ?: pts_settings_export(&recording->settings, err);
	rc = rc ?: pts_child_prepare(&recording->child, recording->command, shim, err);
	/* The child has its own copy of these; for us they would hide the job's exit status. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return rc;
}

int pts_recording_prepare(struct recording *recording, uint64_t job, struct pts_err *err)
{
	name_job(recording, job);
	return prepare_child(recording, err);
}

int pts_recording_log_start(struct recording *recording, struct pts_err *err)
{
	return pts_folder_log_start(&recording->folder, recording->job, recording->command,
				    pts_trace_names[recording->settings.trace], err);
}

int pts_recording_release(struct recording *recording, struct pts_err *err)
{
	int rc = pts_child_release(&recording->child, err);

	return !rc ? 0 : rc == -ENOENT ? PTS_EXIT_NOT_FOUND : PTS_EXIT_CANNOT_RUN;
}

/* Returns 0 once the command runs, or else our exit status. */
static int start(struct recording *recording, struct pts_err *err)
{
	if (pts_recording_name(recording, err) || prepare_child(recording, err))
		return PTS_EXIT_OWN_FAILURE;
	if (pts_agent_start(&recording->agent_reports, err) ||
	    pts_recording_log_start(recording, err) ||
	    pts_agent_follow(recording->job, recording->child.pid, err)) {
		pts_child_cancel(&recording->child);
		return PTS_EXIT_OWN_FAILURE;
	}
	return pts_recording_release(recording, err);
}

static int summarize(const struct recording *recording, bool may_warn, struct pts_err *err)
{
	PTS_AUTO(profile) struct pts_profile *profile = NULL;
	int rc = pts_profile_open(recording->folder.path, NULL, &profile, err);

	if (rc)
		return rc;
	pts_page_file_write(profile, recording->folder.path, recording->folder.name, may_warn);
	return pts_summary_print(profile, recording->folder.name, stderr, err);
}

void pts_recording_conclude(const struct recording *recording, bool may_warn)
{
	struct pts_err err;

	pts_control_remove(recording->folder.path);
	if (!recording->merge)
		fprintf(stderr, "ptsample: recorded in %s\n", recording->folder.name);
	else if (summarize(recording, may_warn, &err))
		fprintf(stderr, "ptsample: no summary: %s\n", err.text);
}

/* The job has run, so a failure from here on is a warning: the exit status is the job's. */
static void finish(struct recording *recording, int exit_status)
{
	struct pts_err log_err, agent_err, nodes_err;
	int log_rc = pts_folder_log_end(&recording->folder, pts_clock_ns(CLOCK_MONOTONIC),
					exit_status, &log_err);
	int agent_rc = pts_agent_wait(recording->agent_reports, &agent_err);
	int nodes_rc =
		pts_node_logs_await(recording->folder.path, REMOTE_END_TIMEOUT_NS, &nodes_err);

	/* One cause often fails all three. The first knows most about it. */
	const char *warning = agent_rc ? agent_err.text : log_rc ? log_err.text : nodes_err.text;
	bool has_failed = agent_rc || log_rc || nodes_rc;

	if (has_failed)
		fprintf(stderr, "ptsample: warning: %s\n", warning);
	pts_recording_conclude(recording, !has_failed);
}

/* A launcher within a rank starts a job of its own. */
static bool is_one_of_several_ranks(char **command, struct pts_identity *identity)
{
	return pts_identity_of(0, identity) == PTS_IDENTITY_FOUND && identity->size != 1 &&
	       !pts_is_launcher(command[0]);
}

struct recording pts_recording_defaults(void)
{
	return (struct recording){
		.merge = true,
		.settings.stats_rate_hz = PTS_DEFAULT_STATS_RATE_HZ,
		.settings.budget_ppm = PTS_DEFAULT_BUDGET_PPM,
		.settings.pace = { pts_clock_ns(CLOCK_REALTIME), PTS_DEFAULT_THIN_AFTER_NS },
	};
}

int pts_command_record(int argc, char **argv, struct pts_err *err)
{
	struct recording recording = pts_recording_defaults();
	struct pts_identity identity;
	int rc = parse(&recording, argc, argv, err);

	if (rc)
		return rc == PTS_OPTIONS_HELPED ? 0 : PTS_EXIT_OWN_FAILURE;
	pts_recording_occupy_streams();

	bool is_rank = is_one_of_several_ranks(recording.command, &identity);

	if (pts_record_events_resolve(&recording, !is_rank || !identity.rank, err))
		return PTS_EXIT_OWN_FAILURE;
	if (is_rank)
		return pts_record_as_rank(&recording, &identity, err);
	if (pts_folder_create(&recording.folder, recording.output,
			      pts_program_name(recording.command), err))
		return PTS_EXIT_OWN_FAILURE;
	rc = start(&recording, err);
	if (rc) {
		pts_control_remove(recording.folder.path);
		pts_folder_discard(&recording.folder);
		return rc;
	}
	*err = (struct pts_err){ "" };

	int status = pts_child_wait(&recording.child);

	finish(&recording, pts_child_exit_status(status));
	pts_child_mirror_signal(status);
	return pts_child_exit_status(status);
}
