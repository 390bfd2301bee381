#include "base/messages.h"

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

struct pfw_phrase pfw_phrase_date(int64_t epoch_ns)
{
    struct pfw_phrase phrase = {"an unknown time"};
    time_t seconds = (time_t)(epoch_ns / 1000000000);
    struct tm parts;

    if (localtime_r(&seconds, &parts))
        strftime(phrase.text, sizeof phrase.text, "%Y-%m-%d %H:%M:%S", &parts);
    return phrase;
}
