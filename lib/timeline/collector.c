#include "timeline/collector.h"

#include "format/json_put.h"
#include "format/rank_file.h"

#include <math.h>

static void count(struct pfw_collector *collector, enum pfw_count kind)
{
    pfw_tally_add(collector->tally, kind, 1, collector->source->path, collector->line_number);
}

static PFW_COLD struct pfw_collected_thread *find_thread(struct pfw_collector *collector,
                                                         const struct pfw_event *event)
{
    size_t *index =
        pfw_map_entry(&collector->thread_by_id, (uint64_t)event->pid, (uint64_t)event->tid);

    if (*index == PFW_ABSENT || collector->threads.items[*index].ended) {
        *index = collector->threads.count;
        *PFW_PUSH(collector->threads) = (struct pfw_collected_thread){
            .pid = event->pid,
            .tid = event->tid,
            .track = pfw_tracks_add_thread(collector->tracks, collector->source, event->tid)};
    }
    collector->recent_thread = &collector->threads.items[*index];
    return collector->recent_thread;
}

PFW_HOT_INLINE struct pfw_collected_thread *thread_of(struct pfw_collector *collector,
                                                      const struct pfw_event *event)
{
    struct pfw_collected_thread *recent = collector->recent_thread;
    return recent && recent->tid == event->tid && recent->pid == event->pid
               ? recent
               : find_thread(collector, event);
}

static size_t size_for(const struct pfw_event *event)
{
    return pfw_item_size(event->name.length + event->cat.length + event->args.length);
}

PFW_HOT_INLINE void fill_item(struct pfw_collector *collector, const struct pfw_event *event,
                              enum pfw_item_kind kind, uint32_t track, struct pfw_item *item)
{
    size_t size = size_for(event);

    memset((char *)item + size - 8, 0, 8); /* the padding goes into temporary files */
    item->entry.key[2] = collector->position;
    item->entry.size_bytes = (uint32_t)size;
    item->entry.tag = track;
    pfw_item_set_times(item, event->time_ns, event->time_ns);
    item->name_length = (uint32_t)event->name.length;
    item->cat_length = (uint32_t)event->cat.length;
    item->args_length = (uint32_t)event->args.length;
    item->kind = (uint8_t)kind;
    item->scope = event->scope;
    item->unfinished = false;
    pfw_put_text(pfw_put_text(pfw_put_text(item->text, event->name), event->cat), event->args);
    item->has_cat = event->cat.data != NULL;
}

/* A wall clock can step back. */
PFW_HOT_INLINE void set_end(struct pfw_collector *collector, struct pfw_item *item, int64_t end_ns)
{
    if (PFW_UNLIKELY(end_ns < pfw_item_start(item))) {
        count(collector, PFW_COUNT_NEGATIVE_DURATIONS);
        end_ns = pfw_item_start(item);
    }
    pfw_item_set_times(item, pfw_item_start(item), end_ns);
}

static void add_whole(struct pfw_collector *collector, const struct pfw_event *event,
                      enum pfw_item_kind kind)
{
    uint32_t track = thread_of(collector, event)->track;
    struct pfw_item *item = pfw_sorter_room(collector->items, size_for(event));

    fill_item(collector, event, kind, track, item);
    set_end(collector, item, event->time_ns + event->dur_ns);
    if (kind == PFW_ITEM_SPAN && PFW_TEXT_IS(event->cat, PFW_CALL_CAT))
        pfw_traffic_add_call(collector->traffic, item, event->args);
    pfw_sorter_commit(collector->items);
}

static void add_member(struct pfw_buffer *args, const struct pfw_member *member)
{
    const char *start = member->key.data - 1;
    const char *end = member->value.data + member->value.length;

    if (args->length > 0)
        pfw_buffer_add(args, PFW_TEXT(","));
    pfw_buffer_add(args, (struct pfw_text){start, (size_t)(end - start)});
}

static bool has_key(struct pfw_text members, struct pfw_text key)
{
    for (struct pfw_member member; pfw_members_next(&members, &member);)
        if (pfw_text_equal(member.key, key))
            return true;
    return false;
}

/* Both sets of arguments, the later winning where they share a key. */
static struct pfw_text join_args(struct pfw_collector *collector, struct pfw_text earlier,
                                 struct pfw_text later)
{
    struct pfw_buffer *joined = &collector->args;

    if (earlier.length == 0)
        return later;

    earlier = pfw_scannable_copy(&collector->padded, earlier);
    joined->length = 0;
    for (struct pfw_member member; pfw_members_next(&earlier, &member);)
        if (!has_key(later, member.key))
            add_member(joined, &member);
    if (joined->length > 0)
        pfw_buffer_add(joined, PFW_TEXT(","));
    pfw_buffer_add(joined, later);
    return pfw_buffer_text(joined);
}

