/* What the user is told of markers that were used wrongly. */
#include "agent/marker_reader_state.h"

_Static_assert(PTS_MARKER_NAME_BYTES == 127 && PTS_MARKER_NAMES == 1024 && PTS_MARKER_DEPTH == 64,
	       "the notes state the limits");

/* The name, if there is one, stands between the two parts. */
static const struct {
	const char *before, *after;
} notes[PTS_TROUBLES] = {
	[PTS_TROUBLE_NO_NAME] = { "A region or user counter without a name is left out; give it "
				  "one that is not NULL, empty or blank." },
	[PTS_TROUBLE_LONG_NAME] = { "The name", "is cut to 127 bytes; shorten it." },
	[PTS_TROUBLE_MANY_NAMES] = { "Regions and user counters past a process's first 1,024 names "
				     "are left out; keep numbers that change out of names." },
	[PTS_TROUBLE_DEEP] = { "Region", "lies within 64 others, where visits are counted but not "
					 "timed; nest less, and end each region." },
	[PTS_TROUBLE_NOT_BEGUN] = { "An end of region",
				    "is ignored, as it was not open; begin it first, on the same "
				    "thread and with the same name." },
	[PTS_TROUBLE_NOT_ENDED] = { "Region",
				    "was still open when its thread or an outer region ended, and "
				    "ends there; end it on every path, inner regions first." },
	[PTS_TROUBLE_BAD_VALUE] = { "User counter", "was given NaN or a value beyond 1e288, which "
						    "is left out; check "
						    "the value first." },
	[PTS_TROUBLE_MEMORY] = { "A process had too little memory for all its regions and user "
				 "counters; raise ulimit -f or -v, or use fewer names." },
};

static struct pts_node_log *log_of(const struct pts_marker_reader *reader)
{
	return reader->context.process->all->log;
}

void pts_marker_reader_damaged(struct pts_marker_reader *reader)
{
	if (!reader->is_damaged)
		pts_node_log_note(
			log_of(reader),
			"A process overwrote ptsample's memory, so its regions and user "
			"counters may be wrong; look for a stray pointer in the program.");
	reader->is_damaged = true;
}

void pts_marker_reader_tell_troubles(struct pts_marker_reader *reader)
{
	for (size_t i = 0; i < PTS_TROUBLES; i++) {
		uint32_t name = reader->told[i] ? 0 : PTS_ACQUIRE(reader->header->troubles[i]);

		if (!name)
			continue;
		reader->told[i] = true;
		pts_marker_reader_scan(reader);
		if (!notes[i].after)
			pts_node_log_note(log_of(reader), "%s", notes[i].before);
		else if (name <= reader->names.count)
			pts_node_log_note(log_of(reader), "%s \"%s\" %s", notes[i].before,
					  reader->names.items[name - 1].text, notes[i].after);
		else
			pts_marker_reader_damaged(reader);
	}
}
