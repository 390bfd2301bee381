/*
 * Usage: self_send ROUNDS OUTSTANDING. One rank sends to itself, which is far steadier than
 * ping-pong: three calls a round. Meanwhile that many other receives stay posted.
 */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    double sent = 1;
    double received;
    MPI_Request request;
    MPI_Comm idle;

    if (argc != 3)
        return 2;
    long rounds = strtol(argv[1], NULL, 10);
    int outstanding = (int)strtol(argv[2], NULL, 10);

    MPI_Init(&argc, &argv);

    /* On a communicator of their own, or else MPI's search through them would be all we measured.
     */
    MPI_Request *others = calloc((size_t)outstanding + 1, sizeof(MPI_Request));
    MPI_Comm_dup(MPI_COMM_WORLD, &idle);
    for (int i = 0; i < outstanding; i++)
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, i, idle, &others[i]);

    for (long round = 0; round < rounds; round++) {
        MPI_Irecv(&received, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Send(&sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }

    for (int i = 0; i < outstanding; i++)
        MPI_Send(NULL, 0, MPI_BYTE, 0, i, idle);
    MPI_Waitall(outstanding, others, MPI_STATUSES_IGNORE);
    free(others);
    return MPI_Finalize();
}
