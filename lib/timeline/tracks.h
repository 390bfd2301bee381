/* The rows of the timeline: processes, their threads, and the extra lanes of those. */
#ifndef PFW_TIMELINE_TRACKS_H
#define PFW_TIMELINE_TRACKS_H

#include "base/memory.h"
#include "reader/source.h"

/* A rank with all that it forked, or a file that has no rank. */
struct pfw_process {
    const struct pfw_source *source; /* the main one */
    int pid;                         /* in the output; the rank, if there is one */
    char *name;
    int64_t first_ns; /* of its items, on its own clock; after last_ns if it has none */
    int64_t last_ns;
};

struct pfw_track {
    size_t process;
    const struct pfw_source *source;
    int64_t os_tid;
    char *name;       /* the program's name for the thread, or NULL */
    int64_t first_ns; /* INT64_MAX while the track is empty */
    uint32_t thread;  /* the track of lane 0 */
    uint32_t lane;
    int tid; /* in the output */
};

struct pfw_tracks {
    PFW_ARRAY(struct pfw_process) processes;
    PFW_ARRAY(struct pfw_track) all;
    PFW_ARRAY(const struct pfw_track *) shown; /* those with items, from top to bottom */
};

/* Each returns the index of what it added. Threads belong to the last process. */
size_t pfw_tracks_add_process(struct pfw_tracks *tracks, const struct pfw_source *source);
uint32_t pfw_tracks_add_thread(struct pfw_tracks *tracks, const struct pfw_source *source,
                               int64_t os_tid);
uint32_t pfw_tracks_add_lane(struct pfw_tracks *tracks, uint32_t thread, uint32_t lane);

/* When all are there: puts them in order, and gives each an id that nothing else has. */
void pfw_tracks_finish(struct pfw_tracks *tracks);

/* What to call them, to be freed. Perfetto shows the id after the name. */
char *pfw_process_label(const struct pfw_process *process);
char *pfw_track_label(const struct pfw_tracks *tracks, const struct pfw_track *track);

void pfw_tracks_free(struct pfw_tracks *tracks);

#endif
