#include "analysis/wait_graph.h"

#include "format/values.h"
#include "timeline/call_end.h"

static bool is_finalizing(const struct pfw_rank_state *rank)
{
    return strcmp(pfw_rank_call(rank), "MPI_Finalize") == 0;
}

static void add_edge(struct pfw_wait_graph *graph, size_t from, size_t to, bool certain)
{
    *PFW_PUSH(graph->nodes.items[from].edges) = (struct pfw_edge){to, certain};
}

static void blame(struct pfw_wait_graph *graph, size_t node, int waiter,
                  const struct pfw_awaited *awaited, int rank, bool certain)
{
    struct pfw_first_waiter *first = &graph->first_waiters[rank];

    /* A message says more than a collective that everyone else is in. */
    if (first->rank < 0 || (first->awaited.kind == PFW_AWAITS_COLLECTIVE &&
                            (awaited->kind != PFW_AWAITS_COLLECTIVE ||
                             is_finalizing(&graph->job->ranks[first->rank]))))
        *first = (struct pfw_first_waiter){waiter, *awaited};
    add_edge(graph, node, (size_t)rank, certain);
}

static bool is_excused(const struct pfw_job_state *job, int waiter,
                       const struct pfw_awaited *awaited, int rank)
{
    const struct pfw_rank_state *member = &job->ranks[rank];

    if (!member->is_traced)
        return true;
    if (awaited->kind != PFW_AWAITS_COLLECTIVE)
        return false;
    if (awaited->seq < 0 || is_finalizing(&job->ranks[waiter]))
        return strcmp(pfw_rank_call(member), pfw_rank_call(&job->ranks[waiter])) == 0 ||
               (awaited->seq >= 0 && pfw_process_has_done(&member->process, awaited, waiter) &&
                member->source->fate == PFW_FINISHED);
    return rank == waiter ||
           (!is_finalizing(member) && pfw_process_has_done(&member->process, awaited, waiter));
}

/* Reads "8-64:8" from a list of members. Returns the rest, or NULL. */
static const char *take_range(const char *list, int *first, int *last, int *stride)
{
    list = pfw_take_count(list, first);
    *last = *first;
    *stride = 1;
    if (list && *list == '-')
        list = pfw_take_count(list + 1, last);
    if (list && *list == ':')
        list = pfw_take_count(list + 1, stride);
    return list && *stride > 0 ? list + (*list == ',') : NULL;
}

static void blame_members(struct pfw_wait_graph *graph, size_t node, int waiter,
                          const struct pfw_awaited *awaited)
{
    const struct pfw_rank_state *rank = &graph->job->ranks[waiter];
    enum pfw_pattern pattern = pfw_pattern_of(pfw_text_of(pfw_rank_call(rank)));
    bool needs_all = pattern == PFW_PATTERN_BARRIER || pattern == PFW_PATTERN_ALL_TO_ALL;
    const char *list = awaited->comm == PFW_WORLD_ID               ? "0-2147483647"
                       : awaited->comm == rank->thread->members_of ? rank->thread->members
                                                                   : "";
    int first = 0;
    int last;
    int stride;

    while ((list = take_range(list, &first, &last, &stride)))
        for (int64_t member = first; member <= last && member < (int64_t)graph->rank_count;
             member += stride)
            if (!is_excused(graph->job, waiter, awaited, (int)member))
                blame(graph, node, waiter, awaited, (int)member, needs_all);
}

static void add_shared_wait(struct pfw_wait_graph *graph, int waiter,
                            const struct pfw_awaited *awaited, bool certain)
{
    const char *call = pfw_rank_call(&graph->job->ranks[waiter]);
    uint64_t which = awaited->kind == PFW_AWAITS_COLLECTIVE
                         ? pfw_hash_text((uint64_t)awaited->seq, pfw_text_of(call))
                         : 0;
    size_t *known = pfw_map_entry(&graph->shared_nodes, (uint64_t)awaited->comm, which);

    if (*known == PFW_ABSENT) {
        *known = graph->nodes.count;
        *PFW_PUSH(graph->nodes) = (struct pfw_node){0};
        blame_members(graph, *known, waiter, awaited);
    }
    add_edge(graph, (size_t)waiter, *known, certain);
}

