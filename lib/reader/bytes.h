/* The bytes of a source: its file as far as that counts, and then what its journal adds. */
#ifndef PFW_READER_BYTES_H
#define PFW_READER_BYTES_H

#include "reader/journal.h"
#include "reader/source.h"

struct pfw_bytes {
    int fd;
    uint64_t offset; /* of the next read */
    uint64_t limit;
    bool ends_line; /* the last byte that was read */
    struct pfw_journal_reader *journal;
    struct pfw_text pending;
    bool journal_damaged; /* known once it is closed */
};

/* Returns false with errno set. */
bool pfw_bytes_open(const struct pfw_source *source, uint64_t offset, struct pfw_bytes *bytes);

/* Returns 0 only at the end, or -1 with errno set. */
ssize_t pfw_bytes_read(struct pfw_bytes *bytes, char *data, size_t length);

void pfw_bytes_close(struct pfw_bytes *bytes);

#endif
