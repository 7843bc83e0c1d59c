/* Finds the closed hours and weekdays of a set of series. */
#pragma once

#include "core/series/snapshot.h"
#include "core/series/timetable.h"

/* The slots, `length` long from the clock `start` on, in which these series have points. A slot is closed
 * once it has been empty in all of them for three cycles, and longer than their other gaps can explain.
 * A stray point does not open it. */
Timetable timetable_infer(GTimeZone *zone, int64_t length, int64_t start, const Series *const *series,
                          size_t count);
