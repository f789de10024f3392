// The scope guard: with the name of a temporary string, and left by an exception.
#include <string>

#include "mpi-shim/include/ptsample.h"

static void fail(const std::string &what)
{
	ptsample_region guard((what + " of a temporary string").c_str());
	ptsample_region inner("inner");

	throw std::string(what.size() + 22, '?');
}

int main()
{
	for (int i = 0; i < 3; i++) {
		try {
			fail("the name");
		} catch (const std::string &) {
			ptsample_counter("caught", i);
		}
	}
	return 0;
}
