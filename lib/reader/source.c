#include "reader/source.h"

#include "base/io.h"
#include "base/messages.h"
#include "format/rank_file.h"
#include "reader/reader.h"

#include <limits.h>

#define HEAD_EVENTS 16
#define TAIL_BYTES 4096

static void take_string(const struct pfw_event *event, const char *key, char **field)
{
    char *value = pfw_event_string_arg(event, key);
    if (value) {
        free(*field);
        *field = value;
    }
}

/* What the tracer wrote outranks the file's name, which anyone may have changed. */
static void take_header(struct pfw_source *source, const struct pfw_event *event)
{
    int64_t format;
    int64_t rank;
    int64_t size;

    if (!pfw_event_int_arg(event, "format", &format) || format < 1)
        return;
    source->format = format < INT_MAX ? (int)format : INT_MAX;
    if (pfw_event_int_arg(event, "rank", &rank) && pfw_event_int_arg(event, "size", &size) &&
        rank >= 0 && rank < size && size <= INT_MAX) {
        source->rank = (int)rank;
        source->size = (int)size;
    }
    pfw_event_int_arg(event, "os_pid", &source->os_pid);
    pfw_event_int_arg(event, "parent_pid", &source->parent_pid);
    take_string(event, "spawned", &source->spawned_world);
    take_string(event, "run", &source->run_id);
    take_string(event, "launch", &source->launch_id);
    take_string(event, "host", &source->host);
    take_string(event, "ranks", &source->recorded_ranks);
    take_string(event, "process", &source->process_id);
    take_string(event, "kernel", &source->kernel_id);
    take_string(event, "journal", &source->journal_path);
    pfw_event_int_arg(event, "inode", &source->written_inode);
    source->start_ns = event->time_ns;
    source->clock_sync_off = PFW_TEXT_IS(pfw_members_find(event->args, "clock_sync"), "\"off\"");
}

static void take_times(struct pfw_source *source, const struct pfw_event *event)
{
    int64_t end_ns = event->time_ns + (event->dur_ns > 0 ? event->dur_ns : 0);

    /* A program can give trace_complete any time at all; the tracer's own readings are sound. */
    if (!event->has_time || (source->format && event->phase == 'X'))
        return;
    if (!source->has_times || event->time_ns < source->first_ns)
        source->first_ns = event->time_ns;
    if (!source->has_times || end_ns > source->last_ns)
        source->last_ns = end_ns;
    source->has_times = true;
}

static bool is_compressed(const struct pfw_reader *reader)
{
    char magic[2];
    return pfw_read_at(reader->input.bytes.fd, magic, 2, 0) == 2 &&
           memcmp(magic, "\x1f\x8b", 2) == 0;
}

static bool probe_head(struct pfw_source *source)
{
    struct pfw_reader reader;
    struct pfw_event event;

    if (!pfw_reader_open(source, 0, true, &reader))
        return false;
    bool compressed = is_compressed(&reader);
    for (int i = 0; i < HEAD_EVENTS && !compressed && pfw_reader_next(&reader, &event); i++) {
        if (i == 0)
            source->os_pid = event.pid;
        if (i == 0 && pfw_event_is_meta(&event, PFW_META_START))
            take_header(source, &event);
        take_times(source, &event);
    }
    return pfw_reader_close(&reader) &&
           (!compressed || pfw_error("%s is compressed; gunzip it first", source->path));
}

bool pfw_source_probe_tail(struct pfw_source *source)
{
    struct pfw_reader reader;
    struct pfw_event event;
    bool found = false;

    /* Further and further back, in case the last lines are long or damaged. */
    for (uint64_t bytes = TAIL_BYTES; !found && bytes < 16 * (uint64_t)PFW_LONGEST_LINE;
         bytes *= 16) {
        uint64_t offset = source->size_bytes > bytes ? source->size_bytes - bytes : 0;
        if (!pfw_reader_open(source, offset, true, &reader))
            return false;
        for (found = offset == 0; pfw_reader_next(&reader, &event); found = true) {
            int64_t recovered = 0;
            take_times(source, &event);
            source->ends_cleanly = pfw_event_is_meta(&event, PFW_META_END);
            source->is_recovered = pfw_event_is_meta(&event, PFW_META_HEARTBEAT) &&
                                   pfw_event_int_arg(&event, "recovered", &recovered);
        }
        if (!pfw_reader_close(&reader))
            return false;
    }
    return true;
}

#define STRINGS_OF(source)                                                                  \
    {                                                                                       \
        &(source)->run_id, &(source)->launch_id, &(source)->host, &(source)->spawned_world, \
            &(source)->recorded_ranks, &(source)->process_id, &(source)->kernel_id,         \
            &(source)->journal_path                                                         \
    }

bool pfw_source_probe(struct pfw_source *source)
{
    char **strings[] = STRINGS_OF(source);

    for (size_t i = 0; i < PFW_COUNT_OF(strings); i++)
        *strings[i] = pfw_copy_text(PFW_TEXT(""));
    source->rank = PFW_NO_RANK;
    pfw_rank_file_parse(source->path, &source->rank, &source->size);

    if (!probe_head(source))
        return false;
    if (source->format > PFW_FORMAT_VERSION)
        return pfw_error("%s has format version %d, and this pfwtrace reads up to %d; upgrade it",
                         source->path, source->format, PFW_FORMAT_VERSION);
    return !source->has_times || pfw_source_probe_tail(source);
}

void pfw_sources_free(pfw_sources *sources)
{
    for (size_t i = 0; i < sources->count; i++) {
        struct pfw_source *source = &sources->items[i];
        char **strings[] = STRINGS_OF(source);

        for (size_t k = 0; k < PFW_COUNT_OF(strings); k++)
            free(*strings[k]);
        free(source->path);
        free(source->start_lines);
    }
    free(sources->items);
    *sources = (pfw_sources){0};
}
