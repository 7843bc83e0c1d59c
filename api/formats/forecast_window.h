/* The part of a forecast's entry that lies within a range of times. */
#pragma once

#include "core/compose/forecast.h"

typedef struct {
    int64_t from, to; /* inclusive */
} ForecastRange;

/* Each pair is a first index and the one past the last. */
typedef struct {
    size_t history_first, history_end, first, end;
} ForecastWindow;

/* A NULL range takes all. */
static inline ForecastWindow forecast_window(const ForecastEntry *entry, const ForecastRange *range)
{
    if (!range)
        return (ForecastWindow){0, entry->history_count, 0, entry->steps};
    int64_t before = MAX(range->from, TIME_EARLIEST + 1) - 1;
    return (ForecastWindow){times_count_until(entry->history_times, entry->history_count, before),
                            times_count_until(entry->history_times, entry->history_count, range->to),
                            times_count_until(entry->times, entry->steps, before),
                            times_count_until(entry->times, entry->steps, range->to)};
}
