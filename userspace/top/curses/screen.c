/* The full screen: the overview, a bar, as many rows of one table as fit, and a line of keys. */
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <sys/param.h>
#include <wchar.h>

#include "base/utf8.h"
#include "reports/escape.h"
#include "top/overview.h"
#include "top/session.h"

#define POLL_MS 500
#define FRAME_LINES 3 /* The bar, the table's titles, and the keys. */
#define FEWEST_ROWS 3
#define SIDE_STEP 16

struct screen {
	struct pts_top_session *session;
	struct pts_top_listing listings[PTS_TOP_TABLES], *listing;
	int shift; /* Columns that are off to the left. */
	bool is_utf8;
};

/* Draws one line of text that is safe for a terminal, cut to the screen. */
static void draw_line(const struct screen *screen, int y, const char *text, size_t size, int shift)
{
	move(y, 0);
	for (int x = -shift; size;) {
		uint32_t point;
		size_t taken = pts_utf8_decode(text, size, &point);
		wchar_t shown = point < 0x80 || screen->is_utf8 ? (wchar_t)point : L'?';
		int width = MAX(wcwidth(shown), 0);

		if (x + width > COLS)
			return;
		if (x >= 0)
			addnwstr(&shown, 1);
		x += width;
		text += taken;
		size -= taken;
	}
}

/* Returns the line after the last one drawn. */
static int draw_lines(const struct screen *screen, int y, int end, const char *text)
{
	for (; *text && y < MIN(end, LINES); y++) {
		size_t length = strcspn(text, "\n");

		draw_line(screen, y, text, length, screen->shift);
		text += length + (text[length] == '\n');
	}
	return y;
}

static int draw_overview(const struct screen *screen)
{
	PTS_AUTO(memory) char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return 0;
	pts_top_overview(&screen->session->picture, out, COLS + screen->shift);
	return fclose(out) ? 0
			   : draw_lines(screen, 0, MAX(LINES - FRAME_LINES - FEWEST_ROWS, 2), text);
}

static void draw_bar(const struct screen *screen, int y, size_t rows)
{
	const struct pts_top_listing *listing = screen->listing;
	const char *key = pts_top_sort_key(&screen->session->picture, listing) ?: "gain";
	PTS_AUTO(memory) char *safe_key = pts_escape_terminal(key, strlen(key));
	char text[256];

	snprintf(text, sizeof(text), "%s %zu-%zu of %zu, by %s%s",
		 pts_top_table_names[listing->table], MIN(listing->first + 1, rows),
		 MIN(listing->first + listing->limit, rows), rows, safe_key ?: "",
		 listing->is_reversed ? ", reversed" : "");
	draw_line(screen, y, text, strlen(text), 0);
	mvchgat(y, 0, -1, A_REVERSE, 0, NULL);
}

static int draw_table(struct screen *screen, int y, struct pts_err *err)
{
	struct pts_top_listing *listing = screen->listing;
	struct pts_top_layout layout;
	PTS_AUTO(memory) char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return pts_fail_memory(err);
	pts_top_lay_out(&screen->session->picture, listing->table, &layout);
	listing->limit = LINES - y - FRAME_LINES;
	listing->first = MIN(listing->first, layout.rows - MIN(listing->limit, layout.rows));
	draw_bar(screen, y, layout.rows);
	int rc = pts_top_list(&screen->session->picture, listing, out, PTS_FORMAT_TEXT,
			      screen->shift ? 0 : COLS, err);

	if (fclose(out))
		return pts_fail_memory(err);
	draw_lines(screen, y + 1, LINES - 1, text);
	mvchgat(y + 1, 0, -1, A_BOLD, 0, NULL);
	return rc;
}

static int draw(struct screen *screen, struct pts_err *err)
{
	static const char keys[] =
		"q quit  1 ranks  2 nodes  3 functions  4 findings  < > sort  r reverse  0 usual";
	int rc = 0;

	erase();
	int y = draw_overview(screen);

	if (LINES - y > FRAME_LINES) {
		rc = draw_table(screen, y, err);
		draw_line(screen, LINES - 1, keys, strlen(keys), 0);
	}
	refresh();
	return rc;
}

