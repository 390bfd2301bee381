/* What the MPI test programs share: `PROGRAM NAME` runs the scenario of that name on every rank. */
#ifndef PFW_TEST_SCENARIO_H
#define PFW_TEST_SCENARIO_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define SCENARIO(name) \
    {                  \
#name, name    \
    }

#define EXPECT(condition)                                                   \
    do {                                                                    \
        if (!(condition)) {                                                 \
            fprintf(stderr, "line %d: not so: %s\n", __LINE__, #condition); \
            _exit(99);                                                      \
        }                                                                   \
    } while (0)

struct scenario {
    const char *name;
    void (*run)(void);
};

static int rank;
static int size;
static char *program;
static char outgoing[1 << 20];
static char incoming[1 << 20];

/* Tests tell messages apart by their sizes. */
static inline void send_bytes(int bytes, int dest, int tag, MPI_Comm comm)
{
    MPI_Send(outgoing, bytes, MPI_BYTE, dest, tag, comm);
}

static inline void receive(int source, int tag, MPI_Comm comm)
{
    MPI_Recv(incoming, sizeof incoming, MPI_BYTE, source, tag, comm, MPI_STATUS_IGNORE);
}

static inline int run_scenario(int argc, char **argv, const struct scenario *scenarios)
{
    int provided;

    EXPECT(argc == 2);
    program = argv[0];
    while (scenarios->name && strcmp(scenarios->name, argv[1]) != 0)
        scenarios++;
    EXPECT(scenarios->name);
    if (strstr(argv[1], "threads"))
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    else
        MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    scenarios->run();
    return MPI_Finalize();
}

#endif
