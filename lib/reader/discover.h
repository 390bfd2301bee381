/* Turns the paths on a command line into trace files. */
#ifndef PFW_READER_DISCOVER_H
#define PFW_READER_DISCOVER_H

#include "reader/source.h"

/*
 * Takes each named file, and the .pfw files in each directory, hidden or not; every file once.
 * Returns false, with a message, if a path is unusable or there is no file at all.
 */
bool pfw_discover(char *const paths[], size_t path_count, pfw_sources *sources,
                  bool *any_directory);

#endif
