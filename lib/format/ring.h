/*
 * One thread's recording state: its records, the names they refer to, and its open spans.
 *
 * A ring is one block of memory with offsets in place of pointers, and its records hold final
 * times. So it means the same wherever it is mapped, and needs nothing else from the process.
 */
#ifndef PFW_FORMAT_RING_H
#define PFW_FORMAT_RING_H

#include "format/args.h"

#include <stdatomic.h>

#define PFW_DEPTH_LIMIT 16384
#define PFW_OPEN_ARGS_BYTES (64u << 10)
#define PFW_NAMES_BYTES (256u << 10)

/* A name, category and source location, stored once with its JSON ready-made. */
struct pfw_name {
    uint32_t size_bytes;
    uint32_t hash;
    uint32_t moves_to; /* scratch, while the table is being emptied */
    int32_t line;
    uint16_t cat_offset; /* into text, where the name comes first */
    uint16_t file_offset;
    uint16_t json_offset;
    uint16_t json_length;     /* {"name":"solve","cat":"app" */
    uint16_t location_length; /* "file":"cg.c","line":7 follows it, if there is a file */
    bool wanted;              /* by the include and exclude settings */
    char text[];              /* three C strings, then the JSON */
};

/* The values are the phases of the lines that the records become. */
enum pfw_record_kind {
    PFW_RECORD_BEGIN = 'B',
    PFW_RECORD_END = 'E',
    PFW_RECORD_COMPLETE = 'X', /* a struct pfw_complete_record */
    PFW_RECORD_INSTANT = 'i',
    PFW_RECORD_COUNTER = 'C',
    PFW_RECORD_META = 'M',
};

/* Packed arguments fill the rest of a record's size. */
struct pfw_record {
    uint32_t name; /* offset into the ring's names */
    uint16_t size_bytes;
    uint16_t kind;
    int64_t time_ns;
};

struct pfw_complete_record {
    struct pfw_record start;
    int64_t dur_ns;
};

/* An open span. */
struct pfw_frame {
    uint32_t name;
    uint32_t args_offset; /* where its arguments start in open_args */
    int64_t token;        /* unique on the thread: its start time if it was recorded, else < 0 */
};

/*
 * The owning thread appends records at `head`, and whoever drains the ring takes them from `tail`.
 * A record never wraps: at the end of a lap the owner drains the rest and both return to 0.
 */
struct pfw_ring {
    _Atomic uint32_t head; /* the owner's release store pairs with a drainer's acquire load */
    uint32_t tail;
    uint32_t capacity_bytes;
    int32_t tid;
    uint32_t depth;
    uint32_t open_args_bytes;
    uint32_t names_bytes;

    _Alignas(64) struct pfw_frame frames[PFW_DEPTH_LIMIT];
    char open_args[PFW_OPEN_ARGS_BYTES];
    char names[PFW_NAMES_BYTES];
    char records[];
};

static inline const struct pfw_name *pfw_ring_name(const struct pfw_ring *ring, uint32_t offset)
{
    return (const void *)(ring->names + offset);
}

static inline const struct pfw_record *pfw_ring_record(const struct pfw_ring *ring, uint32_t offset)
{
    return (const void *)(ring->records + offset);
}

#endif
