/* Turns a ring's records into the lines of a rank file. */
#ifndef PFW_FORMAT_LINES_H
#define PFW_FORMAT_LINES_H

#include "format/ring.h"

/* No line is longer, with the slack that copying in blocks needs. */
#define PFW_LINE_BYTES (PFW_ARGS_TEXT_BYTES + 3 * PFW_NAME_LIMIT * PFW_ESCAPE_GROWTH + 512)

/* What a name stands for, before it is stored. An empty file means no source location. */
struct pfw_name_parts {
    struct pfw_text name;
    struct pfw_text cat;
    struct pfw_text file;
    int line;
};

/* The most room that pfw_name_build can need for these parts. */
size_t pfw_name_bound(const struct pfw_name_parts *parts);

/* Fills in everything but `hash`, `moves_to` and `wanted`. */
void pfw_name_build(const struct pfw_name_parts *parts, struct pfw_name *name);

struct pfw_formatted {
    uint32_t next;       /* the offset of the first record left over */
    size_t length_bytes; /* of the text */
};

/*
 * Formats the records from offset `from` up to `to`, stopping early once it has made goal_bytes.
 * `text` needs room for goal_bytes + PFW_LINE_BYTES.
 */
struct pfw_formatted pfw_format_records(const struct pfw_ring *ring, int rank, uint32_t from,
                                        uint32_t to, size_t goal_bytes, char *text);

/* One of the tracer's own M lines, newline included. */
char *pfw_put_meta_line(char *out, const char *name, int rank, int tid, int64_t time_ns,
                        const struct pfw_arg *args, size_t count);

#endif
