/*
 * Cuts a timeline down until its merged file fits a size. Each process gets an equal share, or all
 * that it needs if that is less, and spends it on its longest spans.
 */
#ifndef PFW_OUTPUT_BUDGET_H
#define PFW_OUTPUT_BUDGET_H

#include "timeline/timeline.h"

/* Together. The timeline must be one that is read again. Returns false with a message. */
bool pfw_fit_into(struct pfw_timeline *timeline, uint64_t budget_bytes);

#endif
