/* Turns the events of one process into items: pairs begins with ends, and finds the threads. */
#ifndef PFW_TIMELINE_COLLECTOR_H
#define PFW_TIMELINE_COLLECTOR_H

#include "base/map.h"
#include "sort/sorter.h"
#include "timeline/open_spans.h"
#include "timeline/traffic.h"

struct pfw_collected_thread {
    int64_t pid;
    int64_t tid;
    uint32_t track;
    bool ended; /* its tid may come again, as another thread */
    struct pfw_open_spans open;
};

/* Set the first four, zero the rest, and add the process to the tracks first. */
struct pfw_collector {
    struct pfw_tracks *tracks;
    struct pfw_tally *tally;
    struct pfw_traffic *traffic;
    struct pfw_sorter *items;

    const struct pfw_source *source;
    uint64_t line_number;
    int64_t position; /* of the event among all of the process */
    uint64_t dropped_by_tracer;
    bool has_time;
    int64_t last_ns;

    PFW_ARRAY(struct pfw_collected_thread) threads;
    struct pfw_map thread_by_id; /* of this source */
    struct pfw_collected_thread *recent_thread;
    struct pfw_buffer args;
    struct pfw_buffer padded;
};

/* For each of the process's files: begin, its events in the file's order, end. */
void pfw_collector_begin_source(struct pfw_collector *collector, const struct pfw_source *source);
void pfw_collector_add(struct pfw_collector *collector, const struct pfw_event *event,
                       uint64_t line_number);
void pfw_collector_end_source(struct pfw_collector *collector);

/* Adds the spans that never ended, and frees the collector. */
void pfw_collector_finish(struct pfw_collector *collector);

#endif
