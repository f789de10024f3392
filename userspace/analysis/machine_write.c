#include <math.h>
#include <string.h>

#include "analysis/machine_keys.h"

static double value_of(const char *base, const struct pts_machine_key *key)
{
	const void *field = base + key->offset;

	if (key->kind != PTS_QUANTITY_COUNT)
		return *(const double *)field;
	return *(const int *)field ? (double)*(const int *)field : NAN;
}

static const char *why_absent(const struct pts_machine *machine, const char *section)
{
	if (machine->ranks == 1)
		return ": there was only one rank";
	if (machine->ranks && !strcmp(section, "within") && machine->ranks_per_node == 1)
		return ": each node had only one rank";
	if (machine->ranks && !strcmp(section, "between") &&
	    machine->ranks_per_node == machine->ranks)
		return ": all ranks were on one node";
	return "";
}

static void write_figures(const struct pts_machine *machine,
			  const struct pts_machine_section *section, FILE *out)
{
	const char *base = (const char *)machine + section->offset;
	bool has_any = false;

	for (const struct pts_machine_key *key = section->keys; key->name; key++)
		has_any |= !isnan(value_of(base, key));
	fprintf(out, "\n[%s]\n", section->name);
	if (section == pts_machine_sections)
		fprintf(out, "format = %d\n", PTS_MACHINE_FORMAT);
	if (!has_any) {
		fprintf(out, "; Not measured%s.\n", why_absent(machine, section->name));
		return;
	}
	for (const struct pts_machine_key *key = section->keys; key->name; key++) {
		const double value = value_of(base, key);

		if (isnan(value))
			fprintf(out, "; No %s was found.\n", key->name);
		else
			fprintf(out, "%s = %-*s ; %s\n", key->name, 30 - (int)strlen(key->name),
				pts_quantity_text(value, key->kind).text, key->meaning);
	}
}

/* Without names or units, so that no search and replace changes it along with the figures. */
static void write_basis(const char *route, FILE *out)
{
	fputs("basis =", out);
	for (const struct pts_machine_key *key = pts_route_keys; key->name; key++) {
		struct pts_figure written = pts_quantity_text(value_of(route, key), key->kind);
		struct pts_err ignored;
		double rounded;

		if (pts_quantity_parse(written.text, key->kind, &rounded, &ignored))
			fputs(" nan", out);
		else
			fprintf(out, " %.9e", rounded);
	}
	fputc('\n', out);
}

static void write_curve(const char *machine, const struct pts_machine_section *section, FILE *out)
{
	const struct pts_curve *curve = (const void *)(machine + pts_section_curve_offset(section));

	if (!curve->count)
		return;
	fprintf(out, "\n[%s]\n", section->name);
	if (section->kind == PTS_SECTION_ROUTE_CURVE)
		write_basis(machine + section->offset, out);
	for (int i = 0; i < curve->count; i++)
		fprintf(out, "%s = %s\n",
			pts_quantity_text(curve->points[i].bytes, PTS_QUANTITY_SIZE).text,
			pts_quantity_text(curve->points[i].seconds, PTS_QUANTITY_TIME).text);
}

void pts_machine_write(const struct pts_machine *machine, FILE *out)
{
	fputs("; A machine for ptsample predict. [within] is a node, [between] the network.\n"
	      "; Edit their figures freely: g, l and the times by size further down follow them.\n"
	      "; Each \"basis\" remembers the figures as they were measured; leave it as it is.\n",
	      out);
	for (size_t i = 0; i < PTS_MACHINE_SECTIONS; i++) {
		if (pts_machine_sections[i].keys)
			write_figures(machine, &pts_machine_sections[i], out);
		else
			write_curve((const char *)machine, &pts_machine_sections[i], out);
	}
}