/* Returns the copy in the sorter, not yet committed. */
static struct pfw_item *copy_with_args(struct pfw_collector *collector,
                                       const struct pfw_item *begun, struct pfw_text more_args)
{
    if (more_args.length == 0)
        return memcpy(pfw_sorter_room(collector->items, begun->entry.size_bytes), begun,
                      begun->entry.size_bytes);

    struct pfw_text args = join_args(collector, pfw_item_args(begun), more_args);
    size_t label_bytes = begun->name_length + begun->cat_length;
    size_t size = pfw_item_size(label_bytes + args.length);
    struct pfw_item *item = pfw_sorter_room(collector->items, size);

    memset((char *)item + size - 8, 0, 8);
    memcpy(item, begun, sizeof *item + label_bytes);
    pfw_put_text(item->text + label_bytes, args);
    item->args_length = (uint32_t)args.length;
    item->entry.size_bytes = (uint32_t)size;
    return item;
}

PFW_HOT_INLINE void commit_span(struct pfw_collector *collector, struct pfw_item *item,
                                int64_t end_ns)
{
    set_end(collector, item, end_ns);
    if (PFW_UNLIKELY(PFW_TEXT_IS(pfw_item_cat(item), PFW_CALL_CAT)))
        pfw_traffic_add_call(collector->traffic, item,
                             pfw_scannable_copy(&collector->padded, pfw_item_args(item)));
    pfw_sorter_commit(collector->items);
}

static void add_begin(struct pfw_collector *collector, const struct pfw_event *event)
{
    struct pfw_collected_thread *thread = thread_of(collector, event);
    fill_item(collector, event, PFW_ITEM_SPAN, thread->track,
              pfw_open_spans_push(&thread->open, size_for(event)));
}

static void add_end(struct pfw_collector *collector, const struct pfw_event *event)
{
    struct pfw_open_spans *open = &thread_of(collector, event)->open;
    size_t index;

    if (open->offsets.count == 0 || !pfw_open_spans_find(open, event, &index)) {
        count(collector, PFW_COUNT_STRAY_ENDS);
        return;
    }
    commit_span(collector, copy_with_args(collector, pfw_open_spans_at(open, index), event->args),
                event->time_ns);
    pfw_open_spans_remove(open, index);
}

/* The reader has put quotes around numbers that are too large or small for Perfetto. */
static bool is_finite(const char *quoted, double *value)
{
    char *end;

    *value = strtod(quoted, &end);
    return end > quoted && *end == '"' && isfinite(*value);
}

static void add_number(struct pfw_buffer *args, struct pfw_text key, double value)
{
    char *out = pfw_buffer_room(args, key.length + 4 + PFW_NUMBER_BYTES);

    out = pfw_put_text(PFW_PUT(args->length > 0 ? PFW_PUT(out, ",") : out, "\""), key);
    pfw_buffer_end_at(args, pfw_put_double(PFW_PUT(out, "\":"), isnormal(value) ? value : 0));
}

/* Perfetto takes any value but a number as an import error. */
static void add_counter(struct pfw_collector *collector, struct pfw_event event)
{
    double value;

    collector->args.length = 0;
    if (event.args.length == 0)
        count(collector, PFW_COUNT_BAD_COUNTER_VALUES);
    for (struct pfw_member member; pfw_members_next(&event.args, &member);) {
        if (pfw_json_is_number(member.value))
            add_member(&collector->args, &member);
        else if (pfw_json_is_string(member.value) && is_finite(member.value.data + 1, &value))
            add_number(&collector->args, member.key, value);
        else
            count(collector, PFW_COUNT_BAD_COUNTER_VALUES);
    }
    event.args = pfw_buffer_text(&collector->args);
    if (event.args.length > 0)
        add_whole(collector, &event, PFW_ITEM_COUNTER);
}

static void take_name(const struct pfw_event *event, char **name)
{
    char *given = pfw_event_string_arg(event, "name");

    free(*name);
    *name = given;
    if (given && !*given) { /* an import error in Perfetto */
        free(given);
        *name = NULL;
    }
}

/* Arguments go out with a span's end. These are of one that never had it. */
static void add_open_args(struct pfw_collector *collector, const struct pfw_event *event)
{
    struct pfw_open_spans *open = &thread_of(collector, event)->open;

    for (size_t i = 0; i < open->offsets.count; i++) {
        if (pfw_item_start(pfw_open_spans_at(open, i)) != event->time_ns)
            continue;
        const struct pfw_item *item =
            copy_with_args(collector, pfw_open_spans_at(open, i), event->args);
        pfw_open_spans_remove(open, i);
        memcpy(pfw_open_spans_push(open, item->entry.size_bytes), item, item->entry.size_bytes);
        return;
    }
}

static uint32_t track_of_call(struct pfw_collector *collector, const struct pfw_event *call)
{
    size_t index = pfw_map_get(&collector->thread_by_id, (uint64_t)call->pid, (uint64_t)call->tid);

    return index == PFW_ABSENT ? thread_of(collector, call)->track
                               : collector->threads.items[index].track;
}

