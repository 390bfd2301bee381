#include "base/messages.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define MESSAGE_BYTES 8192

static uint64_t warnings;
static const char *shown_activity;
static int shown_percent;

void pfw_progress(const char *activity, uint64_t done, uint64_t total)
{
    int percent = done < total ? (int)(100.0 * (double)done / (double)total) : 100;

    if ((activity == shown_activity && percent == shown_percent) || !isatty(STDERR_FILENO))
        return;
    fprintf(stderr, "\rpfwtrace: %s %3d%%\033[K", activity, percent);
    shown_activity = activity;
    shown_percent = percent;
}

void pfw_progress_clear(void)
{
    if (shown_activity)
        fputs("\r\033[K", stderr);
    shown_activity = NULL;
}

static __attribute__((format(printf, 2, 0))) void print(const char *label, const char *format,
                                                        va_list arguments)
{
    char message[MESSAGE_BYTES];
    char printable[MESSAGE_BYTES * PFW_PRINTABLE_GROWTH];

    vsnprintf(message, sizeof message, format, arguments);
    *pfw_put_printable(printable, pfw_text_of(message)) = '\0';
    pfw_progress_clear();
    fprintf(stderr, "pfwtrace: %s%s\n", label, printable);
}

void pfw_note(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print("", format, arguments);
    va_end(arguments);
}

void pfw_warning(const char *format, ...)
{
    va_list arguments;

    warnings++;
    va_start(arguments, format);
    print("warning: ", format, arguments);
    va_end(arguments);
}

uint64_t pfw_warning_count(void)
{
    return warnings;
}

bool pfw_error(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print("error: ", format, arguments);
    va_end(arguments);
    return false;
}

/* Three significant digits, in the largest of the units that leaves a whole part. */
static struct pfw_phrase scaled(double value, const char *const units[], size_t unit_count)
{
    struct pfw_phrase phrase;
    size_t unit = 0;

    for (; value >= 999.5 && unit + 1 < unit_count; unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(phrase.text, sizeof phrase.text, "%.*f %s", decimals, value, units[unit]);
    return phrase;
}

struct pfw_phrase pfw_phrase_bytes(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB"};
    return scaled((double)bytes, units, PFW_COUNT_OF(units));
}

struct pfw_phrase pfw_phrase_duration(int64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    int64_t minutes = ns / 60000000000;
    struct pfw_phrase phrase;

    if (minutes >= 10) {
        snprintf(phrase.text, sizeof phrase.text, "%" PRId64 " %s %02d %s",
                 minutes < 60 ? minutes : minutes / 60, minutes < 60 ? "min" : "h",
                 (int)(minutes < 60 ? ns / 1000000000 % 60 : minutes % 60),
                 minutes < 60 ? "s" : "min");
        return phrase;
    }
    return scaled((double)ns, units, PFW_COUNT_OF(units));
}

struct pfw_phrase pfw_phrase_date(int64_t epoch_ns)
{
    struct pfw_phrase phrase = {"an unknown time"};
    time_t seconds = (time_t)(epoch_ns / 1000000000);
    struct tm parts;

    if (localtime_r(&seconds, &parts))
        strftime(phrase.text, sizeof phrase.text, "%Y-%m-%d %H:%M:%S", &parts);
    return phrase;
}

struct pfw_phrase pfw_phrase_count(uint64_t count, const char *noun)
{
    struct pfw_phrase phrase;
    char digits[24];
    size_t at = 0;
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);

    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            phrase.text[at++] = ',';
        phrase.text[at++] = digits[i];
    }
    snprintf(phrase.text + at, sizeof phrase.text - at, " %s%s", noun, pfw_plural(count));
    return phrase;
}
