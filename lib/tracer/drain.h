/* Takes records from a thread's ring to the writer. Call under a guard and its drain lock. */
#ifndef PFW_TRACER_DRAIN_H
#define PFW_TRACER_DRAIN_H

#include "tracer/thread.h"

/* Returns 0 or -errno. */
int pfw_drain(struct pfw_thread *thread, enum pfw_drain how);

/* For the owner, after a drain: both ends of the ring return to its start. */
void pfw_drain_rewind(struct pfw_thread *thread);

#endif