static void add_meta(struct pfw_collector *collector, const struct pfw_event *event)
{
    struct pfw_tracks *tracks = collector->tracks;

    if (pfw_event_is_meta(event, PFW_META_REQUEST)) {
        struct pfw_event call = *event; /* a late note may come from another thread */
        if (memmem(event->args.data ? event->args.data : "", event->args.length, "\"thread\"", 8))
            pfw_event_int_arg(event, "thread", &call.tid);
        pfw_traffic_add_request(collector->traffic, event, track_of_call(collector, &call));
    } else if (pfw_event_is_meta(event, PFW_META_CLOCK)) {
        pfw_traffic_add_round_trip(collector->traffic, event);
    } else if (PFW_TEXT_IS(event->name, PFW_META_THREAD_NAME)) {
        uint32_t track = thread_of(collector, event)->track;
        take_name(event, &tracks->all.items[track].name);
    } else if (PFW_TEXT_IS(event->name, "process_name")) {
        take_name(event, &tracks->processes.items[tracks->processes.count - 1].name);
    } else if (pfw_event_is_meta(event, PFW_META_THREAD_END)) {
        thread_of(collector, event)->ended = true;
        collector->recent_thread = NULL;
    } else if (pfw_event_is_meta(event, PFW_META_OPEN)) {
        add_open_args(collector, event);
    }
}

/* Returns whether the event's time tells how long the trace goes on. */
static PFW_COLD bool take_losses(struct pfw_collector *collector, const struct pfw_event *event)
{
    int64_t value;

    if (!pfw_event_is_meta(event, PFW_META_END) && !pfw_event_is_meta(event, PFW_META_HEARTBEAT))
        return true;
    if (pfw_event_int_arg(event, "dropped", &value) && value > 0)
        collector->dropped_by_tracer = (uint64_t)value;
    return !pfw_event_int_arg(event, "stopped", &value) || !value;
}

void pfw_collector_add(struct pfw_collector *collector, const struct pfw_event *event,
                       uint64_t line_number)
{
    int64_t end_ns = event->time_ns + (event->dur_ns > 0 ? event->dur_ns : 0);

    if (event->has_time && (event->phase != 'M' || take_losses(collector, event)) &&
        (end_ns > collector->last_ns || !collector->has_time)) {
        collector->last_ns = end_ns;
        collector->has_time = true;
    }
    collector->line_number = line_number;
    collector->position++;

    switch (event->phase) {
    case 'B':
        add_begin(collector, event);
        break;
    case 'E':
        add_end(collector, event);
        break;
    case 'X':
        add_whole(collector, event, PFW_ITEM_SPAN);
        break;
    case 'i':
        add_whole(collector, event, PFW_ITEM_INSTANT);
        break;
    case 'C':
        add_counter(collector, *event);
        break;
    case 'M':
        add_meta(collector, event);
        break;
    default:
        count(collector, PFW_COUNT_UNSUPPORTED_EVENTS);
    }
}

void pfw_collector_begin_source(struct pfw_collector *collector, const struct pfw_source *source)
{
    collector->source = source;
    pfw_traffic_begin_source(collector->traffic, source);
    collector->recent_thread = NULL;
    collector->dropped_by_tracer = 0;
}

void pfw_collector_end_source(struct pfw_collector *collector)
{
    const struct pfw_source *source = collector->source;

    if (source->fate == PFW_RUNNING && source->last_ns > collector->last_ns)
        collector->last_ns = source->last_ns; /* of the heartbeat, which is not read again */
    collector->tally->of[PFW_COUNT_JOURNALS] += source->reads_journal;
    pfw_tally_add(collector->tally, PFW_COUNT_DROPPED_BY_TRACER, collector->dropped_by_tracer,
                  source->path, 0);
    pfw_map_free(&collector->thread_by_id);
}

void pfw_collector_finish(struct pfw_collector *collector)
{
    for (size_t i = 0; i < collector->threads.count; i++) {
        struct pfw_collected_thread *thread = &collector->threads.items[i];
        const char *path = collector->tracks->all.items[thread->track].source->path;

        for (size_t k = 0; k < thread->open.offsets.count; k++) {
            struct pfw_item *item = copy_with_args(collector, pfw_open_spans_at(&thread->open, k),
                                                   PFW_TEXT("\"unfinished\":true"));
            item->unfinished = true;
            commit_span(collector, item, collector->last_ns);
        }
        pfw_tally_add(collector->tally, PFW_COUNT_UNFINISHED_SPANS, thread->open.offsets.count,
                      path, 0);
        pfw_open_spans_free(&thread->open);
    }
    free(collector->threads.items);
    pfw_buffer_free(&collector->args);
    pfw_buffer_free(&collector->padded);
}
