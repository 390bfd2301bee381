/* Writes a timeline as the JSON that Perfetto imports. docs/formats.md gives the reasons. */
#ifndef PFW_OUTPUT_PERFETTO_H
#define PFW_OUTPUT_PERFETTO_H

#include "output/output_file.h"
#include "timeline/timeline.h"

/* Takes all of the timeline's items. Returns false after a failure that has been reported. */
bool pfw_perfetto_write(struct pfw_timeline *timeline, struct pfw_output_file *file);

#endif
