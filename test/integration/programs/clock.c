/*
 * Reads the trace's clock between two readings of the wall clock, densely and sparsely, and prints
 * how often it stepped back and the furthest it strayed outside them, in nanoseconds.
 */
#include <pfwtrace/trace.h>

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static int64_t wall_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(void)
{
    int64_t last_ns = 0;
    int64_t furthest_ns = 0;
    int steps_back = 0;

    trace_instant("start", NULL);
    for (int i = 1; i <= 2000000; i++) {
        int64_t before_ns = wall_ns();
        int64_t now_ns = trace_now_ns();
        int64_t after_ns = wall_ns();
        int64_t outside_ns = now_ns < before_ns ? before_ns - now_ns : now_ns - after_ns;

        furthest_ns = outside_ns > furthest_ns ? outside_ns : furthest_ns;
        steps_back += now_ns <= last_ns;
        last_ns = now_ns;
        if (i % 100000 == 0)
            usleep((useconds_t)i / 100);
    }
    printf("%d %" PRId64 "\n", steps_back, furthest_ns);
    return 0;
}
