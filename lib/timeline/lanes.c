#include "timeline/lanes.h"

size_t pfw_lanes_place(pfw_lanes *lanes, int64_t start_ns, int64_t end_ns)
{
    for (size_t index = 0;; index++) {
        if (index == lanes->count)
            *PFW_PUSH(*lanes) = (struct pfw_lane){0};

        struct pfw_lane *lane = &lanes->items[index];
        size_t depth = lane->open_ends.count;
        while (depth > 0 && lane->open_ends.items[depth - 1] <= start_ns)
            depth--;
        lane->open_ends.count = depth;

        if (depth == 0 || (depth < PFW_LANE_DEPTH && end_ns <= lane->open_ends.items[depth - 1])) {
            *PFW_PUSH(lane->open_ends) = end_ns;
            return index;
        }
    }
}

void pfw_lanes_free(pfw_lanes *lanes)
{
    for (size_t i = 0; i < lanes->count; i++)
        free(lanes->items[i].open_ends.items);
    free(lanes->items);
    *lanes = (pfw_lanes){0};
}
