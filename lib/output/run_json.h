/* A run's identity and the quality of its data, as a JSON object. */
#ifndef PFW_OUTPUT_RUN_JSON_H
#define PFW_OUTPUT_RUN_JSON_H

#include "timeline/timeline.h"

/* Release it with json_object_put. */
struct json_object *pfw_run_json(const struct pfw_timeline *timeline);

#endif
