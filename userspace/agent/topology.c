#include "agent/topology.h"

#include <hwloc.h>
#include <hwloc/linux.h>
#include <pthread.h>
#include <zlib.h>

#include "base/clock.h"

PTS_DEFINE_DROP(bitmap, struct hwloc_bitmap_s, hwloc_bitmap_free)

struct pts_topology {
	struct pts_series_set *series;
	pthread_t thread;
	bool is_running;
	hwloc_topology_t found; /* The thread's until it is joined. NULL if it failed. */
};

static void *discover(void *data)
{
	struct pts_topology *topology = data;
	hwloc_topology_t found;

	if (hwloc_topology_init(&found))
		return NULL;
	/* That back end would visit every CPU, and so interrupt each rank. */
	hwloc_topology_set_components(found, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
	hwloc_topology_set_flags(found, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
	if (hwloc_topology_load(found))
		hwloc_topology_destroy(found);
	else
		topology->found = found;
	return NULL;
}

struct pts_topology *pts_topology_start(struct pts_series_set *series)
{
	struct pts_topology *topology = calloc(1, sizeof(*topology));

	if (!topology)
		return NULL;
	topology->series = series;
	/* Plug-ins find devices, and load graphics drivers to do so. */
	setenv("HWLOC_PLUGINS_PATH", "", 1);
	errno = pthread_create(&topology->thread, NULL, discover, topology);
	topology->is_running = !errno;
	if (errno)
		pts_series_lack(series, "topology and bindings", "cannot start a thread: %m");
	return topology;
}

void pts_topology_free(struct pts_topology *topology)
{
	if (!topology)
		return;
	if (topology->is_running)
		pthread_join(topology->thread, NULL);
	if (topology->found)
		hwloc_topology_destroy(topology->found);
	free(topology);
}

static int64_t index_above(hwloc_topology_t found, hwloc_obj_t cpu, hwloc_obj_type_t type)
{
	hwloc_obj_t above = hwloc_get_ancestor_obj_by_type(found, type, cpu);

	return above ? (int64_t)above->logical_index : -1;
}

static int64_t cache_bytes(hwloc_topology_t found, hwloc_obj_t cpu, hwloc_obj_type_t type)
{
	hwloc_obj_t cache = hwloc_get_ancestor_obj_by_type(found, type, cpu);

	return cache ? (int64_t)cache->attr->cache.size : 0;
}

static void log_cpus(const struct pts_topology *topology)
{
	hwloc_topology_t found = topology->found;

	for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(found, HWLOC_OBJ_PU, cpu));)
		pts_writer_append(topology->series->writer, pts_stream_of(PTS_KIND_CPU, 0),
				  &(struct pts_cpu_row){
					  .time = pts_clock_ns(CLOCK_MONOTONIC),
					  .cpu = cpu->os_index,
					  .core = index_above(found, cpu, HWLOC_OBJ_CORE),
					  .package = index_above(found, cpu, HWLOC_OBJ_PACKAGE),
					  .numa_node = hwloc_bitmap_first(cpu->nodeset),
					  .l1_bytes = cache_bytes(found, cpu, HWLOC_OBJ_L1CACHE),
					  .l2_bytes = cache_bytes(found, cpu, HWLOC_OBJ_L2CACHE),
					  .l3_bytes = cache_bytes(found, cpu, HWLOC_OBJ_L3CACHE),
					  .l3 = index_above(found, cpu, HWLOC_OBJ_L3CACHE),
				  });
}

static bool is_known(const struct pts_topology *topology)
{
	return topology && !topology->is_running && topology->found;
}

int pts_topology_log(struct pts_topology *topology, bool wait)
{
	if (topology && topology->is_running &&
	    !(wait ? pthread_join : pthread_tryjoin_np)(topology->thread, NULL)) {
		topology->is_running = false;
		if (topology->found)
			log_cpus(topology);
		else
			pts_series_lack(topology->series, "topology and bindings",
					"hwloc cannot read /sys; see what lstopo says");
	}
	return is_known(topology) ? hwloc_get_nbobjs_by_type(topology->found, HWLOC_OBJ_NUMANODE)
				  : 0;
}

void pts_topology_log_binding(struct pts_topology *topology, uint32_t process, pid_t pid,
			      uint64_t *last_hash)
{
	PTS_AUTO(bitmap) hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
	PTS_AUTO(memory) char *list = NULL;

	if (!is_known(topology) || !allowed ||
	    hwloc_linux_get_tid_cpubind(topology->found, pid, allowed) ||
	    hwloc_bitmap_list_asprintf(&list, allowed) < 0)
		return;
	uint64_t hash = crc32(0, (const Bytef *)list, strlen(list));

	if (hash != *last_hash)
		pts_writer_append(topology->series->writer, pts_stream_of(PTS_KIND_BINDING, 0),
				  &(struct pts_binding_row){ pts_clock_ns(CLOCK_MONOTONIC), process,
							     pts_text(list) });
	*last_hash = hash;
}
