#include "agent/server.h"

#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "agent/markers.h"
#include "agent/recorder.h"
#include "base/clock.h"
#include "base/job_signals.h"
#include "base/message.h"

#define DRAINS_PER_S (PTS_NS_PER_S / PTS_BUDGET_TICK_NS)
#define TICKS_PER_CALM_DRAIN 5
#define FIRST_HELLO_TIMEOUT_NS (30 * PTS_NS_PER_S)

/* A descriptor that the server waits on. */
struct watch {
	enum {
		LISTENER,
		SIGNALS,
		ATTACHER, /* The command that attached us. We detach when it hangs up, or dies. */
		NEWCOMER,
		MEMBER,
		PROCESS,
		DEPARTED, /* A process that has taken its leave, but not ended yet. */
		LEAVER	  /* The connection on which it waits for the next flush. */
	} role;
	int fd;
	pid_t pid;
};

struct pts_server {
	int epoll;
	struct pts_table watches; /* By descriptor. */
	struct pts_recorder *recorder;
	struct pts_welcome welcome;
	size_t living; /* Processes that were admitted and have not ended. */
	bool has_admitted, relief_wanted, drain_wanted, flush_wanted, detach_wanted;
};

/* Takes the descriptor, even on failure. */
static int add_watch(struct pts_server *server, struct watch wanted, struct pts_err *err)
{
	PTS_AUTO(fd) int fd = wanted.fd;
	struct watch *watch =
		pts_table_obtain(&server->watches, &fd, sizeof(fd), sizeof(*watch), NULL);

	if (!watch)
		return pts_fail_memory(err);
	if (epoll_ctl(server->epoll, EPOLL_CTL_ADD, fd,
		      &(struct epoll_event){ .events = EPOLLIN, .data.ptr = watch })) {
		int rc = pts_fail(err, -errno, "cannot watch a process: %m");

		pts_table_remove(&server->watches, watch);
		return rc;
	}
	*watch = wanted;
	pts_move_fd(&fd);
	return 0;
}

static void remove_watch(struct pts_server *server, struct watch *watch)
{
	/* Closing is not enough while the loader holds a copy of the descriptor. */
	epoll_ctl(server->epoll, EPOLL_CTL_DEL, watch->fd, NULL);
	close(watch->fd);
	pts_table_remove(&server->watches, watch);
}

static int listen_for_job(struct pts_server *server, const char *job, struct pts_err *err)
{
	struct sockaddr_un address;
	socklen_t length = pts_link_address(job, &address);
	PTS_AUTO(fd) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) || listen(fd, SOMAXCONN))
		return pts_fail(err, -errno, "cannot listen for the job's processes: %m");
	return add_watch(server, (struct watch){ LISTENER, pts_move_fd(&fd) }, err);
}

static int listen_for_signals(struct pts_server *server, struct pts_err *err)
{
	sigset_t blocked = pts_job_signals();
	int fd = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK);

	if (fd < 0)
		return pts_fail(err, -errno, "cannot start the agent: %m");
	return add_watch(server, (struct watch){ SIGNALS, fd }, err);
}

int pts_server_start(const struct pts_settings *settings, struct pts_server **out,
		     struct pts_err *err)
{
	PTS_AUTO(server) struct pts_server *server = calloc(1, sizeof(*server));

	if (!server)
		return pts_fail_memory(err);
	server->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (server->epoll < 0)
		return pts_fail(err, -errno, "cannot start the agent: %m");
	int rc = listen_for_job(server, settings->job, err)
			 ?: pts_recorder_start(settings, server->epoll, &server->recorder, err);

	rc = rc ?: listen_for_signals(server, err);
	if (!rc && settings->attaches)
		rc = add_watch(server, (struct watch){ ATTACHER, dup(STDIN_FILENO) }, err);
	if (rc)
		return rc;
	server->welcome.trace_mode = settings->trace;
	server->welcome.first_allowance = pts_budget_first_allowance(settings);
	server->welcome.use_cycle_counter = server->recorder->timebase.use_cycle_counter;
	*out = PTS_MOVE(server);
	return 0;
}

void pts_server_free(struct pts_server *server)
{
	if (!server)
		return;
	/* First, so that nobody waits while the kernel takes the sampler down. */
	PTS_TABLE_EACH(struct watch, watch, &server->watches)
		remove_watch(server, watch);
	pts_recorder_free(server->recorder);
	pts_drop_fd(&server->epoll);
	free(server);
}

