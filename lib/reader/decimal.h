/*
 * Decimal text to integers, never by way of a double: at today's epoch, a double of microseconds
 * moves in steps of 250 ns. The text needs the scanner's padding.
 */
#ifndef PFW_READER_DECIMAL_H
#define PFW_READER_DECIMAL_H

#include "format/text.h"

/* Times lie within this of the epoch, so any two can be added or subtracted. */
#define PFW_TIME_LIMIT_NS (INT64_MAX / 2)

/* A time in 10^exponent microseconds, in any notation, rounded to nanoseconds within the limit. */
bool pfw_decimal_time(struct pfw_text text, int exponent, int64_t *ns);

static inline bool pfw_decimal_micros(struct pfw_text text, int64_t *ns)
{
    return pfw_decimal_time(text, 0, ns);
}

bool pfw_decimal_int(struct pfw_text text, int64_t *value);

#endif
