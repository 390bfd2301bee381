#include "tracer/layer.h"

#include "tracer/process.h"

void pfwtrace_layer_loaded(void)
{
    pfw_process_expect_mpi();
}

void pfwtrace_layer_start(void)
{
    pfw_process_start();
}

void pfwtrace_layer_set_rank(int rank, int size)
{
    pfw_process_set_rank(rank, size);
}

void pfwtrace_layer_flush(void)
{
    pfw_process_flush(false);
}
