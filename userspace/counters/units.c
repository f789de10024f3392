#include "counters/units.h"

#include "base/array.h"
#include "base/cleanup.h"
#include "base/system.h"

#define WORD "%63[a-z0-9_-]"

struct name {
	char unit[64], event[64];
};

static int split(const char *event, struct name *out, struct pts_err *err)
{
	int end = 0;

	if (sscanf(event, PTS_UNITS_PREFIX WORD ":" WORD "%n", out->unit, out->event, &end) != 2 ||
	    event[end])
		return pts_fail(err, -EINVAL,
				"faulty event \"%s\"; write " PTS_UNITS_PREFIX
				"UNIT:EVENT, for a file " PTS_UNITS_FOLDER "/UNIT/events/EVENT",
				event);
	return 0;
}

int pts_units_check(const char *event, struct pts_err *err)
{
	struct name name;

	return split(event, &name, err);
}

static bool is_instance(const char *entry, const char *unit)
{
	if (strncmp(entry, unit, strlen(unit)) != 0)
		return false;
	const char *rest = entry + strlen(unit);

	return !*rest || (*rest == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]);
}

/* A format such as "config:0-7,32-35" lists the places of the value's bits, lowest first. */
static bool place_bits(char *format, uint64_t value, struct perf_event_attr *attr)
{
	const char *field = strsep(&format, ":");
	__u64 *word = !strcmp(field, "config")	  ? &attr->config
		      : !strcmp(field, "config1") ? &attr->config1
		      : !strcmp(field, "config2") ? &attr->config2
						  : NULL;

	while (word && format) {
		char *range = strsep(&format, ",");
		unsigned long first = strtoul(range, &range, 10);
		unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : first;

		for (unsigned long bit = first; bit <= last && bit < 64; bit++, value >>= 1)
			*word |= (value & 1) << bit;
	}
	return word && !value;
}

/* An event's file has terms such as "event=0x05,umask=0xcf,edge". */
static bool encode_terms(const char *folder, const char *unit, const char *event,
			 struct perf_event_attr *attr)
{
	char terms[256], format[128];

	if (!pts_read_line(terms, sizeof(terms), "%s/%s/events/%s", folder, unit, event))
		return false;
	for (char *rest = terms; rest;) {
		char *value = strsep(&rest, ",");
		const char *term = strsep(&value, "=");

		if ((value && *value == '?') ||
		    !pts_read_line(format, sizeof(format), "%s/%s/format/%s", folder, unit, term) ||
		    !place_bits(format, value ? strtoull(value, NULL, 0) : 1, attr))
			return false;
	}
	return true;
}

int pts_units_encode(const char *folder, const char *event, struct pts_planned_event *out,
		     struct pts_err *err)
{
	struct name name;
	char type[16];
	int rc = split(event, &name, err);

	if (rc)
		return rc;
	PTS_AUTO(listing) DIR *units = opendir(folder);

	*out = (struct pts_planned_event){ .of_node = true };
	snprintf(out->name, sizeof(out->name), "%s", event);
	for (const struct dirent *unit; units && (unit = readdir(units));) {
		struct perf_event_attr attr = { 0 };

		if (!is_instance(unit->d_name, name.unit) ||
		    !encode_terms(folder, unit->d_name, name.event, &attr) ||
		    !pts_read_line(type, sizeof(type), "%s/%s/type", folder, unit->d_name))
			continue;
		if (out->unit_count == PTS_COUNT(out->unit_types))
			return pts_fail(err, -E2BIG, "too many units have that name");
		attr.type = out->unit_types[out->unit_count++] = strtoul(type, NULL, 10);
		out->attr = attr;
	}
	return out->unit_count ? 0 : pts_fail(err, -ENOENT, "this machine's sysfs lacks that");
}
