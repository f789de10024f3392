#include "reports/export/otf2/archive.h"

#include "base/progress.h"
#include "base/version.h"
#include "reports/escape.h"

/* A definition must fit a chunk: the longest string, or a group of all ranks. */
#define MOST_COLUMNS 8192
#define BYTES_PER_MEMBER 10
#define MACHINE 0

static OTF2_ErrorCode on_error(void *context, const char *file, uint64_t line, const char *function,
			       OTF2_ErrorCode code, const char *format, va_list values)
{
	struct pts_export *export = context;

	(void)file, (void)line, (void)function, (void)format, (void)values;
	if (code > OTF2_SUCCESS && !export->rc)
		export->rc = pts_fail(export->err, -EIO,
				      "cannot write OTF2: %s; give -o a place with more room, or "
				      "export less with --rank, --from and --to",
				      OTF2_Error_GetDescription(code));
	return code;
}

static OTF2_FlushType before_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
				   void *caller, bool is_final)
{
	const struct pts_export *export = context;

	(void)type, (void)location, (void)caller, (void)is_final;
	return export->rc ? OTF2_NO_FLUSH : OTF2_FLUSH;
}

/* Refused a second chunk, the library writes the first. By itself it would keep 128 MB a writer. */
static void *give_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
			uint64_t size)
{
	(void)context, (void)type, (void)location;
	return *chunk ? NULL : (*chunk = malloc(size));
}

static void take_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
		       bool is_final)
{
	(void)context, (void)type, (void)location, (void)is_final;
	free(PTS_MOVE(*chunk));
}

OTF2_StringRef pts_otf2_string(struct pts_otf2 *otf2, const char *text)
{
	const size_t size = strlen(text);
	bool is_new;
	OTF2_StringRef *id =
		pts_export_obtain(otf2->export, &otf2->strings, text, size, sizeof(*id), &is_new);

	if (!id || !is_new)
		return id ? *id : OTF2_UNDEFINED_STRING;
	*id = pts_table_count(&otf2->strings) - 1;

	/* Readers print names as they are. */
	PTS_AUTO(memory)
	char *safe = pts_export_need(otf2->export, pts_escape_terminal(text, size));

	if (safe) {
		pts_escape_shorten(safe, MOST_COLUMNS);
		OTF2_GlobalDefWriter_WriteString(otf2->definitions, *id, safe);
	}
	return *id;
}

/* The groups of the ranks come first, and then one for each log. */
static OTF2_LocationGroupRef group_of(const struct pts_export *export, const struct pts_node *node,
				      const struct pts_rank *rank)
{
	return rank ? (size_t)pts_export_place(export, rank->rank)
		    : export->ranks.count + (node - export->model->nodes.items);
}

struct pts_otf2_location *pts_otf2_location(struct pts_otf2 *otf2, const struct pts_node *node,
					    const struct pts_rank *rank, int64_t tid,
					    enum pts_otf2_kind kind)
{
	static const char *const kinds[] = { "MPI", "samples", "statistics", "counters",
					     "user counters" };
	const int64_t key[] = { rank ? rank->rank : -1, tid, kind };
	char name[PTS_TRACK_NAME_SIZE];
	bool is_new;
	struct pts_otf2_location *location = pts_export_obtain(
		otf2->export, &otf2->locations, key, sizeof(key), sizeof(*location), &is_new);

	if (location && is_new) {
		const bool is_thread = rank && kind <= PTS_OTF2_SAMPLES;

		if (is_thread)
			pts_export_name_thread(rank, tid, kinds[kind], name);
		location->kind = kind;
		location->name = pts_otf2_string(otf2, is_thread ? name : kinds[kind]);
		location->group = group_of(otf2->export, node, rank);
		location->id = is_thread && kind == PTS_OTF2_CALLS && tid == rank->main_tid
				       ? location->group
				       : otf2->next_location++;
		location->events = pts_export_need(
			otf2->export, OTF2_Archive_GetEvtWriter(otf2->archive, location->id));
	}
	return otf2->export->rc ? NULL : location;
}

