#include "agent/stats_source.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>

/* Past these, files are opened for each reading: ranks and samplers need descriptors more. */
#define MAX_OPEN_FILES 1024
#define READ_SIZE 16384
#define MAX_TEXT_SIZE (4 << 20)
/* procfs fills a page with whole records, so a read that gives less than this was the last. */
#define SHORT_READ 2048

struct file {
	int fd;
	char *names; /* For a folder. */
};

#define FORMAT_PATH(path, source, format)                                                          \
	do {                                                                                       \
		va_list arguments;                                                                 \
		char *rest = stpcpy(path, (source)->root);                                         \
                                                                                                   \
		va_start(arguments, format);                                                       \
		vsnprintf(rest, sizeof(path) - (rest - (path)), format, arguments);                \
		va_end(arguments);                                                                 \
	} while (0)

static void close_under(struct pts_stats_source *source, const char *prefix)
{
	PTS_TABLE_EACH(struct file, file, &source->files) {
		if (strncmp(pts_table_key(file), prefix, strlen(prefix)) != 0)
			continue;
		pts_drop_fd(&file->fd);
		free(file->names);
		pts_table_remove(&source->files, file);
	}
}

void pts_stats_source_release(struct pts_stats_source *source)
{
	close_under(source, "");
	pts_table_clear(&source->interfaces);
	free(source->text.items);
}

void pts_stats_close(struct pts_stats_source *source, const char *prefix, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, source, prefix);
	close_under(source, path);
}

static const char *read_text(struct pts_stats_source *source, int fd)
{
	size_t size = 0;
	ssize_t got = SHORT_READ;

	while (got >= SHORT_READ && size < MAX_TEXT_SIZE) {
		if (source->text.count <= size + READ_SIZE &&
		    !PTS_EXTEND(&source->text, READ_SIZE + 1))
			return "";
		got = fd < 0 ? -1 : pread(fd, source->text.items + size, READ_SIZE, (off_t)size);
		if (got < 0)
			return "";
		size += got;
	}
	source->text.items[size] = '\0';
	return source->text.items;
}

static const char *read_path(struct pts_stats_source *source, const char *path)
{
	PTS_AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

	return read_text(source, fd);
}

const char *pts_stats_read_once(struct pts_stats_source *source, const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, source, format);
	return read_path(source, path);
}

const char *pts_stats_read(struct pts_stats_source *source, const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, source, format);
	struct file *file = pts_table_find(&source->files, path, strlen(path));

	if (!file && pts_table_count(&source->files) < MAX_OPEN_FILES) {
		file = pts_table_obtain(&source->files, path, strlen(path), sizeof(*file), NULL);
		if (file)
			file->fd = open(path, O_RDONLY | O_CLOEXEC);
	}
	return file ? read_text(source, file->fd) : read_path(source, path);
}

static char *list_names(const char *path)
{
	PTS_AUTO(listing) DIR *folder = opendir(path);
	char *names = NULL;
	size_t size;
	FILE *out = open_memstream(&names, &size);

	if (!out)
		return NULL;
	for (struct dirent *entry; folder && (entry = readdir(folder));)
		if (entry->d_name[0] != '.')
			fwrite(entry->d_name, strlen(entry->d_name) + 1, 1, out);
	fclose(out);
	return names;
}

const char *pts_stats_list(struct pts_stats_source *source, const char *format, ...)
{
	char path[PATH_MAX];
	bool is_new = false;

	FORMAT_PATH(path, source, format);
	struct file *file =
		pts_table_obtain(&source->files, path, strlen(path), sizeof(*file), &is_new);

	if (file && is_new)
		*file = (struct file){ -1, list_names(path) };
	return file && file->names ? file->names : "";
}

void pts_stats_numbers(const char *line, int64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t number = 0;

		while (*line == ' ' || *line == '\t')
			line++;
		bool is_number = isdigit((unsigned char)*line);

		for (; isdigit((unsigned char)*line); line++)
			number = number * 10 + (*line - '0');
		numbers[i] = is_number && number <= INT64_MAX ? (int64_t)number : -1;
		while ((unsigned char)*line > ' ')
			line++;
	}
}

int64_t pts_stats_field(const char *text, const char *key)
{
	int64_t number = -1;

	for (const char *at = text; (at = strstr(at, key)); at++) {
		if (at == text || at[-1] == '\n') {
			at += strlen(key);
			pts_stats_numbers(at + strcspn(at, "0123456789\n"), &number, 1);
			break;
		}
	}
	return number;
}

const char *pts_stats_after_name(const char *stat)
{
	const char *end = strrchr(stat, ')');

	return end ? end + 1 : "";
}

void pts_stats_put(struct pts_stats_source *source, enum pts_metric metric, const char *instance,
		   int64_t value, int64_t scale)
{
	if (value >= 0 && !__builtin_mul_overflow(value, scale, &value))
		pts_series_put(pts_series_of(source->series, metric, instance, 0), source->now,
			       value);
}

void pts_stats_limit(struct pts_stats_source *source, enum pts_metric metric, const char *instance,
		     int64_t capacity)
{
	if (capacity > 0)
		pts_series_limit(pts_series_of(source->series, metric, instance, 0), source->now,
				 capacity);
}
