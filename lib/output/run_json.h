/* A run's identity and the quality of its data, as members of a JSON object. */
#ifndef PFW_OUTPUT_RUN_JSON_H
#define PFW_OUTPUT_RUN_JSON_H

#include "output/json_build.h"
#include "timeline/timeline.h"

void pfw_json_add_run(struct json_object *run, const struct pfw_timeline *timeline);

#endif
