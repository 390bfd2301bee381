/*
 * The tracer's life in a process: starting on first use, threads coming and going, learning the
 * rank, forking and exiting. Nothing is created before the first event, because preloading also
 * reaches shells and helpers that never trace.
 */
#ifndef PFW_TRACER_PROCESS_H
#define PFW_TRACER_PROCESS_H

#include "tracer/thread.h"

#include <pfwtrace/trace.h>

/* Both are read relaxed: a call that races with a change may go either way. */
extern atomic_int pfw_pause_depth __attribute__((visibility("hidden")));

PFW_HOT_INLINE bool pfw_is_off(void)
{
    return !PFWTRACE_IS_ON();
}

PFW_HOT_INLINE bool pfw_is_paused(void)
{
    return atomic_load_explicit(&pfw_pause_depth, memory_order_relaxed) > 0;
}

/* Undoes one pause. Returns false if there is none. */
bool pfw_process_resume(void);

/* Reads the settings, unless that has been done. */
void pfw_process_start(void);

/* For a call that found pfw_local.ready empty. Returns NULL if the call cannot record. */
PFW_COLD struct pfw_thread *pfw_process_attach_thread(void);

/* Whether this thread may be inside spans that began in the process it was forked from. */
bool pfw_process_inherited_spans(void);

/* The MPI layer is loaded, so a rank that no launcher gave is only a guess until MPI_Init. */
void pfw_process_expect_mpi(void);
void pfw_process_set_rank(int rank, int size);
void pfw_process_end_mpi(void);

/* Each returns 0 or -errno. */
int pfw_process_set_logdir(const char *dir);
int pfw_process_flush(bool mark_end);

#endif