OTF2_TimeStamp pts_otf2_time(const struct pts_otf2 *otf2, struct pts_otf2_location *location,
			     int64_t ns)
{
	const struct pts_span span = otf2->export->span;

	return location->ns = pts_max(location->ns, pts_clamp(ns, span.from, span.to));
}

static void close_location(struct pts_otf2 *otf2, const struct pts_otf2_location *location)
{
	uint64_t events = 0;

	OTF2_EvtWriter_GetNumberOfEvents(location->events, &events);
	OTF2_Archive_CloseEvtWriter(otf2->archive, location->events);
	/* Readers expect a file of local definitions, even an empty one. */
	OTF2_Archive_CloseDefWriter(otf2->archive,
				    OTF2_Archive_GetDefWriter(otf2->archive, location->id));
	OTF2_GlobalDefWriter_WriteLocation(otf2->definitions, location->id, location->name,
					   location->kind <= PTS_OTF2_SAMPLES
						   ? OTF2_LOCATION_TYPE_CPU_THREAD
						   : OTF2_LOCATION_TYPE_METRIC,
					   events, location->group);
}

void pts_otf2_close_locations(struct pts_otf2 *otf2)
{
	PTS_TABLE_EACH(struct pts_otf2_location, location, &otf2->locations)
		if (!otf2->export->rc)
			close_location(otf2, location);
	pts_table_clear(&otf2->locations);
}

