/*
 * A program with no annotations, in which every call becomes a span.
 *
 *     cc -g -finstrument-functions sort.c $(pkg-config --libs pfwtrace) -o sort
 *     PFWTRACE_SUMMARY=1 ./sort
 *     PFWTRACE_SUMMARY=1 PFWTRACE_FUNCTION_MIN_TIME=50us ./sort
 */
#include <stdio.h>
#include <string.h>

#define COUNT 4096

static unsigned values[COUNT];

static void fill(void)
{
    for (unsigned i = 0; i < COUNT; i++)
        values[i] = i * 2654435761u;
}

static void merge(unsigned *part, size_t count)
{
    static unsigned merged[COUNT];
    size_t left = 0;
    size_t right = count / 2;

    for (size_t i = 0; i < count; i++)
        merged[i] = right == count || (left < count / 2 && part[left] <= part[right])
                        ? part[left++]
                        : part[right++];
    memcpy(part, merged, count * sizeof *part);
}

static void sort(unsigned *part, size_t count)
{
    if (count < 2)
        return;
    sort(part, count / 2);
    sort(part + count / 2, count - count / 2);
    merge(part, count);
}

int main(void)
{
    fill();
    sort(values, COUNT);
    printf("the median is %u\n", values[COUNT / 2]);
    return 0;
}
