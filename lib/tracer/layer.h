/*
 * What libpfwtrace-mpi needs of the tracer. The two libraries ship together, so this may change
 * with any version. The layer calls only these and never trace_*, since a program may well have
 * a trace_begin of its own.
 */
#ifndef PFW_TRACER_LAYER_H
#define PFW_TRACER_LAYER_H

#define PFW_EXPORT __attribute__((visibility("default")))

/* Call when the layer is loaded. */
PFW_EXPORT void pfwtrace_layer_loaded(void);

/* Call before MPI_Init, which adds launcher-like variables to the environment. */
PFW_EXPORT void pfwtrace_layer_start(void);

PFW_EXPORT void pfwtrace_layer_set_rank(int rank, int size);
PFW_EXPORT void pfwtrace_layer_flush(void);

#endif
