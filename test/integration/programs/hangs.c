/* Jobs that hang or die, for 4 ranks. */
#include "scenario.h"

#include <pfwtrace/trace.h>
#include <signal.h>

static void stall(void)
{
    trace_begin("solve", "app");
    for (;;)
        pause();
}

static void chain(void)
{
    if (rank == 3)
        stall();
    receive(rank + 1, 7, WORLD);
}

static void deadlock(void)
{
    if (rank < 3)
        MPI_Ssend(outgoing, 1, MPI_BYTE, (rank + 1) % 3, 0, WORLD);
    MPI_Barrier(WORLD);
}

static void mismatch(void)
{
    if (rank == 1)
        MPI_Bcast(incoming, 1, MPI_BYTE, 0, WORLD);
    else
        MPI_Allgather(outgoing, 1, MPI_BYTE, incoming, 1, MPI_BYTE, WORLD);
}

/* Rank 2 is slow too, but has sent its part. */
static void one_of_two(void)
{
    MPI_Request requests[2];

    if (rank == 2)
        send_bytes(1, 0, 0, WORLD);
    if (rank > 0)
        stall();
    for (int i = 0; i < 2; i++)
        MPI_Irecv(incoming + i, 1, MPI_BYTE, 1 + i, 0, WORLD, &requests[i]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void polls(void)
{
    MPI_Request request;

    if (rank > 0)
        stall();
    MPI_Irecv(incoming, 1, MPI_BYTE, 2, 0, WORLD, &request);
    for (int done = 0; !done; usleep(1000))
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void subgroup(void)
{
    MPI_Comm comm;

    MPI_Comm_split(WORLD, rank % 2, 0, &comm);
    if (rank != 1)
        stall();
    MPI_Barrier(comm);
}

static void gone_home(void)
{
    if (rank == 0)
        receive(3, 0, WORLD);
}

/* Rank 1 gave its part long ago, and rank 2 has gone on to the end. */
static void left_early(void)
{
    if (rank != 3)
        MPI_Gather(outgoing, 1, MPI_BYTE, incoming, 1, MPI_BYTE, 0, WORLD);
    for (int i = 0; i < 1000 && rank == 1; i++)
        send_bytes(1, MPI_PROC_NULL, 0, WORLD);
    if (rank % 2)
        stall();
}

static void last_worker(void)
{
    if (rank == 2)
        stall();
    if (rank == 0)
        receive(MPI_ANY_SOURCE, 0, WORLD);
}

static void new_group(void)
{
    MPI_Group all;
    MPI_Comm comm;

    MPI_Comm_group(WORLD, &all);
    if (rank == 2)
        stall();
    MPI_Comm_create_group(WORLD, all, 0, &comm);
}

static void paused(void)
{
    if (rank == 2)
        stall();
    MPI_Pcontrol(0);
    MPI_Barrier(WORLD);
}

static void looks_up_from_work(void)
{
    for (int found;; usleep(2000))
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
}

static void early_exit(void)
{
    MPI_Barrier(WORLD);
    if (rank != 1)
        receive(1, 0, WORLD);
    usleep(700000);
    exit(3);
}

static void aborts(void)
{
    MPI_Barrier(WORLD);
    if (rank != 1)
        receive(1, 0, WORLD);
    usleep(700000);
    MPI_Abort(WORLD, 7);
}

static void fatal_error(void)
{
    MPI_Barrier(WORLD);
    if (rank != 1)
        receive(1, 0, WORLD);
    usleep(700000);
    send_bytes(1, 0, -5, WORLD);
}

static void leave_slowly(MPI_Comm *comm, int *error, ...)
{
    (void)comm;
    (void)error;
    usleep(1200000);
    _exit(3);
}

static void slow_error(void)
{
    MPI_Errhandler handler;

    MPI_Comm_create_errhandler(leave_slowly, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    fatal_error();
}

static void segfault(void)
{
    MPI_Barrier(WORLD);
    if (rank != 1)
        receive(1, 0, WORLD);
    usleep(700000);
    trace_begin("solve", "app");
    raise(SIGSEGV);
}

static void healthy(void)
{
    for (;; usleep(1000))
        MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(chain),
        SCENARIO(deadlock),
        SCENARIO(mismatch),
        SCENARIO(one_of_two),
        SCENARIO(polls),
        SCENARIO(subgroup),
        SCENARIO(gone_home),
        SCENARIO(aborts),
        SCENARIO(fatal_error),
        SCENARIO(slow_error),
        SCENARIO(segfault),
        SCENARIO(healthy),
        SCENARIO(left_early),
        SCENARIO(last_worker),
        SCENARIO(new_group),
        SCENARIO(paused),
        SCENARIO(looks_up_from_work),
        SCENARIO(early_exit),
        {0},
    };
    return run_scenario(argc, argv, scenarios);
}
