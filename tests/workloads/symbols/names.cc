extern "C" void probe();

namespace physics
{
struct Grid {
	__attribute__((always_inline)) void sweep(int) const
	{
		probe();
	}
};

namespace
{
__attribute__((always_inline)) inline void helper(const Grid &grid)
{
	grid.sweep(1);
}
} // namespace

template <typename T> __attribute__((noinline)) T solve(T value)
{
	helper(Grid());
	return value;
}
} // namespace physics

int main(int count, char **)
{
	auto first = [](int) __attribute__((noinline))
	{
		probe();
	};
	auto second = [](double) __attribute__((always_inline))
	{
		probe();
	};

	first(physics::solve(count));
	second(count);
}
