#include "output/perfetto.h"

#include "format/args.h"
#include "output/run_json.h"

#define ITEMS_PER_PROGRESS 16384
#define PUNCTUATION_BYTES 256 /* all of a line but its strings */

/* `,"pid":2,"tid":4101,"ts":`, ready to be copied whole. */
struct track_ids {
    char text[47];
    uint8_t length;
};

struct writer {
    struct pfw_output_file *file;
    struct track_ids *ids;
    int64_t origin_ns;
    bool has_events;
};

static char *begin_event(struct writer *writer, size_t string_bytes)
{
    char *out = pfw_output_room(writer->file, string_bytes + PUNCTUATION_BYTES);

    if (PFW_LIKELY(writer->has_events))
        *out++ = ',';
    writer->has_events = true;
    return PFW_PUT(out, "\n{\"name\":\"");
}

/* A negative tid makes it an event of the process. */
static void write_meta(struct writer *writer, const char *name, int pid, int tid,
                       struct pfw_arg arg)
{
    char *out = begin_event(writer, arg.string.length * PFW_ESCAPE_GROWTH);

    out = pfw_put_text(out, pfw_text_of(name));
    out = pfw_put_int(PFW_PUT(out, "\",\"ph\":\"M\",\"pid\":"), pid);
    if (tid >= 0)
        out = pfw_put_int(PFW_PUT(out, ",\"tid\":"), tid);
    out = pfw_put_args(PFW_PUT(out, ",\"args\":{"), &arg, 1);
    pfw_buffer_end_at(&writer->file->buffer, PFW_PUT(out, "}}"));
}

static void write_other_meta(struct writer *writer, const struct pfw_process *process)
{
    for (size_t at = 0, length; at < process->other_meta.length; at += length + 1) {
        const char *line = process->other_meta.data + at;
        length = (size_t)((const char *)rawmemchr(line, '\n') - line);

        char *out = pfw_put_text(begin_event(writer, length), (struct pfw_text){line, length});
        out = pfw_put_int(PFW_PUT(out, ",\"pid\":"), process->pid);
        pfw_buffer_end_at(&writer->file->buffer, PFW_PUT(out, "}"));
    }
}

static void write_processes(struct writer *writer, const struct pfw_tracks *tracks)
{
    for (size_t i = 0; i < tracks->processes.count; i++) {
        const struct pfw_process *process = &tracks->processes.items[i];
        if (process->hidden)
            continue;
        char *label = pfw_process_label(process);

        write_meta(writer, "process_name", process->pid, -1, pfw_arg_string("name", label));
        write_meta(writer, "process_sort_index", process->pid, -1,
                   pfw_arg_int("sort_index", process->pid));
        write_other_meta(writer, process);
        free(label);
    }
}

static void write_threads(struct writer *writer, const struct pfw_tracks *tracks)
{
    for (size_t i = 0; i < tracks->shown.count; i++) {
        const struct pfw_track *track = tracks->shown.items[i];
        struct track_ids *ids = &writer->ids[track - tracks->all.items];
        int pid = tracks->processes.items[track->process].pid;

        if (!track->hidden) {
            char *label = pfw_track_label(tracks, track);
            write_meta(writer, "thread_name", pid, track->tid, pfw_arg_string("name", label));
            write_meta(writer, "thread_sort_index", pid, track->tid,
                       pfw_arg_int("sort_index", (int64_t)i));
            free(label);
        }
        char *end = pfw_put_int(PFW_PUT(ids->text, ",\"pid\":"), pid);
        end = PFW_PUT(pfw_put_int(PFW_PUT(end, ",\"tid\":"), track->tid), ",\"ts\":");
        ids->length = (uint8_t)(end - ids->text);
    }
}

static char *put_phase(char *out, const struct pfw_item *item)
{
    switch ((enum pfw_item_kind)item->kind) {
    case PFW_ITEM_SPAN:
        out = pfw_put_micros(PFW_PUT(out, ",\"dur\":"), pfw_item_end(item) - pfw_item_start(item));
        return PFW_PUT(out, ",\"ph\":\"X\"");
    case PFW_ITEM_INSTANT:
        out = PFW_PUT(out, ",\"ph\":\"i\",\"s\":\"?\"");
        out[-2] = item->scope;
        return out;
    case PFW_ITEM_COUNTER:
        return PFW_PUT(out, ",\"ph\":\"C\"");
    default:
        return out;
    }
}

