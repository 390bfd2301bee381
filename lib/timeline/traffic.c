#include "timeline/traffic.h"

void pfw_traffic_init(const struct pfw_sort_limits *limits, struct pfw_tracks *tracks,
                      struct pfw_tally *tally, struct pfw_traffic *traffic)
{
    *traffic = (struct pfw_traffic){.tracks = tracks, .tally = tally};
    pfw_sorter_init(limits, &traffic->ends);
    traffic->exchanges.sorted = &traffic->ends;
}

void pfw_traffic_begin_source(struct pfw_traffic *traffic, const struct pfw_source *source,
                              size_t process)
{
    const char *labels[] = {source->run_id, source->launch_id, source->spawned_world};
    struct pfw_seen_call *call = &traffic->call;

    call->rank = source->format ? source->rank : PFW_NO_RANK;
    call->process = (uint32_t)process;
    call->world = (uint64_t)source->size;
    for (size_t i = 0; i < PFW_COUNT_OF(labels); i++)
        call->world = pfw_hash_text(call->world, pfw_text_of(labels[i]));
    if (call->rank != PFW_NO_RANK)
        *pfw_map_entry(&traffic->process_by_rank, (uint64_t)call->rank, call->world) =
            call->process;
}

static void add_ends(struct pfw_traffic *traffic)
{
    if (traffic->call.rank == PFW_NO_RANK)
        return;
    uint64_t unnumbered = pfw_call_ends_add(&traffic->ends, &traffic->call);
    traffic->unnumbered += unnumbered;
    if (PFW_UNLIKELY(unnumbered > 0))
        pfw_tally_add(traffic->tally, PFW_COUNT_UNMATCHED_MESSAGES, unnumbered,
                      traffic->tracks->all.items[traffic->call.track].source->path, 0);
}

void pfw_traffic_add_call(struct pfw_traffic *traffic, const struct pfw_item *span,
                          struct pfw_text args)
{
    struct pfw_seen_call *call = &traffic->call;

    pfw_call_args_parse(args, &call->args);
    call->name = pfw_item_name(span);
    call->start_ns = pfw_item_start(span);
    call->end_ns = pfw_item_end(span);
    call->track = span->entry.tag;
    call->unfinished = span->unfinished;
    call->nth = 0;
    add_ends(traffic);
}

static void take_note(struct pfw_seen_call *call, const struct pfw_event *event)
{
    pfw_call_args_parse(event->args, &call->args);

    int64_t call_ns = pfw_call_get(&call->args, PFW_CALL_CALL_NS, 0);
    call->name = PFW_TEXT("");
    call->start_ns = event->time_ns;
    call->end_ns = event->time_ns +
                   (call_ns > 0 && call_ns <= PFW_TIME_LIMIT_NS - event->time_ns ? call_ns : 0);
    call->unfinished = false;
}

void pfw_traffic_add_request(struct pfw_traffic *traffic, const struct pfw_event *event,
                             uint32_t track)
{
    struct pfw_seen_call *call = &traffic->call;

    call->nth = call->track == track && call->start_ns == event->time_ns ? call->nth + 1 : 0;
    take_note(call, event);
    call->track = track;
    add_ends(traffic);
}

void pfw_traffic_add_round_trip(struct pfw_traffic *traffic, const struct pfw_event *event)
{
    struct pfw_seen_call *call = &traffic->call;

    take_note(call, event);
    int64_t peer_ns = pfw_call_get(&call->args, PFW_CALL_PEER_NS, INT64_MAX);
    if (peer_ns <= PFW_TIME_LIMIT_NS && peer_ns >= -PFW_TIME_LIMIT_NS)
        *PFW_PUSH(traffic->round_trips) = (struct pfw_round_trip){
            call->process,  call->world, pfw_call_get(&call->args, PFW_CALL_PEER, -2),
            call->start_ns, peer_ns,     call->end_ns};
}

void pfw_traffic_finish(struct pfw_traffic *traffic)
{
    struct pfw_clocks *clocks = &traffic->clocks;

    for (size_t i = 0; i < traffic->tracks->processes.count; i++)
        pfw_clocks_add_process(clocks, traffic->tracks->processes.items[i].source);
    for (size_t i = 0; i < traffic->round_trips.count; i++) {
        const struct pfw_round_trip *trip = &traffic->round_trips.items[i];
        size_t peer = pfw_map_get(&traffic->process_by_rank, (uint64_t)trip->peer, trip->world);
        if (peer == PFW_ABSENT)
            continue;
        pfw_clocks_order(clocks, trip->process, trip->start_ns, peer, trip->peer_ns);
        pfw_clocks_order(clocks, peer, trip->peer_ns, trip->process, trip->end_ns);
    }
    pfw_sorter_finish(&traffic->ends);
    if (clocks->hosts.count > 0)
        pfw_clocks_solve(clocks, &traffic->exchanges);
}

void pfw_find_extent(const struct pfw_tracks *tracks, const struct pfw_clocks *clocks,
                     int64_t *first_ns, int64_t *last_ns)
{
    *first_ns = INT64_MAX;
    *last_ns = INT64_MIN;
    for (size_t i = 0; i < tracks->processes.count; i++) {
        const struct pfw_process *process = &tracks->processes.items[i];
        if (process->first_ns > process->last_ns)
            continue;
        *first_ns = pfw_least(*first_ns, pfw_clocks_correct(clocks, i, process->first_ns));
        *last_ns = pfw_most(*last_ns, pfw_clocks_correct(clocks, i, process->last_ns));
    }
    if (*first_ns > *last_ns)
        *first_ns = *last_ns = 0;
}

void pfw_traffic_free(struct pfw_traffic *traffic)
{
    pfw_sorter_free(&traffic->ends);
    free(traffic->exchanges.ends.items);
    pfw_clocks_free(&traffic->clocks);
    free(traffic->round_trips.items);
    pfw_map_free(&traffic->process_by_rank);
}
