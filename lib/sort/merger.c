#include "sort/merger.h"

#define SMALLEST_READ_BYTES (8u << 10)
#define LARGEST_READ_BYTES (64u << 10)
#define RELEASE_BYTES (2u << 20)

struct pfw_cursor {
    struct pfw_entry *entry;
    struct pfw_buffer buffer;
    size_t consumed;
    struct pfw_spill_run unread;
    uint64_t released_to;
};

/* The first key settles nearly every comparison, without a visit to the entry. */
struct pfw_heap_node {
    int64_t key;
    struct pfw_cursor *cursor;
};

static bool refill(struct pfw_merger *merger, struct pfw_cursor *cursor, size_t needed_bytes)
{
    struct pfw_buffer *buffer = &cursor->buffer;
    uint64_t left = cursor->unread.end - cursor->unread.start;

    if (left == 0)
        return false;
    buffer->length -= cursor->consumed;
    if (buffer->length > 0)
        memmove(buffer->data, buffer->data + cursor->consumed, buffer->length);
    cursor->consumed = 0;

    size_t goal = needed_bytes > merger->read_bytes ? needed_bytes : merger->read_bytes;
    size_t length = left < goal - buffer->length ? (size_t)left : goal - buffer->length;
    if (!pfw_spill_read(merger->spill, cursor->unread.start, length,
                        pfw_buffer_room(buffer, length)))
        return false;
    buffer->length += length;
    cursor->unread.start += length;

    uint64_t read_to = cursor->unread.start / RELEASE_BYTES * RELEASE_BYTES;
    if (read_to > cursor->released_to) {
        pfw_spill_release(merger->spill, cursor->released_to, read_to);
        cursor->released_to = read_to;
    }
    return true;
}

PFW_HOT_INLINE bool advance(struct pfw_merger *merger, struct pfw_cursor *cursor)
{
    if (cursor->buffer.length - cursor->consumed < sizeof(struct pfw_entry) &&
        !refill(merger, cursor, sizeof(struct pfw_entry)))
        return false;

    size_t size =
        ((struct pfw_entry *)(void *)(cursor->buffer.data + cursor->consumed))->size_bytes;
    if (cursor->buffer.length - cursor->consumed < size && !refill(merger, cursor, size))
        return false;
    cursor->entry = (void *)(cursor->buffer.data + cursor->consumed);
    cursor->consumed += size;
    if (PFW_UNLIKELY(merger->adjuster.adjust) && !cursor->unread.merged)
        merger->adjuster.adjust(merger->adjuster.context, cursor->entry);
    return true;
}

/* Of equal entries, that of the earlier run comes first. */
PFW_HOT_INLINE bool before(const struct pfw_heap_node *a, const struct pfw_heap_node *b)
{
    if (PFW_LIKELY(a->key != b->key))
        return a->key < b->key;
    return a->cursor < b->cursor ? !pfw_entry_before(b->cursor->entry, a->cursor->entry)
                                 : pfw_entry_before(a->cursor->entry, b->cursor->entry);
}

PFW_HOT_INLINE void sift_down(struct pfw_merger *merger, size_t at, struct pfw_heap_node node)
{
    struct pfw_heap_node *heap = merger->heap;

    for (size_t child; (child = 2 * at + 1) < merger->heap_count; at = child) {
        if (child + 1 < merger->heap_count)
            child += before(&heap[child + 1], &heap[child]);
        if (!before(&heap[child], &node))
            break;
        heap[at] = heap[child];
    }
    heap[at] = node;
}

static void start(struct pfw_spill *spill, size_t first, size_t count, size_t memory_bytes,
                  const struct pfw_adjuster *adjuster, struct pfw_merger *merger)
{
    size_t share = memory_bytes / (count + 1);

    *merger = (struct pfw_merger){
        .adjuster = adjuster ? *adjuster : (struct pfw_adjuster){0},
        .spill = spill,
        .cursors = pfw_zeros(count, sizeof *merger->cursors),
        .cursor_count = count,
        .heap = pfw_zeros(count, sizeof *merger->heap),
        .read_bytes = share < LARGEST_READ_BYTES ? share : LARGEST_READ_BYTES,
    };
    for (size_t i = 0; i < count; i++) {
        struct pfw_cursor *cursor = &merger->cursors[i];
        cursor->unread = spill->runs.items[first + i];
        cursor->released_to = cursor->unread.start;
        if (advance(merger, cursor))
            merger->heap[merger->heap_count++] =
                (struct pfw_heap_node){cursor->entry->key[0], cursor};
    }
    for (size_t i = merger->heap_count; i-- > 0;)
        sift_down(merger, i, merger->heap[i]);
}

void pfw_merger_start(struct pfw_spill *spill, size_t memory_bytes,
                      const struct pfw_adjuster *adjuster, struct pfw_merger *merger)
{
    size_t most_runs =
        memory_bytes / SMALLEST_READ_BYTES > 2 ? memory_bytes / SMALLEST_READ_BYTES : 2;

    /* Each round puts one run in the place of several neighbours, until few enough are left. */
    for (size_t first = 0; spill->runs.count > most_runs && !spill->failed; first++) {
        size_t excess = spill->runs.count - most_runs + 1;
        size_t count = excess < most_runs ? excess : most_runs;
        struct pfw_merger round;

        first = first + count <= spill->runs.count ? first : 0;
        start(spill, first, count, memory_bytes, adjuster, &round);
        for (const struct pfw_entry *entry; (entry = pfw_merger_next(&round));)
            pfw_spill_add(spill, entry);
        pfw_spill_end_run(spill);
        pfw_merger_free(&round);
        if (spill->failed)
            break;

        struct pfw_spill_run *runs = spill->runs.items;
        runs[first] = runs[spill->runs.count - 1];
        runs[first].merged = true;
        spill->runs.count -= count;
        memmove(runs + first + 1, runs + first + count,
                (spill->runs.count - first - 1) * sizeof *runs);
    }
    start(spill, 0, spill->runs.count, memory_bytes, adjuster, merger);
}

void pfw_merger_start_one(struct pfw_spill *spill, size_t run, const struct pfw_adjuster *adjuster,
                          struct pfw_merger *merger)
{
    start(spill, run, 1, SIZE_MAX, adjuster, merger);
}

struct pfw_entry *pfw_merger_next(struct pfw_merger *merger)
{
    if (merger->started && merger->heap_count > 0) {
        struct pfw_cursor *cursor = merger->heap[0].cursor;
        if (PFW_LIKELY(advance(merger, cursor)))
            sift_down(merger, 0, (struct pfw_heap_node){cursor->entry->key[0], cursor});
        else
            sift_down(merger, 0, merger->heap[--merger->heap_count]);
    }
    merger->started = true;
    return merger->heap_count > 0 && !merger->spill->failed ? merger->heap[0].cursor->entry : NULL;
}

void pfw_merger_free(struct pfw_merger *merger)
{
    for (size_t i = 0; i < merger->cursor_count; i++)
        pfw_buffer_free(&merger->cursors[i].buffer);
    free(merger->cursors);
    free(merger->heap);
    *merger = (struct pfw_merger){0};
}
