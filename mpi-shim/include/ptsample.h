/*
 * Names regions of a program, and records its own counters, for ptsample. C89 or later, and C++.
 *
 *	ptsample_region_begin("solve");
 *	ptsample_counter("residual", residual);
 *	ptsample_region_end("solve");
 *
 * In C++, `ptsample_region guard("solve");` ends the region with its scope.
 *
 * There is nothing to link. Without ptsample the calls do nothing, so this file may be copied into
 * a program's sources. Any thread may call; a region ends on the thread that began it. A name is
 * read during the call only. errno is kept. ptsample's docs/markers.md has the rest.
 */
#ifndef PTSAMPLE_H
#define PTSAMPLE_H

#include <stddef.h>
#include <string.h>
#include <wctype.h>

/* What ends in an underscore is private. */
#ifdef __GNUC__
#define PTSAMPLE_FUNCTION_ static __inline__ __attribute__((__unused__))
#else
#define PTSAMPLE_FUNCTION_ static
#endif

/* Every release of ptsample offers this table under this name. Sizes are in bytes, without a NUL.
 */
#define PTSAMPLE_TABLE_NAME_ "ptsample.markers.1"
struct ptsample_table_ {
	void (*begin)(const char *name, size_t size);
	void (*end)(const char *name, size_t size);
	void (*counter)(const char *name, size_t size, double value);
};

/*
 * NULL without ptsample. The C library's wctrans() gives 0 for a name that it does not know, and
 * ptsample stands in for it. A weak symbol would be dropped from a program that is not PIE, and
 * dlsym() needs -ldl before glibc 2.34.
 */
PTSAMPLE_FUNCTION_ const struct ptsample_table_ *ptsample_find_(void)
{
#if defined(__linux__) && defined(__ATOMIC_RELAXED)
	static union {
		const struct ptsample_table_ *table;
		wctrans_t answer;
	} kept;
	static int is_known;

	if (__builtin_expect(!__atomic_load_n(&is_known, __ATOMIC_ACQUIRE), 0)) {
		__atomic_store_n(&kept.answer, wctrans(PTSAMPLE_TABLE_NAME_), __ATOMIC_RELAXED);
		__atomic_store_n(&is_known, 1, __ATOMIC_RELEASE);
	}
	return __atomic_load_n(&kept.table, __ATOMIC_RELAXED);
#else
	static const struct ptsample_table_ *none;

	return none;
#endif
}

PTSAMPLE_FUNCTION_ size_t ptsample_size_(const char *name)
{
	return name ? strlen(name) : 0;
}

#ifndef PTSAMPLE_SHIM_
PTSAMPLE_FUNCTION_ void ptsample_region_begin(const char *name)
{
	const struct ptsample_table_ *table = ptsample_find_();

	if (table)
		table->begin(name, ptsample_size_(name));
}

PTSAMPLE_FUNCTION_ void ptsample_region_end(const char *name)
{
	const struct ptsample_table_ *table = ptsample_find_();

	if (table)
		table->end(name, ptsample_size_(name));
}

PTSAMPLE_FUNCTION_ void ptsample_counter(const char *name, double value)
{
	const struct ptsample_table_ *table = ptsample_find_();

	if (table)
		table->counter(name, ptsample_size_(name), value);
}
#endif

#ifdef __cplusplus
/* It keeps a copy of the name, which may be that of a temporary string. */
class ptsample_region
{
      public:
	explicit ptsample_region(const char *name) : table_(ptsample_find_()), size_(0)
	{
		if (!table_)
			return;
		size_ = ptsample_size_(name);
		if (size_ > sizeof(name_))
			size_ = sizeof(name_);
		if (size_)
			memcpy(name_, name, size_);
		table_->begin(name, size_);
	}

	~ptsample_region()
	{
		if (table_)
			table_->end(name_, size_);
	}

      private:
	ptsample_region(const ptsample_region &);
	ptsample_region &operator=(const ptsample_region &);

	const ptsample_table_ *table_;
	size_t size_;
	char name_[128]; /* One more than counts, so that ptsample sees that a name is cut. */
};
#endif

#endif
