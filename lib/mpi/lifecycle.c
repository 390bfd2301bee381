/*
 * MPI_Init and MPI_Finalize: where the tracer learns its rank.
 *
 * Open MPI's Fortran bindings call the PMPI_ names directly, so each wrapper is exported under
 * both names and finds MPI's own function with dlsym.
 */
#include "tracer/layer.h"

#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>

#define REAL(name) (__extension__(__typeof__(&P##name)) find_real("P" #name))

static void *find_real(const char *name)
{
    int error_number = errno;
    void *function = dlsym(RTLD_NEXT, name);
    errno = error_number;
    return function;
}

__attribute__((constructor)) static void on_load(void)
{
    pfwtrace_layer_loaded();
}

static int after_init(int result)
{
    int rank;
    int size;

    if (result == MPI_SUCCESS && PMPI_Comm_rank(MPI_COMM_WORLD, &rank) == MPI_SUCCESS &&
        PMPI_Comm_size(MPI_COMM_WORLD, &size) == MPI_SUCCESS)
        pfwtrace_layer_set_rank(rank, size);
    return result;
}

PFW_EXPORT int MPI_Init(int *argc, char ***argv)
{
    pfwtrace_layer_start();
    return after_init(REAL(MPI_Init)(argc, argv));
}

PFW_EXPORT int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    pfwtrace_layer_start();
    return after_init(REAL(MPI_Init_thread)(argc, argv, required, provided));
}

PFW_EXPORT int MPI_Finalize(void)
{
    /* Once one rank has left, the launcher may kill the rest. */
    pfwtrace_layer_flush();
    return REAL(MPI_Finalize)();
}

PFW_EXPORT __typeof__(MPI_Init) PMPI_Init __attribute__((alias("MPI_Init")));
PFW_EXPORT __typeof__(MPI_Init_thread) PMPI_Init_thread __attribute__((alias("MPI_Init_thread")));
PFW_EXPORT __typeof__(MPI_Finalize) PMPI_Finalize __attribute__((alias("MPI_Finalize")));
