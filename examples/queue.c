/*
 * A work queue that profiles itself in the job's log: a table for each 50 batches, the queue's last
 * depths, and at exit what the checkpoints did.
 *
 *     cc queue.c $(pkg-config --cflags --libs pfwtrace) -o queue
 *     ./queue
 *     PFWTRACE_SUMMARY_ONLY=1 ./queue    # also the whole profile, and no trace file
 */
#include <pfwtrace/trace.h>

#include <stdio.h>

#define BATCHES 100

static void work(int amount)
{
    volatile double sum = 0;

    for (int i = 1; i <= 1000 * amount; i++)
        sum = sum + 1.0 / i;
}

static void parse(void)
{
    TRACE_FUNCTION();
    work(2);
}

static void store(void)
{
    TRACE_FUNCTION();
    work(5);
}

static void batch(int items)
{
    TRACE_FUNCTION();
    for (int i = 0; i < items; i++)
        parse();
    store();
}

static void checkpoint(void)
{
    TRACE_FUNCTION();
    work(30);
    store();
}

int main(void)
{
    trace_summary("batch", NULL, 50);
    trace_summary("depth", "counter", 50);
    trace_summary("checkpoint", NULL, TRACE_AT_EXIT);

    for (int i = 1; i <= BATCHES; i++) {
        int depth = i * i % 7;
        trace_counter("depth", depth);
        batch(depth);
        if (i % 25 == 0)
            checkpoint();
    }
    printf("%d batches done\n", BATCHES);
    return 0;
}
