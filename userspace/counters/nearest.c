#include "counters/nearest.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

static int folded(char letter)
{
	return letter == '_' ? '-' : letter == '.' ? ':' : tolower((unsigned char)letter);
}

/* Levenshtein's, but half as much for a letter that wanted lacks: people cut names short. */
static size_t distance(const char *wanted, const char *name)
{
	size_t row[PTS_NAME_SIZE], length = strlen(name);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *wanted; wanted++) {
		size_t diagonal = row[0];

		row[0] += 2;
		for (size_t j = 1; j <= length; j++) {
			size_t replaced =
				diagonal + (folded(*wanted) == folded(name[j - 1]) ? 0 : 2);

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j] + 2, row[j - 1] + 1));
		}
	}
	return row[length];
}

void pts_nearest_offer(struct pts_nearest *nearest, const char *name)
{
	__typeof__(nearest->best[0]) offer = { "" };
	size_t place = nearest->count;

	for (size_t i = 0; name[i] && i + 1 < sizeof(offer.name); i++)
		offer.name[i] =
			(char)(nearest->keeps_case ? name[i] : tolower((unsigned char)name[i]));
	for (size_t i = 0; i < nearest->count; i++)
		if (!strcmp(nearest->best[i].name, offer.name))
			return;
	offer.distance = distance(nearest->wanted, offer.name);
	for (; place && nearest->best[place - 1].distance > offer.distance; place--)
		nearest->best[place] = nearest->best[place - 1];
	nearest->best[place] = offer;
	nearest->count += nearest->count < PTS_NEAREST_NAMES;
}

const char *pts_nearest_text(struct pts_nearest *nearest)
{
	char *end = nearest->text;

	*end = '\0';
	for (size_t i = 0; i < nearest->count; i++)
		end = stpcpy(stpcpy(end, i ? ", " : ""), nearest->best[i].name);
	return nearest->text;
}
