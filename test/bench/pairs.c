/*
 * Usage: pairs MODE COUNT. Records COUNT begin/end pairs.
 *   pfwtrace  through the library
 *   unique    the same, with a new name each time
 *   fprintf   the baseline: clock_gettime and one fprintf of integer fields a line
 */
#include <pfwtrace/trace.h>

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

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long count = strtol(argv[2], NULL, 10);

    if (strcmp(argv[1], "fprintf") == 0)
        return with_fprintf(count);
    if (strcmp(argv[1], "unique") == 0) {
        for (long i = 0; i < count; i++) {
            char name[32];
            snprintf(name, sizeof name, "step %ld", i);
            trace_begin(name, "solver");
            trace_end(name, "solver");
        }
        return 0;
    }
    for (long i = 0; i < count; i++) {
        trace_begin("compute_forces", "solver");
        trace_end("compute_forces", "solver");
    }
    return 0;
}
