/* Quicksort with no branch that depends on a value. On unordered numbers, which mispredict every other
 * comparison of a library's sort, it is several times as fast. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "core/base/random.h"
#include "core/base/simd.h"
#include "core/base/statistics.h"

enum { FEW = 24 };

/* A value's place is the number of smaller ones, and of equal ones that have been placed. */
VECTORISED static void sort_few(double *values, size_t count)
{
    double copy[FEW] = {0};
    int64_t smaller[FEW] = {0};
    uint8_t placed[FEW] = {0};
    memcpy(copy, values, count * sizeof *values);
    for (size_t k = 0; k < count; k++)
        for (size_t other = 0; other < FEW; other++)
            smaller[other] += values[k] < copy[other];
    for (size_t k = 0; k < count; k++)
        values[smaller[k] + placed[smaller[k]]++] = copy[k];
}

/* Moves to the front the values that are below the pivot, or not above it, and returns their number. */
static size_t partition(double *values, size_t count, double pivot, bool with_equal)
{
    size_t front = 0;
    for (size_t k = 0; k < count; k++) {
        double value = values[k];
        values[k] = values[front];
        values[front] = value;
        front += with_equal ? !(value > pivot) : value < pivot;
    }
    return front;
}

/* The median of three from random places, so that no pattern in a series makes it a poor one. */
static double choose_pivot(const double *values, size_t count, Random *random)
{
    double a = values[random_below(random, count)], b = values[random_below(random, count)],
           c = values[random_below(random, count)];
    return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

void sort_doubles(double *values, size_t count)
{
    Random random = {count};
    while (count > FEW) {
        double pivot = choose_pivot(values, count, &random);
        size_t front = partition(values, count, pivot, false);
        if (front == 0) {
            front = partition(values, count, pivot, true);
        } else if (2 * front < count) {
            sort_doubles(values, front);
        } else {
            sort_doubles(values + front, count - front);
            count = front;
            continue;
        }
        values += front;
        count -= front;
    }
    if (count > 1)
        sort_few(values, count);
}
