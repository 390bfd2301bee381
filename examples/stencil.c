/*
 * Heat diffusion on a plate, by Jacobi iteration. Each rank owns a band of rows and swaps its
 * edge rows with its neighbours every step.
 *
 * The bands are uneven on purpose: one rank has four times the rows of the others, so the trace
 * shows the rest waiting for it.
 *
 * Usage: stencil [STEPS]
 */
#include <pfwtrace/trace.h>

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COLUMNS = 1024,
    USUAL_ROWS = 512,
    SWEEPS_PER_STEP = 12,
    STEPS_PER_CHECK = 4,
    TAG_UP = 1,
    TAG_DOWN = 2,
};

/* Rows 1 to `rows` are this rank's. Rows 0 and rows + 1 are halos, or the plate's edges. */
struct band {
    int rows;
    int above;
    int below;
    double (*now)[COLUMNS];
    double (*next)[COLUMNS];
};

static struct band set_up(int rank, int size)
{
    TRACE_FUNCTION();
    struct band band = {.rows = rank == size / 2 ? 4 * USUAL_ROWS : USUAL_ROWS,
                        .above = rank > 0 ? rank - 1 : MPI_PROC_NULL,
                        .below = rank < size - 1 ? rank + 1 : MPI_PROC_NULL};

    band.now = calloc((size_t)band.rows + 2, sizeof *band.now);
    band.next = calloc((size_t)band.rows + 2, sizeof *band.next);
    if (!band.now || !band.next) {
        fprintf(stderr, "stencil: out of memory\n");
        exit(EXIT_FAILURE);
    }
    for (int row = 0; row < band.rows + 2; row++)
        for (int column = 0; column < COLUMNS; column++) /* the left edge is held hot */
            band.now[row][column] = band.next[row][column] = column == 0 ? 100 : 20;
    trace_arg_int("rows", band.rows);
    return band;
}

static void exchange_halos(const struct band *band)
{
    TRACE_SCOPE("exchange_halos", "comm");
    MPI_Sendrecv(band->now[1], COLUMNS, MPI_DOUBLE, band->above, TAG_UP, band->now[band->rows + 1],
                 COLUMNS, MPI_DOUBLE, band->below, TAG_UP, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(band->now[band->rows], COLUMNS, MPI_DOUBLE, band->below, TAG_DOWN, band->now[0],
                 COLUMNS, MPI_DOUBLE, band->above, TAG_DOWN, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Returns the sum of the squared changes. */
static double sweep(struct band *band)
{
    double(*old)[COLUMNS] = band->now;
    double squares = 0;

    for (int row = 1; row <= band->rows; row++) {
        for (int column = 1; column < COLUMNS - 1; column++) {
            double value = (old[row - 1][column] + old[row + 1][column] + old[row][column - 1] +
                            old[row][column + 1]) /
                           4;
            squares += (value - old[row][column]) * (value - old[row][column]);
            band->next[row][column] = value;
        }
    }
    band->now = band->next;
    band->next = old;
    return squares;
}

/* Several sweeps between exchanges save messages, and still converge. */
static double relax(struct band *band)
{
    TRACE_SCOPE("relax", "compute");
    double squares = 0;

    memcpy(band->next[0], band->now[0], sizeof *band->now);
    memcpy(band->next[band->rows + 1], band->now[band->rows + 1], sizeof *band->now);
    for (int i = 0; i < SWEEPS_PER_STEP; i++)
        squares = sweep(band);
    return squares;
}

static double global_residual(double squares)
{
    TRACE_SCOPE("residual", "comm");
    MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sqrt(squares);
}

int main(int argc, char **argv)
{
    int rank;
    int size;
    double residual = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 16;
    struct band band = set_up(rank, size);

    for (long step = 1; step <= steps; step++) {
        trace_begin("step", "solver");
        trace_arg_int("step", step);
        exchange_halos(&band);
        double squares = relax(&band);
        if (step % STEPS_PER_CHECK == 0 || step == steps) {
            residual = global_residual(squares);
            if (rank == 0)
                trace_counter("residual", residual);
        }
        trace_end("step", "solver");
    }

    if (rank == 0)
        printf("stencil: %ld steps on %d ranks, residual %.4f\n", steps, size, residual);
    free(band.now);
    free(band.next);
    MPI_Finalize();
    return 0;
}
