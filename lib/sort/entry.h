/* What can be sorted: a key, and any bytes after it. */
#ifndef PFW_SORT_ENTRY_H
#define PFW_SORT_ENTRY_H

#include "format/text.h"

struct pfw_entry {
    int64_t key[3];      /* compared in this order */
    uint32_t size_bytes; /* of the whole entry; a multiple of 8 */
    uint32_t tag;        /* the owner's to use */
};

static inline bool pfw_entry_before(const struct pfw_entry *a, const struct pfw_entry *b)
{
    if (a->key[0] != b->key[0])
        return a->key[0] < b->key[0];
    return a->key[1] != b->key[1] ? a->key[1] < b->key[1] : a->key[2] < b->key[2];
}

/* What a sort may use. */
struct pfw_sort_limits {
    size_t memory_bytes;
    const char *temp_dir;
};

#endif
