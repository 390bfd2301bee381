/* Usage: inside SCENARIO. Triggers, meters and summaries, with threads and real work. */
#include <pfwtrace/trace.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define WORKERS 4
#define MS INT64_C(1000000)

static struct trace_trigger *trigger;
static pthread_barrier_t barrier;
static atomic_int fired;

static void run_workers(void *(*work)(void *))
{
    pthread_t threads[WORKERS];

    pthread_barrier_init(&barrier, NULL, WORKERS);
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            abort();
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

/* In each round, all threads race for the trigger, and each has a span while it is held. */
static void *race(void *unused)
{
    struct trace_trigger *own = trace_trigger_create("race", NULL, NULL);

    for (int round = 0; round < 200; round++) {
        TRACE_SCOPE("round", NULL);
        pthread_barrier_wait(&barrier);
        int64_t token = trace_trigger_begin(own);
        fired += token != 0;
        pthread_barrier_wait(&barrier);
        trace_begin("cut by the edge", NULL);
        pthread_barrier_wait(&barrier);
        trace_trigger_end(token);
        if (token)
            trace_trigger_arm(own);
        pthread_barrier_wait(&barrier);
        trace_end("cut by the edge", NULL);
    }
    return unused;
}

static void *exit_inside(void *unused)
{
    trace_trigger_begin(trigger);
    return unused;
}

static void *take_steps(void *unused)
{
    for (int i = 0; i < 5000; i++) {
        TRACE_SCOPE("step", NULL);
        trace_begin("part", NULL);
        trace_end("part", NULL);
    }
    return unused;
}

static int64_t user_time_ns(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return (usage.ru_utime.tv_sec * 1000000 + usage.ru_utime.tv_usec) * 1000;
}

/* Prints what a meter says, and for the one that answers, what it should say. */
static void read_meters(void)
{
    int64_t start_ns = trace_now_ns();
    int64_t used_ns = user_time_ns();
    struct trace_cpu_meter *usual = trace_cpu_meter_create(0, 0);
    struct trace_cpu_meter *strict = trace_cpu_meter_create(1, 50 * MS);

    while (user_time_ns() - used_ns < 60 * MS)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    double too_late = trace_cpu_meter_read(strict);
    double afresh = trace_cpu_meter_read(strict);

    double share;
    while ((share = trace_cpu_meter_read(usual)) < 0)
        usleep(1000);
    double elapsed_ns = (double)(trace_now_ns() - start_ns);
    printf("%g %g %g %g %g %g\n", too_late, afresh, elapsed_ns / 1e9, share,
           (double)(user_time_ns() - used_ns) / elapsed_ns, trace_cpu_meter_read(usual));
    trace_cpu_meter_free(usual);
    trace_cpu_meter_free(strict);
}

/* A random tree of all kinds of span, with recursion, and far more children than wait unthinned. */
static void branch(int depth, int children)
{
    static const char *const names[] = {"a", "b", "c", "d", "e"};
    static unsigned seed = 1;

    for (int i = 0; i < children; i++) {
        const char *name = names[rand_r(&seed) % 5];
        int64_t start_ns = depth > 0 && rand_r(&seed) % 2 ? trace_now_ns() : 0;
        if (!start_ns)
            trace_begin(name, NULL);
        branch(depth + 1, depth == 0 ? 6000 : depth < 5 ? rand_r(&seed) % 3 : 0);
        if (start_ns)
            trace_complete(name, NULL, start_ns, trace_now_ns() - start_ns);
        else
            trace_end(name, NULL);
    }
}

int main(int argc, char **argv)
{
    const char *scenario = argc == 2 ? argv[1] : "";

    if (strcmp(scenario, "race") == 0) {
        run_workers(race);
        printf("%d\n", fired);
    } else if (strcmp(scenario, "exit_inside") == 0) {
        trigger = trace_trigger_create("step", NULL, NULL);
        run_workers(exit_inside);
        trace_instant("outside", NULL);
    } else if (strcmp(scenario, "steps") == 0) {
        run_workers(take_steps);
    } else if (strcmp(scenario, "meters") == 0) {
        read_meters();
    } else if (strcmp(scenario, "tree") == 0) {
        branch(0, 4);
    } else {
        return 2;
    }
    return 0;
}
