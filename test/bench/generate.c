/*
 * Usage: generate RANKS BYTES. Writes a made-up run of about that size in the current directory:
 * nested spans with 200 names on two threads a rank, some with arguments, X events and counters.
 * The ranks' times interleave finely, which is the hard case for merging.
 */
#include "format/lines.h"
#include "format/rank_file.h"

#include <stdio.h>
#include <stdlib.h>

#define NAMES 200
#define THREADS 2
#define DEEPEST 6
#define EVENTS_PER_BURST 4000 /* as when threads take turns to write out their rings */
#define START_NS INT64_C(1798171200000000000)

struct thread {
    int tid;
    int64_t now_ns;
    int depth;
    unsigned open[DEEPEST];
};

static uint64_t random_state = 1;

static unsigned random_below(unsigned limit)
{
    random_state = pfw_hash_mix(random_state, 0x5bd1e995);
    return (unsigned)(random_state >> 20) % limit;
}

static char *put_start(char *out, unsigned name, int rank, struct thread *thread)
{
    static const char *const stems[] = {"solve", "exchange_halo", "read_batch", "fft", "apply_bc"};
    static const char *const cats[] = {"app", "solver", "io"};

    thread->now_ns += 20 + random_below(3000);
    out = pfw_put_text(PFW_PUT(out, "{\"name\":\""), pfw_text_of(stems[name % 5]));
    out = pfw_put_uint(PFW_PUT(out, "_"), name);
    out = pfw_put_text(PFW_PUT(out, "\",\"cat\":\""), pfw_text_of(cats[name % 3]));
    out = pfw_put_int(PFW_PUT(out, "\",\"pid\":"), rank);
    out = pfw_put_int(PFW_PUT(out, ",\"tid\":"), thread->tid);
    return pfw_put_micros(PFW_PUT(out, ",\"ts\":"), thread->now_ns);
}

static char *put_end(char *out, int rank, struct thread *thread)
{
    out = PFW_PUT(put_start(out, thread->open[--thread->depth], rank, thread), ",\"ph\":\"E\"");
    if (random_below(8) == 0)
        out = PFW_PUT(pfw_put_uint(PFW_PUT(out, ",\"args\":{\"step\":"), random_below(99999)), "}");
    return PFW_PUT(out, "}\n");
}

static char *put_event(char *out, int rank, struct thread *thread)
{
    unsigned choice = random_below(100);
    unsigned name = random_below(NAMES);

    if (choice < 1)
        return PFW_PUT(put_start(out, name % 4, rank, thread),
                       ",\"ph\":\"C\",\"args\":{\"value\":0.25}}\n");
    if (choice < 10) {
        unsigned dur_ns = random_below(5000);
        out = pfw_put_micros(PFW_PUT(put_start(out, name, rank, thread), ",\"dur\":"), dur_ns);
        thread->now_ns += dur_ns;
        return PFW_PUT(out, ",\"ph\":\"X\",\"args\":{\"peer\":3,\"tag\":17,\"bytes\":8192}}\n");
    }
    if (thread->depth == DEEPEST || (choice < 55 && thread->depth > 0))
        return put_end(out, rank, thread);
    thread->open[thread->depth++] = name;
    return PFW_PUT(put_start(out, name, rank, thread), ",\"ph\":\"B\"}\n");
}

static bool write_rank(int rank, int size, long long bytes)
{
    static char text[EVENTS_PER_BURST * 256];
    char path[64];
    struct thread threads[THREADS];
    struct pfw_arg header[] = {pfw_arg_int("format", PFW_FORMAT_VERSION),
                               pfw_arg_string("run", "generated"), pfw_arg_string("host", "node")};

    pfw_rank_file_path(".", rank, size, NULL, false, path, sizeof path);
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    for (int i = 0; i < THREADS; i++)
        threads[i] = (struct thread){.tid = 100000 + rank * THREADS + i, .now_ns = START_NS};

    char *out = pfw_put_meta_line(PFW_PUT(text, "[\n"), PFW_META_START, rank, threads[0].tid,
                                  START_NS, header, PFW_COUNT_OF(header));
    for (int turn = 0; bytes > 0; turn++) {
        for (int i = 0; i < EVENTS_PER_BURST && out - text < bytes; i++)
            out = put_event(out, rank, &threads[turn % THREADS]);
        bytes -= (long long)fwrite(text, 1, (size_t)(out - text), file);
        if (ferror(file))
            bytes = 0;
        out = text;
    }

    for (int i = 0; i < THREADS; i++)
        while (threads[i].depth > 0)
            out = put_end(out, rank, &threads[i]);
    out = pfw_put_meta_line(out, PFW_META_END, rank, threads[0].tid, threads[0].now_ns, NULL, 0);
    fwrite(text, 1, (size_t)(out - text), file);
    bool ok = !ferror(file);
    return fclose(file) == 0 && ok;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int size = (int)strtol(argv[1], NULL, 10);

    for (int rank = 0; rank < size; rank++) {
        if (!write_rank(rank, size, strtoll(argv[2], NULL, 10) / size)) {
            perror("generate");
            return 1;
        }
    }
    return 0;
}
