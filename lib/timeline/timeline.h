/*
 * A run as one stream of items in time order.
 *
 * Each process is read, sorted and laid out in lanes by itself, and stored as one sorted run.
 * The arrows are one more. Taking the items corrects their times and merges the runs.
 * So one input file is open at a time, and all tracks and
 * counts are known before the first item is given out.
 */
#ifndef PFW_TIMELINE_TIMELINE_H
#define PFW_TIMELINE_TIMELINE_H

#include "reader/input.h"
#include "sort/merger.h"
#include "timeline/traffic.h"

struct pfw_timeline {
    const struct pfw_input *input;
    struct pfw_tracks tracks;
    struct pfw_tally tally;
    struct pfw_traffic traffic;
    uint64_t item_count;
    int64_t first_ns; /* both 0 if there are no items */
    int64_t last_ns;

    struct pfw_spill store;
    struct pfw_merger merger;
};

/* Reports what was repaired or left out. Returns false with a message; free it either way. */
bool pfw_timeline_build(const struct pfw_input *input, const struct pfw_sort_limits *limits,
                        struct pfw_timeline *timeline);

/* Valid until the next call. NULL at the end, or once pfw_timeline_failed. */
static inline const struct pfw_item *pfw_timeline_next(struct pfw_timeline *timeline)
{
    return (const struct pfw_item *)pfw_merger_next(&timeline->merger);
}

static inline bool pfw_timeline_failed(const struct pfw_timeline *timeline)
{
    return timeline->store.failed;
}

void pfw_timeline_free(struct pfw_timeline *timeline);

#endif