PFW_HOT_INLINE char *put_place(const struct writer *writer, char *out, const struct pfw_item *item)
{
    const struct track_ids *ids = &writer->ids[item->entry.tag];

    *out++ = '"';
    memcpy(out, ids, sizeof *ids);
    return pfw_put_micros(out + ids->length, pfw_item_start(item) - writer->origin_ns);
}

PFW_HOT_INLINE void end_event(struct writer *writer, char *out, const struct pfw_item *item)
{
    if (item->args_length > 0)
        out = PFW_PUT(pfw_put_text(PFW_PUT(out, ",\"args\":{"), pfw_item_args(item)), "}");
    pfw_buffer_end_at(&writer->file->buffer, PFW_PUT(out, "}"));
}

/* Perfetto turns an arrow round if its slice began before the send, so it ends at a marker. */
static void write_arrow_end(struct writer *writer, const struct pfw_item *item)
{
    bool is_head = item->kind == PFW_ITEM_ARROW_HEAD;
    char *out;

    if (is_head) {
        out = PFW_PUT(begin_event(writer, item->entry.size_bytes), "received\",\"cat\":\"message");
        end_event(writer, PFW_PUT(put_place(writer, out, item), ",\"ph\":\"i\",\"s\":\"t\""), item);
    }
    out = put_place(writer, PFW_PUT(begin_event(writer, 0), "message\",\"cat\":\"message"), item);
    out = is_head ? PFW_PUT(out, ",\"ph\":\"f\",\"bp\":\"e\"") : PFW_PUT(out, ",\"ph\":\"s\"");
    out = pfw_put_int(PFW_PUT(out, ",\"id\":"), item->entry.key[2]);
    pfw_buffer_end_at(&writer->file->buffer, PFW_PUT(out, "}"));
}

static void write_item(struct writer *writer, const struct pfw_item *item)
{
    if (item->kind == PFW_ITEM_ARROW_TAIL || item->kind == PFW_ITEM_ARROW_HEAD) {
        write_arrow_end(writer, item);
        return;
    }

    char *out = pfw_put_text(begin_event(writer, item->entry.size_bytes), pfw_item_name(item));
    if (item->has_cat)
        out = pfw_put_text(PFW_PUT(out, "\",\"cat\":\""), pfw_item_cat(item));
    out = put_place(writer, out, item);
    if (PFW_LIKELY(item->kind < PFW_ITEM_FLOW)) {
        end_event(writer, put_phase(out, item), item);
        return;
    }
    out = pfw_put_text(PFW_PUT(out, ","), pfw_item_args(item));
    if (item->kind == PFW_ITEM_FLOW)
        out = pfw_put_int(PFW_PUT(out, ",\"id\":"), item->entry.key[2]);
    pfw_buffer_end_at(&writer->file->buffer, PFW_PUT(out, "}"));
}

static void write_metadata(const struct pfw_timeline *timeline, struct pfw_output_file *file)
{
    struct json_object *metadata = pfw_json_document();

    pfw_json_add_run(metadata, timeline);
    pfw_output_add(file, PFW_TEXT("\n],\"metadata\":"));
    pfw_json_finish(metadata, &file->buffer);
    pfw_output_add(file, PFW_TEXT("}\n"));
}

bool pfw_perfetto_write(struct pfw_timeline *timeline, struct pfw_output_file *file)
{
    struct writer writer = {.file = file,
                            .ids = pfw_zeros(timeline->tracks.all.count, sizeof *writer.ids),
                            .origin_ns = timeline->first_ns};
    uint64_t written = 0;

    pfw_output_add(file, PFW_TEXT("{\"traceEvents\":["));
    write_processes(&writer, &timeline->tracks);
    write_threads(&writer, &timeline->tracks);
    for (const struct pfw_item *item; !file->failed && (item = pfw_timeline_next(timeline));) {
        write_item(&writer, item);
        if (++written % ITEMS_PER_PROGRESS == 0)
            pfw_progress("writing", written, timeline->item_count);
    }
    write_metadata(timeline, file);
    pfw_progress_clear();
    free(writer.ids);
    return !file->failed && !pfw_timeline_failed(timeline);
}
