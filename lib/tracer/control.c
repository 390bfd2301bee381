/* The parts of the API that record nothing themselves. */
#include "tracer/record.h"
#include "tracer/warn.h"

#include <pfwtrace/trace.h>

int64_t trace_now_ns(void)
{
    /* A thread that has not recorded yet is not given a ring, or the process a file, for this. */
    struct pfw_thread *thread = pfw_local.ready ? pfw_enter() : NULL;
    if (!thread) {
        pfw_process_start();
        return pfw_clock_system_ns();
    }
    int64_t now_ns = pfw_clock_read(&thread->clock);
    pfw_leave(thread);
    return now_ns;
}

int trace_set_logdir(const char *dir)
{
    return pfw_process_set_logdir(dir);
}

int trace_flush(void)
{
    return pfw_is_off() ? 0 : pfw_process_flush(false);
}

int trace_finalize(void)
{
    return pfw_is_off() ? 0 : pfw_process_flush(true);
}

void trace_pause(void)
{
    atomic_fetch_add_explicit(&pfw_pause_depth, 1, memory_order_relaxed);
}

void trace_resume(void)
{
    int depth = atomic_load_explicit(&pfw_pause_depth, memory_order_relaxed);

    while (depth > 0)
        if (atomic_compare_exchange_weak(&pfw_pause_depth, &depth, depth - 1))
            return;
    pfw_process_start();
    if (!pfw_is_off())
        PFW_WARN_ONCE("trace_resume is ignored: tracing is not paused");
}
