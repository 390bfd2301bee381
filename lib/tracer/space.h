/* How much the tracer may write without taking what the program needs. Call under a guard. */
#ifndef PFW_TRACER_SPACE_H
#define PFW_TRACER_SPACE_H

#include <stdbool.h>
#include <stdint.h>

/* The limits on one file. */
struct pfw_space {
    int64_t most_bytes;    /* by PFWTRACE_MAX_SIZE or the process's limit on files */
    int64_t reserve_bytes; /* of those, kept for the ends of spans, heartbeats and the end mark */
    int64_t checked_bytes; /* up to this size, the file system need not be asked again */
    uint64_t margin_bytes; /* what must stay free */
    int sharers;
    bool by_rlimit;
};

/* `sharers` is how many processes are likely to be filling the same file system. */
void pfw_space_init(int fd, int sharers, struct pfw_space *space);

/* How many bytes of events a file of this size may take next. If none, it says why. */
int64_t pfw_space_room(struct pfw_space *space, int fd, int64_t size_bytes, const char **reason);

/* Whether the file system can spare this much at once. */
bool pfw_space_can_spare(int fd, uint64_t bytes);

/* Whether a store to a mapping of this file is sure neither to stall nor to raise SIGBUS. */
bool pfw_space_prepare_mapping(int fd);
bool pfw_space_is_local(int fd);

#endif
