/*
 * Usage: pairs MODE COUNT. Records COUNT begin/end pairs.
 *   pfwtrace  through the library
 *   unique    the same, with a new name each time
 *   buffer    the same, with the name in a buffer, whose bytes must be compared
 *   varied    hundreds of names through one reused buffer, nested, and half with an argument
 *   threads   the same, on each of two threads at once
 *   trigger   enters and leaves the region of a disarmed trigger instead
 *   fprintf   the baseline: clock_gettime and one fprintf of integer fields a line
 */
#include <pfwtrace/trace.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void print_event(FILE *file, const char *name, const char *cat, int tid, char phase)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    fprintf(
        file,
        "{\"name\":\"%s\",\"cat\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%lld.%03d,\"ph\":\"%c\"}\n",
        name, cat, 0, tid, (long long)now.tv_sec * 1000000 + now.tv_nsec / 1000,
        (int)(now.tv_nsec % 1000), phase);
}

static int with_fprintf(long count)
{
    FILE *file = fopen("baseline.pfw", "w");
    int tid = getpid();

    if (!file)
        return 1;
    for (long i = 0; i < count; i++) {
        print_event(file, "compute_forces", "solver", tid, 'B');
        print_event(file, "compute_forces", "solver", tid, 'E');
    }
    return fclose(file) != 0;
}

static void *record_pairs(void *count)
{
    for (long left = *(long *)count; left > 0; left--) {
        trace_begin("compute_forces", "solver");
        trace_end("compute_forces", "solver");
    }
    return NULL;
}

static int from_buffer(long count)
{
    char name[] = "compute_forces";

    for (long i = 0; i < count; i++) {
        trace_begin(name, "solver");
        trace_end(name, "solver");
    }
    return 0;
}

static int varied(long count)
{
    static char names[300][32];
    char name[sizeof *names];

    for (int i = 0; i < 300; i++)
        snprintf(names[i], sizeof names[i], "%.*s_%d", 3 + i % 12, "compute_forces", i);
    for (long i = 0; i < count; i += 2) {
        trace_begin(memcpy(name, names[i * 7 % 300], sizeof name), "solver");
        trace_arg_int("step", i);
        trace_begin(memcpy(name, names[(i * 13 + 1) % 300], sizeof name), "solver");
        trace_end(name, "solver");
        trace_end(NULL, "solver");
    }
    return 0;
}

static int on_two_threads(long count)
{
    pthread_t other;

    if (pthread_create(&other, NULL, record_pairs, &count) != 0)
        return 1;
    record_pairs(&count);
    return pthread_join(other, NULL);
}

static int pass_trigger(long count)
{
    struct trace_trigger *trigger = trace_trigger_create("step", NULL, NULL);

    for (long i = 0; i < count; i++) {
        TRACE_TRIGGER(trigger);
    }
    return !trigger;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long count = strtol(argv[2], NULL, 10);

    if (strcmp(argv[1], "fprintf") == 0)
        return with_fprintf(count);
    if (strcmp(argv[1], "buffer") == 0)
        return from_buffer(count);
    if (strcmp(argv[1], "varied") == 0)
        return varied(count);
    if (strcmp(argv[1], "threads") == 0)
        return on_two_threads(count);
    if (strcmp(argv[1], "trigger") == 0)
        return pass_trigger(count);
    if (strcmp(argv[1], "unique") == 0) {
        for (long i = 0; i < count; i++) {
            char name[32];
            snprintf(name, sizeof name, "step %ld", i);
            trace_begin(name, "solver");
            trace_end(name, "solver");
        }
        return 0;
    }
    record_pairs(&count);
    return 0;
}
