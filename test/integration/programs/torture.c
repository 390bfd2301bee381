/*
 * Threads record until the process is killed. After each span, a thread acknowledges it in the
 * mapped file `acknowledged`, which outlives the kill.
 */
#include <pfwtrace/trace.h>

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define THREADS 3

static _Atomic int64_t *acknowledged;

static void *record(void *slot)
{
    _Atomic int64_t *count = slot;
    int64_t own = count - acknowledged;

    for (int64_t i = 0;; i++) {
        char name[200];

        /* The first thread keeps filling its table of names, and the second keeps flushing. */
        snprintf(name, sizeof name, "%0*ld", own == 0 ? 150 : 1, own == 0 ? (long)i : 0);
        trace_begin(name, "torture");
        trace_arg_int("i", i * THREADS + own);
        trace_end(name, "torture");
        *count = i + 1;
        if (own == 1 && i % 97 == 0)
            trace_flush();
    }
    return NULL;
}

int main(void)
{
    size_t size = THREADS * sizeof *acknowledged;
    int fd = open("acknowledged", O_RDWR | O_CREAT | O_TRUNC, 0666);
    pthread_t thread;

    if (fd < 0 || ftruncate(fd, (off_t)size) != 0)
        return 1;
    acknowledged = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    trace_instant("ready", NULL);
    puts("ready");
    fflush(stdout);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&thread, NULL, record, &acknowledged[i]);
    return pthread_join(thread, NULL);
}
