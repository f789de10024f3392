/*
 * Usage: causes [STEP AMOUNT]...
 *
 * Every rank takes the steps in order, each in a function of its own; take_step() lists them. Files
 * go to the current folder. At its end a rank prints the kernel's own counters, as a line of JSON.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STEP static __attribute__((noinline)) void
#define PAGE 4096L
#define MIB (1L << 20)

static int rank, ranks;
static char block[MIB];

static void check(int ok, const char *what)
{
	if (!ok) {
		perror(what);
		MPI_Abort(MPI_COMM_WORLD, 1);
	}
}

static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

STEP compute(long ms)
{
	for (long end = cpu_ms() + ms; cpu_ms() < end;)
		for (volatile int i = 0; i < 100000; i++)
			;
}

/* One minor fault a page. */
STEP touch_pages(long pages)
{
	for (long left = pages; left > 0; left -= MIB / PAGE) {
		volatile char *memory =
			mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		check(memory != MAP_FAILED, "mmap");
		for (long page = 0; page < left && page < MIB / PAGE; page++)
			memory[page * PAGE] = 1;
		munmap((void *)memory, MIB);
	}
}

static int open_own_file(int flags)
{
	char name[32];

	snprintf(name, sizeof(name), "causes.%d", rank);

	int fd = open(name, flags, 0600);

	check(fd >= 0, name);
	return fd;
}

STEP write_synced(long mib)
{
	int fd = open_own_file(O_WRONLY | O_CREAT | O_TRUNC);

	for (long i = 0; i < mib; i++)
		check(write(fd, block, MIB) == MIB && !fsync(fd), "write");
	close(fd);
}

/* After write_synced: one major fault a page. */
STEP map_uncached(long pages)
{
	int fd = open_own_file(O_RDONLY);
	volatile char *memory = mmap(NULL, pages * PAGE, PROT_READ, MAP_SHARED, fd, 0);

	check(memory != MAP_FAILED && !madvise((void *)memory, pages * PAGE, MADV_RANDOM), "mmap");
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	for (long page = 0; page < pages; page++)
		(void)memory[page * PAGE];
	munmap((void *)memory, pages * PAGE);
	close(fd);
}

/* Fills the page cache, which a tight memory cgroup must reclaim. */
STEP fill_cache(long mib)
{
	int fd = open_own_file(O_RDWR | O_CREAT | O_TRUNC);

	check(!ftruncate(fd, mib * MIB), "ftruncate");
	for (long i = 0; i < mib; i++)
		check(read(fd, block, MIB) == MIB, "read");
	close(fd);
}

/* Reads every page of the file causes.RANK, which the caller has made, again and again. */
STEP sweep_file(long times)
{
	int fd = open_own_file(O_RDONLY);
	long size = lseek(fd, 0, SEEK_END);
	volatile char *memory = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	check(memory != MAP_FAILED, "mmap");
	for (long i = 0; i < times * size; i += PAGE)
		(void)memory[i % size];
	munmap((void *)memory, size);
	close(fd);
}

/* A log of small records, each of which is on the disk before the next. */
STEP append_synced(long records)
{
	int fd = open_own_file(O_WRONLY | O_CREAT | O_TRUNC | O_SYNC);

	for (long i = 0; i < records; i++)
		check(write(fd, block, 16 * PAGE) == 16 * PAGE, "write");
	close(fd);
}

static void *compute_in_thread(void *ms)
{
	compute(*(long *)ms);
	return NULL;
}

STEP compute_in_two_threads(long ms)
{
	pthread_t thread;

	check(!pthread_create(&thread, NULL, compute_in_thread, &ms), "thread");
	compute(ms);
	pthread_join(thread, NULL);
}

STEP nap(long ms)
{
	check(!usleep(ms * 1000), "usleep");
}

STEP nap_often(long times)
{
	for (long i = 0; i < times; i++)
		usleep(100);
}

STEP read_slow_pipe(long ms)
{
	int ends[2];

	check(!pipe(ends), "pipe");

	pid_t child = fork();

	if (!child)
		_exit(usleep(ms * 1000));
	close(ends[1]);
	check(!read(ends[0], block, 1), "read");
	close(ends[0]);
	waitpid(child, NULL, 0);
}

static void *sleep_in_thread(void *ms)
{
	usleep(*(long *)ms * 1000);
	return NULL;
}

STEP join_slow_thread(long ms)
{
	pthread_t thread;

	check(!pthread_create(&thread, NULL, sleep_in_thread, &ms) && !pthread_join(thread, NULL),
	      "thread");
}

/* Even ranks send, in pieces that the next rank answers with one byte. */
STEP send_to_next(long mib)
{
	const int piece = MIB / 16, peer = rank ^ 1;

	for (long i = 0; peer < ranks && i < mib * MIB / piece; i++) {
		if (rank % 2)
			MPI_Recv(block, piece, MPI_CHAR, peer, 0, MPI_COMM_WORLD,
				 MPI_STATUS_IGNORE);
		MPI_Send(block, rank % 2 ? 1 : piece, MPI_CHAR, peer, 0, MPI_COMM_WORLD);
		if (!(rank % 2))
			MPI_Recv(block, 1, MPI_CHAR, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
}

/* Of the main thread. */
static double run_queue_s(void)
{
	char line[128] = "";
	FILE *file = fopen("/proc/thread-self/schedstat", "re");

	check(file && fgets(line, sizeof(line), file), "schedstat");
	fclose(file);
	return strtod(line + strcspn(line, " "), NULL) / 1e9;
}

static void take_step(const char *name, long amount)
{
	static const struct {
		const char *name;
		void (*take)(long amount);
	} steps[] = {
		{ "compute", compute },
		{ "touch", touch_pages },
		{ "write", write_synced },
		{ "map", map_uncached },
		{ "cache", fill_cache },
		{ "nap", nap },
		{ "naps", nap_often },
		{ "pipe", read_slow_pipe },
		{ "join", join_slow_thread },
		{ "send", send_to_next },
		{ "sweep", sweep_file },
		{ "append", append_synced },
		{ "threads", compute_in_two_threads },
	};

	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++)
		if (!strcmp(name, steps[i].name)) {
			steps[i].take(amount);
			return;
		}
	check(0, name);
}

int main(int argc, char **argv)
{
	struct rusage usage;

	MPI_Init(&argc, &argv);

	double queued_s = -run_queue_s();

	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	for (int i = 1; i + 1 < argc; i += 2)
		take_step(argv[i], strtol(argv[i + 1], NULL, 10));
	MPI_Barrier(MPI_COMM_WORLD);
	queued_s += run_queue_s();
	MPI_Finalize();
	getrusage(RUSAGE_SELF, &usage);
	printf("{\"rank\": %d, \"run_queue_s\": %f, \"minor_faults\": %ld, \"major_faults\": %ld, "
	       "\"disk_read_bytes\": %ld, \"disk_write_bytes\": %ld, \"sleeps\": %ld, "
	       "\"preemptions\": %ld}\n",
	       rank, queued_s, usage.ru_minflt, usage.ru_majflt, usage.ru_inblock * 512,
	       usage.ru_oublock * 512, usage.ru_nvcsw, usage.ru_nivcsw);
	return 0;
}