static bool is_settled(const struct pfw_wait_graph *graph, int waiter,
                       const struct pfw_awaited *awaited)
{
    if (awaited->peer == PFW_ANY)
        return false;
    return awaited->peer < 0 || (size_t)awaited->peer >= graph->rank_count ||
           pfw_process_has_done(&graph->job->ranks[awaited->peer].process, awaited, waiter);
}

static void add_waits(struct pfw_wait_graph *graph, int waiter)
{
    const struct pfw_thread_state *thread = graph->job->ranks[waiter].thread;
    const struct pfw_awaited *all = thread->awaited.items;
    size_t sends = 0;
    size_t others = 0;

    for (size_t i = 0; i < thread->awaited.count; i++)
        if (!is_settled(graph, waiter, &all[i]))
            ++*(all[i].kind == PFW_AWAITS_RECEIVER ? &sends : &others);

    /* A send is often over without its receive, so it is blamed only if nothing else can be. */
    bool certain = (others ? others : sends) == 1 && !thread->awaits_more;
    for (size_t i = 0; i < thread->awaited.count; i++) {
        if (is_settled(graph, waiter, &all[i]) ||
            (others > 0 && all[i].kind == PFW_AWAITS_RECEIVER))
            continue;
        if (all[i].peer == PFW_ANY)
            add_shared_wait(graph, waiter, &all[i], certain);
        else
            blame(graph, (size_t)waiter, waiter, &all[i], all[i].peer, certain);
    }
}

static void list_awaited_ranks(struct pfw_wait_graph *graph)
{
    size_t shared_count = graph->nodes.count - graph->rank_count;
    struct pfw_rank_set *shared = pfw_zeros(shared_count, sizeof *shared);

    for (size_t node = graph->nodes.count; node-- > 0;) {
        struct pfw_rank_set *set = node < graph->rank_count ? &graph->job->ranks[node].waits_for
                                                            : &shared[node - graph->rank_count];
        for (size_t i = 0; i < graph->nodes.items[node].edges.count; i++) {
            size_t to = graph->nodes.items[node].edges.items[i].to;
            if (to < graph->rank_count)
                pfw_rank_set_add(set, (int)to);
            else
                pfw_rank_set_add_all(set, &shared[to - graph->rank_count]);
        }
    }
    for (size_t i = 0; i < shared_count; i++)
        pfw_rank_set_free(&shared[i]);
    free(shared);
}

void pfw_wait_graph_build(struct pfw_job_state *job, struct pfw_wait_graph *graph)
{
    int size = job->input->size;

    *graph = (struct pfw_wait_graph){.job = job, .rank_count = (size_t)size};
    graph->first_waiters = pfw_zeros((size_t)size, sizeof *graph->first_waiters);
    for (int rank = 0; rank < size; rank++) {
        *PFW_PUSH(graph->nodes) = (struct pfw_node){0};
        graph->first_waiters[rank].rank = -1;
    }
    for (int rank = 0; rank < size; rank++)
        if (job->ranks[rank].waits)
            add_waits(graph, rank);
    list_awaited_ranks(graph);

    /* A rank that has got to MPI_Finalize will send no more. That is a root, not a link in a cycle.
     */
    for (int rank = 0; rank < size; rank++)
        if (is_finalizing(&job->ranks[rank]))
            graph->nodes.items[rank].edges.count = 0;
}

void pfw_wait_graph_free(struct pfw_wait_graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        free(graph->nodes.items[i].edges.items);
    free(graph->nodes.items);
    free(graph->first_waiters);
    pfw_map_free(&graph->shared_nodes);
}