/* To the next column that is on the screen. */
static void step_sorting(const struct screen *screen, int step)
{
	struct pts_top_listing *listing = screen->listing;
	struct pts_top_layout layout;

	pts_top_lay_out(&screen->session->picture, listing->table, &layout);
	int count = (int)layout.count;

	if (listing->column < 0 && step < 0)
		listing->column = 0;
	do
		listing->column = (listing->column + count + step) % count;
	while (!layout.fields[listing->column].title);
	listing->first = 0;
}

static void scroll_by_key(struct screen *screen, int key)
{
	struct pts_top_listing *listing = screen->listing;

	if (key == KEY_DOWN || key == 'j')
		listing->first++;
	else if (key == KEY_UP || key == 'k')
		listing->first -= MIN(listing->first, 1);
	else if (key == KEY_NPAGE || key == ' ')
		listing->first += listing->limit;
	else if (key == KEY_PPAGE || key == 'b')
		listing->first -= MIN(listing->first, listing->limit);
	else if (key == KEY_HOME || key == 'g')
		listing->first = 0;
	else if (key == KEY_END || key == 'G')
		listing->first = INT_MAX;
	else if (key == KEY_RIGHT || key == 'l')
		screen->shift += SIDE_STEP;
	else if (key == KEY_LEFT || key == 'h')
		screen->shift -= MIN(screen->shift, SIDE_STEP);
}

static void obey(struct screen *screen, int key)
{
	struct pts_top_listing *listing = screen->listing;

	if (key >= '1' && key < '1' + PTS_TOP_TABLES)
		screen->listing = &screen->listings[key - '1'];
	else if (key == '\t')
		screen->listing = &screen->listings[(listing->table + 1) % PTS_TOP_TABLES];
	else if (key == '<' || key == '>')
		step_sorting(screen, key == '>' ? 1 : -1);
	else if (key == 'r')
		*listing = (struct pts_top_listing){ listing->table, listing->column,
						     !listing->is_reversed };
	else if (key == '0')
		*listing = (struct pts_top_listing){ listing->table, -1 };
	else if (key == ('L' & 0x1f))
		clearok(curscr, true);
	else
		scroll_by_key(screen, key);
}

/* Takes all keys that are waiting, so that a held one does not run ahead. False means quit. */
static bool take_keys(struct screen *screen, int wait_ms, bool *needs_drawing)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };

	poll(&input, 1, wait_ms);
	for (int key; (key = getch()) != ERR; *needs_drawing = true) {
		if (key == 'q')
			return false;
		obey(screen, key);
	}
	return !(input.revents & (POLLHUP | POLLERR | POLLNVAL));
}

static int run(struct screen *screen, struct pts_err *err)
{
	struct pts_top_session *session = screen->session;
	int64_t polled = pts_clock_ns(CLOCK_MONOTONIC);
	bool needs_drawing = true;

	for (;;) {
		int rc = needs_drawing ? draw(screen, err) : 0;
		int64_t waited_ms = (pts_clock_ns(CLOCK_MONOTONIC) - polled) / PTS_NS_PER_MS;

		needs_drawing = false;
		if (rc || !take_keys(screen, (int)MAX(POLL_MS - waited_ms, 0), &needs_drawing))
			return rc;
		int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

		if (now - polled < POLL_MS * PTS_NS_PER_MS)
			continue;
		polled = now;
		if (!pts_watch_poll(&session->watch, now))
			continue;
		rc = pts_top_picture_take(&session->picture, &session->watch, &session->namer,
					  &session->metrics, err);
		if (rc || session->watch.has_ended)
			return rc;
		needs_drawing = true;
	}
}

int pts_top_curses(struct pts_top_session *session, struct pts_err *err)
{
	struct screen screen = { session };

	setlocale(LC_CTYPE, "");
	screen.is_utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	for (int table = 0; table < PTS_TOP_TABLES; table++)
		screen.listings[table] = (struct pts_top_listing){ table, -1 };
	screen.listing = &screen.listings[session->listing.table];
	*screen.listing = session->listing;

	SCREEN *terminal = newterm(NULL, stdout, stdin);

	if (!terminal)
		return pts_fail(err, -ENOTTY,
				"the kind of terminal is unknown here; try TERM=xterm, or --once");
	int rc = 0;

	if (tigetstr("cup")) {
		cbreak();
		noecho();
		keypad(stdscr, true);
		nodelay(stdscr, true);
		curs_set(0);
		rc = run(&screen, err);
	} else {
		rc = pts_fail(err, -ENOTTY, "this terminal cannot move its cursor; use --once");
	}
	endwin();
	delscreen(terminal);
	return rc;
}
