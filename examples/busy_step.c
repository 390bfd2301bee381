/*
 * Traces only the first step after CPU use passes a threshold. The job idles for a while, as if it
 * were waiting for input, and then computes.
 *
 *     cc busy_step.c $(pkg-config --cflags --libs pfwtrace) -o busy_step
 *     PFWTRACE_TRIGGER=step ./busy_step [THRESHOLD] && pfwtrace report
 */
#include <pfwtrace/trace.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define STEPS 60
#define IDLE_STEPS 30
#define STEP_NS 10000000
#define METER_NS 100000000 /* 0 would give the usual half a second, which suits a real job */

static double threshold = 0.5;

static int is_busy(void *meter)
{
    return trace_cpu_meter_read(meter) > threshold;
}

static void wait_for_input(void)
{
    TRACE_FUNCTION();
    nanosleep(&(struct timespec){0, STEP_NS}, NULL);
}

static void compute(void)
{
    TRACE_FUNCTION();
    volatile double sum = 0;

    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 100;)
        for (int i = 1; i < 100000; i++)
            sum = sum + 1.0 / i;
}

int main(int argc, char **argv)
{
    struct trace_cpu_meter *meter = trace_cpu_meter_create(METER_NS, 0);
    struct trace_trigger *trigger = trace_trigger_create("step", is_busy, meter);

    if (argc > 1)
        threshold = strtod(argv[1], NULL);
    for (int step = 0; step < STEPS; step++) {
        TRACE_TRIGGER(trigger);
        TRACE_SCOPE("advance", "solver");
        trace_arg_int("step", step);
        if (step < IDLE_STEPS)
            wait_for_input();
        else
            compute();
    }
    trace_cpu_meter_free(meter);
    printf("%d steps done\n", STEPS);
    return 0;
}
