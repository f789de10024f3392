#include "reports/html/document.h"

#include <sys/param.h>

#include "reports/table.h"

/* In base64, and with the page's code, this stays under 25 MB. */
#define ROOM_FOR_BLOCKS (17800 * PTS_KB)

/* What embed.py made of page/. The assembler finds it on its include path. */
__asm__(".pushsection .rodata\n"
	"pts_page_head: .incbin \"page-head.html\"\n"
	".byte 0\n"
	".popsection");
extern const char pts_page_head[] __attribute__((visibility("hidden")));

struct pts_document pts_document_begin(FILE *out, const char *view)
{
	fputs(pts_page_head, out);
	fprintf(out,
		"<body data-view=\"%s\">\n<noscript>This report needs JavaScript.</noscript>\n",
		view ?: "");
	return (struct pts_document){ out, ROOM_FOR_BLOCKS };
}

static void write_base64(FILE *out, const unsigned char *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < size; at += 3) {
		const size_t count = MIN(size - at, 3);
		unsigned bits = 0;

		for (size_t i = 0; i < 3; i++)
			bits = bits << 8 | (i < count ? bytes[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			putc_unlocked(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
	}
}

void pts_document_add(struct pts_document *document, const char *name, size_t dropped_rows,
		      const unsigned char *bytes, size_t size)
{
	fprintf(document->out,
		"<script type=\"application/octet-stream\" id=\"block-%s\" data-dropped=\"%zu\">",
		name, dropped_rows);
	write_base64(document->out, bytes, size);
	fputs("</script>\n", document->out);
	document->room -= MIN(size, document->room);
}

int pts_document_end(struct pts_document *document, struct pts_err *err)
{
	fputs("</body>\n</html>\n", document->out);
	return pts_stream_flush(document->out, err);
}
