/*
 * The critical path: back in time from the rank that ends last, along one thread until it comes out
 * of a wait, and then along the thread that it waited for.
 */
#ifndef PFW_ANALYSIS_CRITICAL_PATH_H
#define PFW_ANALYSIS_CRITICAL_PATH_H

#include "analysis/waits.h"

struct pfw_path_segment {
    uint32_t track;
    int64_t start_ns;
    int64_t end_ns;
};

struct pfw_path {
    struct pfw_sorter waits; /* latest end first */
    const struct pfw_wait *next;
    PFW_ARRAY(struct pfw_wait) tied; /* the unused ones that end at the time in hand */
    uint32_t track;
    int64_t time_ns;
    int64_t first_ns;
};

/* Init, add every wait, start, and then take the segments. */
void pfw_path_init(const struct pfw_sort_limits *limits, struct pfw_path *path);
void pfw_path_add(struct pfw_path *path, struct pfw_wait wait);
void pfw_path_start(struct pfw_path *path, const struct pfw_waits *waits);

/* The latest first. Returns false at the end. */
bool pfw_path_next(struct pfw_path *path, struct pfw_path_segment *segment);

/* Returns false if a temporary file failed, which has been reported. */
bool pfw_path_free(struct pfw_path *path);

/* For pfw_timeline_options.add_items: shows the path as a process, with a span for each segment. */
bool pfw_path_add_track(struct pfw_timeline *timeline, struct pfw_sorter *items);

#endif
