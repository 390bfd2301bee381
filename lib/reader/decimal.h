/*
 * Decimal text to integers, never by way of a double: at today's epoch, a double of microseconds
 * moves in steps of 250 ns. The text needs the scanner's padding.
 */
#ifndef PFW_READER_DECIMAL_H
#define PFW_READER_DECIMAL_H

#include "format/text.h"

/* Times lie within this of the epoch, so any two can be added or subtracted. */
#define PFW_TIME_LIMIT_NS (INT64_MAX / 2)

/* Microseconds, with any fraction and exponent, rounded to nanoseconds within the limit. */
bool pfw_decimal_micros(struct pfw_text text, int64_t *ns);

bool pfw_decimal_int(struct pfw_text text, int64_t *value);

#endif