/* Several logs may be of one host. */
static OTF2_SystemTreeNodeRef host_of(struct pts_otf2 *otf2, struct pts_table *hosts,
				      const struct pts_node *node)
{
	const char *name = node->host ?: "?";
	OTF2_SystemTreeNodeRef *id =
		pts_export_obtain(otf2->export, hosts, name, strlen(name), sizeof(*id), NULL);

	if (id && !*id) {
		*id = pts_table_count(hosts);
		OTF2_GlobalDefWriter_WriteSystemTreeNode(otf2->definitions, *id,
							 pts_otf2_string(otf2, name),
							 pts_otf2_string(otf2, "node"), MACHINE);
		OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(
			otf2->definitions, *id, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
	}
	return id ? *id : MACHINE;
}

static void define_group(struct pts_otf2 *otf2, struct pts_table *hosts,
			 const struct pts_node *node, const struct pts_rank *rank)
{
	char name[PTS_TRACK_NAME_SIZE];

	if (rank)
		snprintf(name, sizeof(name), "rank %d", rank->rank);
	else
		snprintf(name, sizeof(name), "node %s", node->host ?: "?");
	OTF2_GlobalDefWriter_WriteLocationGroup(
		otf2->definitions, group_of(otf2->export, node, rank), pts_otf2_string(otf2, name),
		OTF2_LOCATION_GROUP_TYPE_PROCESS, host_of(otf2, hosts, node),
		OTF2_UNDEFINED_LOCATION_GROUP);
}

static void define_system(struct pts_otf2 *otf2)
{
	const struct pts_export *export = otf2->export;
	const OTF2_StringRef machine = pts_otf2_string(otf2, "machine");
	struct pts_table hosts = { 0 };
	int rate_hz = 1;

	OTF2_GlobalDefWriter_WriteClockProperties(
		otf2->definitions, PTS_NS_PER_S, export->span.from,
		export->span.to - export->span.from, OTF2_UNDEFINED_TIMESTAMP);
	OTF2_GlobalDefWriter_WriteParadigm(otf2->definitions, OTF2_PARADIGM_MPI,
					   pts_otf2_string(otf2, "MPI"),
					   OTF2_PARADIGM_CLASS_PROCESS);
	OTF2_GlobalDefWriter_WriteSystemTreeNode(otf2->definitions, MACHINE, machine, machine,
						 OTF2_UNDEFINED_SYSTEM_TREE_NODE);
	PTS_EACH(rank, &export->ranks)
		define_group(otf2, &hosts, (*rank)->node, *rank);
	PTS_EACH(node, &export->model->nodes) {
		define_group(otf2, &hosts, node, NULL);
		rate_hz = (int)pts_max(rate_hz, node->rate_hz);
	}
	pts_table_clear(&hosts);
	OTF2_GlobalDefWriter_WriteInterruptGenerator(
		otf2->definitions, 0, pts_otf2_string(otf2, "CPU time"),
		OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -9, PTS_NS_PER_S / rate_hz);
	OTF2_GlobalDefWriter_WriteAttribute(
		otf2->definitions, 0, pts_otf2_string(otf2, "weight_ns"),
		pts_otf2_string(otf2, "The CPU time that the sample stands for"), OTF2_TYPE_UINT64);
}

static void write_all(struct pts_otf2 *otf2)
{
	struct pts_export *export = otf2->export;
	PTS_TASK("exporting ranks", (int64_t) export->ranks.count);

	define_system(otf2);
	pts_otf2_find_partners(otf2);
	PTS_EACH(rank, &export->ranks) {
		pts_otf2_write_calls(otf2, *rank);
		pts_otf2_write_samples(otf2, *rank);
		pts_otf2_close_locations(otf2);
		pts_progress_add(1);
	}
	pts_otf2_write_metrics(otf2);
	pts_otf2_define_contexts(otf2);
	pts_otf2_define_comms(otf2);
}

static bool open_archive(struct pts_otf2 *otf2)
{
	static const OTF2_FlushCallbacks flushing = { before_flush, NULL };
	static const OTF2_MemoryCallbacks memory = { give_chunk, take_chunk };
	struct pts_export *export = otf2->export;

	otf2->archive = OTF2_Archive_Open(
		export->folder, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
		OTF2_CHUNK_SIZE_MIN *
			(1 + BYTES_PER_MEMBER * export->ranks.count / OTF2_CHUNK_SIZE_MIN),
		OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
	if (!pts_export_need(export, otf2->archive))
		return false;
	OTF2_Archive_SetFlushCallbacks(otf2->archive, &flushing, export);
	OTF2_Archive_SetMemoryCallbacks(otf2->archive, &memory, NULL);
	OTF2_Archive_SetSerialCollectiveCallbacks(otf2->archive);
	OTF2_Archive_SetCreator(otf2->archive, "ptsample " PTS_VERSION);
	OTF2_Archive_OpenEvtFiles(otf2->archive);
	OTF2_Archive_OpenDefFiles(otf2->archive);
	otf2->definitions = pts_export_need(export, OTF2_Archive_GetGlobalDefWriter(otf2->archive));
	return !export->rc;
}

void pts_export_otf2(struct pts_export *export)
{
	struct pts_otf2 otf2 = { export, .next_location = export->ranks.count };

	if (!export->ranks.count) {
		export->rc = pts_fail(export->err, -ENODATA,
				      "the recording has no ranks, and OTF2 needs one; see "
				      "ptsample report for the reason");
		return;
	}
	OTF2_Error_RegisterCallback(on_error, export);
	if (open_archive(&otf2))
		write_all(&otf2);
	/* Closing writes, and the folder of a failed export is discarded. */
	if (!export->rc) {
		OTF2_Archive_CloseEvtFiles(otf2.archive);
		OTF2_Archive_CloseDefFiles(otf2.archive);
		OTF2_Archive_Close(otf2.archive);
	}
	pts_otf2_release_partners(&otf2);
	pts_table_clear(&otf2.strings);
	pts_table_clear(&otf2.regions);
	pts_table_clear(&otf2.lines);
	pts_table_clear(&otf2.contexts);
	pts_table_clear(&otf2.metrics);
}
