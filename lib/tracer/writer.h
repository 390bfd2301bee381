/*
 * The process's rank file. It only ever holds whole lines, and after a failure it takes no more,
 * so a trace has an end but never a hole.
 *
 * Call these under a guard. They take the writer's lock, which is the innermost. Those that can
 * fail return 0 or -errno.
 */
#ifndef PFW_TRACER_WRITER_H
#define PFW_TRACER_WRITER_H

#include "tracer/launcher.h"

#include <limits.h>
#include <stdint.h>

/* Whose file it is, and where it belongs. */
struct pfw_destination {
    struct pfw_identity identity;
    char dir[PATH_MAX]; /* absolute, so that chdir cannot move it */
    bool as_main;       /* see pfw_claim_file */
    int64_t start_ns;
};

/* Creates the file, and warns if it cannot. */
void pfw_writer_open(const struct pfw_destination *destination);

/*
 * Moves the file to another directory or rank, or tries again to create it if that had failed.
 * On failure, it stays where it was.
 */
int pfw_writer_move(const struct pfw_destination *destination);

/* The rank to format lines with. */
int pfw_writer_rank(void);

/* Writes lines, unless the rank has changed since they were formatted. */
#define PFW_RANK_CHANGED 1
int pfw_writer_append(int rank, const char *lines, size_t length);

/* Counts events that will never be written. Needs no guard and takes no lock. */
void pfw_writer_count_dropped(uint64_t events);

/* Marks the file as complete. With for_good, it takes no more lines after that. */
int pfw_writer_end(bool for_good);

/* Removes the file, for a rank that turns out not to be recorded. */
void pfw_writer_discard(void);

/* The steps of pthread_atfork. The child is left without a file. */
void pfw_writer_before_fork(void);
void pfw_writer_after_fork(bool in_child);

#endif
