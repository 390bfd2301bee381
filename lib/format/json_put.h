/* Numbers and strings as JSON text, whatever the locale, without allocating. */
#ifndef PFW_FORMAT_JSON_PUT_H
#define PFW_FORMAT_JSON_PUT_H

#include "format/text.h"

/* Room that any number needs. Digits are stored in groups, so bytes past the end get scribbled. */
#define PFW_NUMBER_BYTES 32

/* Escaping makes a string at most this many times longer. */
#define PFW_ESCAPE_GROWTH 6

/* "000" to "999", four bytes apart so that a group is one load and one store. */
extern const char pfw_digit_groups[1000][4];

static inline char *pfw_put_digit_group(char *out, uint32_t below_1000)
{
    memcpy(out, pfw_digit_groups[below_1000], 4);
    return out + 3;
}

char *pfw_put_uint(char *out, uint64_t value);
char *pfw_put_int(char *out, int64_t value);

/* Nanoseconds as microseconds with three decimals. */
char *pfw_put_micros(char *out, int64_t ns);

/* Reads back as the same double. JSON has no NaN or infinity, so those become strings. */
char *pfw_put_double(char *out, double value);

/* The inside of a JSON string, as raw UTF-8. A byte that is not UTF-8 becomes U+FFFD. */
char *pfw_put_escaped(char *out, struct pfw_text text);

/* The same, in quotes. */
char *pfw_put_string(char *out, struct pfw_text text);

#endif
