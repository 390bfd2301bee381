/*
 * A job that hangs, for trying `pfwtrace status`. In step 3, one rank waits for a file that never
 * comes, and the others wait for that rank. Creating the file `mesh.ready` lets the job finish.
 */
#include <pfwtrace/trace.h>

#include <mpi.h>
#include <unistd.h>

static void read_mesh(void)
{
    TRACE_FUNCTION();
    while (access("mesh.ready", F_OK) != 0)
        usleep(100000);
}

int main(int argc, char **argv)
{
    int rank;
    int size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int step = 1; step <= 5; step++) {
        TRACE_SCOPE("step", "solver");
        double residual = 1.0 / step;

        trace_arg_int("step", step);
        if (step == 3 && rank == size / 2)
            read_mesh();
        MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
