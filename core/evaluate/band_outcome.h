/* An actual beside the forecast that was made of it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t time;  /* from when the actual was known */
    uint32_t lead; /* in steps, from 1 */
    double actual, median;
    double low, high; /* the version's own 0.1 and 0.9 quantiles, before any widening */
} BandOutcome;
