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

    for (; ring->tail < head; count++)
        ring->tail += pfw_ring_record(ring, ring->tail)->size_bytes;
    pfw_writer_count_dropped(count);
}

static int drain_locked(struct pfw_thread *thread, bool last_chance)
{
    struct pfw_ring *ring = thread->ring;
    uint32_t head = atomic_load_explicit(&ring->head, memory_order_acquire);

    while (ring->tail < head) {
        int rank = pfw_writer_rank();
        struct pfw_formatted lines =
            pfw_format_records(ring, rank, ring->tail, head, PFW_WRITE_BYTES, thread->text);
        int result = pfw_writer_append(rank, thread->text, lines.length_bytes);
        if (result < 0) {
            if (last_chance)
                drop_records(ring, head);
            return result;
        }
        if (result != PFW_RANK_CHANGED)
            ring->tail = lines.next;
    }
    return 0;
}

int pfw_threads_drain(bool last_chance)
{
    int first_error = 0;

    for (struct pfw_thread *thread = all_threads; thread; thread = thread->next) {
        pthread_mutex_lock(&thread->drain_lock);
        int result = drain_locked(thread, last_chance);
        pthread_mutex_unlock(&thread->drain_lock);
        if (!first_error)
            first_error = result;
    }
    return first_error;
}

void pfw_thread_start_lap(struct pfw_thread *thread)
{
    struct pfw_guard guard;

    pfw_guard_enter(&guard);
    pthread_mutex_lock(&thread->drain_lock);
    drain_locked(thread, true);
    atomic_store_explicit(&thread->ring->head, 0, memory_order_relaxed); /* the lock orders it */
    thread->ring->tail = 0;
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
