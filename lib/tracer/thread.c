#include "tracer/thread.h"

#include "tracer/environment.h"
#include "tracer/guard.h"
#include "tracer/writer.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct pfw_thread *all_threads;
static struct pfw_thread *unused_threads;

/* Not malloc: this may run in a signal handler, and pages that are never touched cost nothing. */
static void *map_zeros(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static size_t ring_bytes(void)
{
    return sizeof(struct pfw_ring) + pfw_settings.buffer_bytes;
}

static struct pfw_thread *create_thread(void)
{
    struct pfw_thread *thread = map_zeros(sizeof *thread);
    if (!thread)
        return NULL;
    thread->ring = map_zeros(ring_bytes());
    if (!thread->ring) {
        munmap(thread, sizeof *thread);
        return NULL;
    }
    thread->ring->capacity_bytes = pfw_settings.buffer_bytes;
    pthread_mutex_init(&thread->drain_lock, NULL);
    thread->next = all_threads;
    all_threads = thread;
    return thread;
}

struct pfw_thread *pfw_thread_acquire(void)
{
    struct pfw_thread *thread = unused_threads ? unused_threads : create_thread();
    if (!thread)
        return NULL;
    unused_threads = thread->next_unused;

    /* The names and the clock's rate stay: the next thread most likely runs the same code. */
    thread->untracked_depth = 0;
    thread->exit_rounds = 0;
    thread->ring->tid = (int32_t)syscall(SYS_gettid);
    thread->ring->depth = 0;
    thread->ring->open_args_bytes = 0;
    thread->ring->polls.start_ns = 0;
    thread->ring->call.start_ns = 0;
    return thread;
}

void pfw_thread_release(struct pfw_thread *thread)
{
    thread->next_unused = unused_threads;
    unused_threads = thread;
}

static void drop_records(struct pfw_ring *ring, uint32_t head)
{
    uint64_t count = 0;

    for (; ring->cursor.tail < head; count++)
        ring->cursor.tail += pfw_ring_record(ring, ring->cursor.tail)->size_bytes;
    pfw_writer_count_dropped(count);
}

/* Leaves start_ns 0 if there is no call, or if it changed meanwhile. */
static void copy_call(const struct pfw_ring *ring, struct pfw_open_call *copy)
{
    int64_t start_ns = atomic_load_explicit(&ring->call.start_ns, memory_order_acquire);

    if (start_ns)
        memcpy(copy, &ring->call, sizeof *copy);
    PFW_LOAD_FENCE();
    bool same = start_ns == atomic_load_explicit(&ring->call.start_ns, memory_order_relaxed);
    atomic_init(&copy->start_ns, same ? start_ns : 0);
}

static int drain_locked(struct pfw_thread *thread, enum pfw_drain how)
{
    struct pfw_ring *ring = thread->ring;
    struct pfw_open_call *call = &thread->call_copy;

    copy_call(ring, call);
    uint32_t head = atomic_load_explicit(&ring->head, memory_order_acquire);
    for (bool done = false; !done;) {
        struct pfw_ring_cursor cursor = ring->cursor;
        int rank = pfw_writer_rank();
        char *end = thread->text +
                    pfw_format_records(ring, rank, head, PFW_WRITE_BYTES, &cursor, thread->text);

        done = cursor.tail == head && end < thread->text + PFW_WRITE_BYTES;
        if (done && how == PFW_DRAIN_FINAL)
            end = pfw_put_poll_run(end, ring, rank, &cursor);
        if (done && call->start_ns && how != PFW_DRAIN_LAP &&
            (!call->may_poll || how == PFW_DRAIN_FINAL))
            end = pfw_put_open_call(end, ring, rank, call, &cursor);
        if (end == thread->text)
            break;

        int result = pfw_writer_append(rank, thread->text, (size_t)(end - thread->text));
        if (result < 0) {
            if (how != PFW_DRAIN_FLUSH)
                drop_records(ring, head);
            return result;
        }
        if (result == PFW_RANK_CHANGED)
            done = false;
        else
            ring->cursor = cursor;
    }
    return 0;
}

int pfw_threads_drain(enum pfw_drain how)
{
    int first_error = 0;

    for (struct pfw_thread *thread = all_threads; thread; thread = thread->next) {
        pthread_mutex_lock(&thread->drain_lock);
        int result = drain_locked(thread, how);
        pthread_mutex_unlock(&thread->drain_lock);
        if (!first_error)
            first_error = result;
    }
    return first_error;
}

void pfw_thread_start_lap(struct pfw_thread *thread, enum pfw_drain how)
{
    struct pfw_guard guard;

    pfw_guard_enter(&guard);
    pthread_mutex_lock(&thread->drain_lock);
    drain_locked(thread, how);
    atomic_store_explicit(&thread->ring->head, 0, memory_order_relaxed); /* the lock orders it */
    thread->ring->cursor.tail = 0;
    pthread_mutex_unlock(&thread->drain_lock);
    pfw_guard_leave(&guard);
}

void pfw_threads_forget(void)
{
    while (all_threads) {
        struct pfw_thread *thread = all_threads;
        all_threads = thread->next;
        munmap(thread->ring, ring_bytes());
        munmap(thread, sizeof *thread);
    }
    unused_threads = NULL;
}
