#include "reader/scanner.h"

#define TRY_KEY(key, found) \
    do { \
        if (memcmp(at, "\"" key "\"", sizeof(key) + 1) == 0) { \
            *field = (found); \
            return at + sizeof(key) + 1; \
        } \
    } while (0)

/* The comparisons compile to a word or two each. Returns the end of the key, or NULL. */
PFW_HOT_INLINE const char *scan_key(const char *at, enum pfw_field *field)
{
    switch (at[1]) {
    case 'n':
        TRY_KEY("name", PFW_FIELD_NAME);
        break;
    case 'c':
        TRY_KEY("cat", PFW_FIELD_CAT);
        break;
    case 'p':
        TRY_KEY("pid", PFW_FIELD_PID);
        TRY_KEY("ph", PFW_FIELD_PH);
        break;
    case 't':
        TRY_KEY("tid", PFW_FIELD_TID);
        TRY_KEY("ts", PFW_FIELD_TS);
        break;
    case 'd':
        TRY_KEY("dur", PFW_FIELD_DUR);
        break;
    case 'a':
        TRY_KEY("args", PFW_FIELD_ARGS);
        break;
    case 's':
        TRY_KEY("s", PFW_FIELD_SCOPE);
        break;
    default:
        break;
    }
    *field = PFW_FIELD_OTHER;
    return *at == '"' ? pfw_scan_string(at) : NULL;
}

const char *pfw_scan_event(const char *at, struct pfw_fields *fields)
{
    for (size_t i = 0; i < PFW_FIELD_COUNT; i++)
        fields->of[i] = (struct pfw_text){NULL, 0};
    if (*at != '{')
        return NULL;
    at = pfw_scan_space(at + 1);
    if (*at == '}')
        return at + 1;

    for (;; at = pfw_scan_space(at + 1)) {
        enum pfw_field field;
        at = scan_key(at, &field);
        if (!at || *(at = pfw_scan_space(at)) != ':')
            return NULL;

        const char *value = pfw_scan_space(at + 1);
        if (*value == '"')
            at = pfw_scan_string(value);
        else
            at = pfw_is_digit(*value) ? pfw_scan_number(value) : pfw_scan_value(value, 1);
        if (!at)
            return NULL;
        fields->of[field] = (struct pfw_text){value, (size_t)(at - value)};

        at = pfw_scan_space(at);
        if (*at != ',')
            return *at == '}' ? at + 1 : NULL;
    }
}
