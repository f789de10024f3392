/* A library that stands in for MPI in serial builds, with signatures of its own, and uses itself.
 */
int MPI_Init(void);
double MPI_Comm_rank(double scale);

int MPI_Init(void)
{
	return 40;
}

double MPI_Comm_rank(double scale)
{
	return 4 * scale;
}

int serial_answer(void)
{
	return MPI_Init() + (int)MPI_Comm_rank(0.5);
}
