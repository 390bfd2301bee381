/* A trace file as a stream of typed events. Every command reads through this. */
#ifndef PFW_READER_READER_H
#define PFW_READER_READER_H

#include "reader/event.h"
#include "reader/fallback.h"
#include "reader/line_input.h"

struct pfw_reader {
    const struct pfw_source *source;
    bool quiet; /* count bad lines, but do not report them */
    uint64_t line_number;
    uint64_t bad_lines;
    bool last_line_cut;

    struct pfw_line_input input;
    struct pfw_text rest_of_line;
    enum pfw_line_kind line_kind;
    struct pfw_fallback fallback;
};

/* Reading from an offset starts in the middle of some line, so it is only of use when quiet. */
bool pfw_reader_open(const struct pfw_source *source, uint64_t offset, bool quiet,
                     struct pfw_reader *reader);

/* Returns false at the end. The event's texts are valid until the next call. */
bool pfw_reader_next(struct pfw_reader *reader, struct pfw_event *event);

/* Returns false, with a message, if the file could not be read. */
bool pfw_reader_close(struct pfw_reader *reader);

#endif