/* Anyone may connect, but only a process of the job is worth a note. */
static void note_other_user(struct pts_recorder *recorder, pid_t pid)
{
	pts_task_events_catch_up(&recorder->tasks, pts_clock_ns(CLOCK_MONOTONIC));
	if (pts_processes_find(&recorder->processes, pid))
		pts_node_log_note(&recorder->log,
				  "MPI calls are not recorded in a process that runs as another "
				  "user; run ptsample and the ranks as the same user.");
}

static int accept_newcomer(struct pts_server *server, int listener, struct pts_err *err)
{
	PTS_AUTO(fd) int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (fd < 0 && (errno == EMFILE || errno == ENFILE))
		return pts_fail(err, -errno, "the agent cannot admit a rank: %m; raise ulimit -Hn");
	if (fd < 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return 0;
	if (peer.uid != geteuid()) {
		note_other_user(server->recorder, peer.pid);
		return 0;
	}
	return add_watch(server, (struct watch){ NEWCOMER, pts_move_fd(&fd), peer.pid }, err);
}

static int admit(struct pts_server *server, const struct pts_hello *hello, pid_t sender,
		 int memory_fd, struct pts_err *err)
{
	bool is_rank = hello->role == PTS_HELLO_RANK;
	/* The sender is 0 if it is outside our PID namespace: then its numbers are not ours. */
	pid_t pid = sender && hello->role == PTS_HELLO_LAUNCHER ? (pid_t)hello->pid : sender;
	PTS_AUTO(fd) int pidfd = syscall(SYS_pidfd_open, pid, 0);

	if (pidfd < 0)
		return pts_fail(err, -errno, "cannot watch it: %m");
	int rc = is_rank ? pts_recorder_add_rank(server->recorder, pid, pidfd, memory_fd,
						 hello->state_tls_offset, err)
			 : pts_recorder_follow(server->recorder, pid, pidfd, err);

	rc = rc ?: add_watch(server, (struct watch){ PROCESS, pts_move_fd(&pidfd), pid }, err);
	server->living += !rc;
	return rc;
}

/* Markers alone do not keep us alive for a process that is followed already. */
static int admit_markers(struct pts_server *server, const struct pts_hello *hello, pid_t sender,
			 int memory_fd, struct pts_err *err)
{
	int rc = pts_markers_find_process(server->recorder, sender)
			 ? 0
			 : admit(server, hello, sender, -1, err);

	return rc ?: pts_markers_add(server->recorder, sender, memory_fd, err);
}

/* A batch system may kill us as soon as the last process ends, so we finish before it does. */
static void see_off(struct pts_server *server, struct watch *leaver)
{
	PTS_TABLE_EACH(struct watch, watch, &server->watches) {
		if (watch->role == PROCESS && watch->pid == leaver->pid) {
			pts_recorder_end(server->recorder, watch->pid);
			watch->role = DEPARTED;
			server->living--;
		}
	}
	leaver->role = LEAVER;
	server->flush_wanted = true;
}

static void release_leavers(struct pts_server *server)
{
	PTS_TABLE_EACH(struct watch, watch, &server->watches)
		if (watch->role == LEAVER)
			remove_watch(server, watch);
	server->flush_wanted = false;
}

/* Whatever goes wrong with one process, the others are still recorded. */
static void greet(struct pts_server *server, struct watch *watch)
{
	struct pts_node_log *log = &server->recorder->log;
	struct pts_hello hello;
	struct pts_err err;
	PTS_AUTO(fd) int memory_fd = -1;
	int rc = pts_message_receive(watch->fd, &hello, sizeof(hello), &memory_fd);

	if (rc == -EAGAIN)
		return;
	if (!rc && hello.version == PTS_LINK_VERSION && hello.role == PTS_HELLO_LEAVING) {
		see_off(server, watch);
		return;
	}
	if (!rc && hello.version == PTS_LINK_VERSION && hello.role == PTS_HELLO_LOADED) {
		pts_probes_greet(server->recorder, watch->pid, true);
		remove_watch(server, watch);
		return;
	}
	server->has_admitted = true;
	if (rc == -EPROTO || (!rc && hello.version != PTS_LINK_VERSION)) {
		pts_node_log_note(log,
				  "A process has the shim of another version of ptsample and is "
				  "left out; take that shim out of LD_PRELOAD.");
	} else if (!rc && hello.role == PTS_HELLO_NOTE) {
		pts_node_log_note(log, "%.*s", (int)sizeof(hello.text), hello.text);
	} else if (!rc && (hello.role == PTS_HELLO_MARKERS ? admit_markers : admit)(
				  server, &hello, watch->pid, memory_fd, &err)) {
		pts_node_log_note(log, "A process is left out: %s.", err.text);
	} else if (!rc) {
		watch->role = MEMBER;
		pts_message_send(watch->fd, &server->welcome, sizeof(server->welcome), -1);
		return;
	}
	remove_watch(server, watch);
}

static void hear_member(struct pts_server *server, struct watch *watch)
{
	char request;
	ssize_t size = recv(watch->fd, &request, sizeof(request), 0);

	if (size > 0) {
		pts_recorder_hear(server->recorder, watch->pid);
		server->relief_wanted = true;
	} else if (!size || errno != EAGAIN) {
		remove_watch(server, watch);
	}
}

static int handle(struct pts_server *server, struct watch *watch, struct pts_err *err)
{
	if (!watch) {
		server->drain_wanted = true;
	} else if (watch->role == LISTENER) {
		return accept_newcomer(server, watch->fd, err);
	} else if (watch->role == SIGNALS) {
		struct signalfd_siginfo received;

		server->flush_wanted |= read(watch->fd, &received, sizeof(received)) > 0;
	} else if (watch->role == ATTACHER) {
		server->detach_wanted = true;
	} else if (watch->role == NEWCOMER) {
		greet(server, watch);
	} else if (watch->role == MEMBER) {
		hear_member(server, watch);
	} else if (watch->role != PROCESS) {
		remove_watch(server, watch);
	} else {
		pts_recorder_end(server->recorder, watch->pid);
		server->living--;
		remove_watch(server, watch);
	}
	return 0;
}

/* Counts by the wall clock, so that all nodes disturb their ranks at the same instants. */
static int64_t current_drain(int *ms_to_next)
{
	const int64_t interval = PTS_NS_PER_S / DRAINS_PER_S;
	int64_t now = pts_clock_ns(CLOCK_REALTIME);

	*ms_to_next = (int)((interval - now % interval) / PTS_NS_PER_MS) + 1;
	return now / interval;
}

static bool is_time_to_drain(const struct pts_server *server, int64_t previous, int64_t tick)
{
	return tick != previous &&
	       (tick / TICKS_PER_CALM_DRAIN != previous / TICKS_PER_CALM_DRAIN ||
		!pts_recorder_can_wait(server->recorder));
}

int pts_server_run(struct pts_server *server, struct pts_err *err)
{
	int64_t give_up = pts_clock_ns(CLOCK_MONOTONIC) + FIRST_HELLO_TIMEOUT_NS;
	int timeout_ms;
	int64_t previous = current_drain(&timeout_ms);

	while (server->living ||
	       (!server->has_admitted && pts_clock_ns(CLOCK_MONOTONIC) < give_up)) {
		struct epoll_event events[64];
		int count = epoll_wait(server->epoll, events, PTS_COUNT(events), timeout_ms),
		    rc = 0;

		for (int i = 0; i < count && !rc; i++)
			rc = handle(server, events[i].data.ptr, err);

		if (server->detach_wanted)
			break;
		if (!pts_is_frozen(&server->recorder->freeze))
			pts_stats_tick(server->recorder->stats, false);
		pts_steering_tick(server->recorder);
		pts_freeze_tick(server->recorder);

		int64_t drain = current_drain(&timeout_ms);

		pts_pausing_tick(server->recorder, &timeout_ms);
		if (rc || (server->flush_wanted && server->living))
			rc = pts_recorder_flush(server->recorder, false, err) ?: rc;
		else if (drain / DRAINS_PER_S != previous / DRAINS_PER_S)
			rc = pts_recorder_keep_up(server->recorder, err);
		else if (server->drain_wanted || is_time_to_drain(server, previous, drain))
			pts_recorder_drain(server->recorder);
		else if (server->relief_wanted)
			pts_recorder_relieve(server->recorder);
		if (rc)
			return rc;
		if (server->flush_wanted && server->living)
			release_leavers(server);
		if (drain / DRAINS_PER_S != previous / DRAINS_PER_S)
			pts_status_update(server->recorder);
		server->relief_wanted = server->drain_wanted = false;
		previous = drain;
	}
	pts_freeze_abandon(server->recorder,
			   server->detach_wanted ? "ptsample detached" : "the job was killed");
	if (server->recorder->processes.is_attached)
		pts_recorder_detach(server->recorder);
	pts_stats_tick(server->recorder->stats, true);
	/* Before the end marker, as whoever waits for that may then move the folder. */
	pts_steering_stop(&server->recorder->steering);
	return pts_recorder_flush(server->recorder, true, err);
}
