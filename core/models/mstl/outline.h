/* The outline of a long season: its means over equal parts of the cycle, joined by straight lines. Such a
 * season has too few cycles to average the noise out of each phase, and too many steps to decompose in each
 * forecast. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The half hours of a week. */
#define OUTLINE_KNOTS 336

/* From cycle[period], which starts at the grid index `first`. `period` is at least OUTLINE_KNOTS. */
void outline_draw(const double *cycle, int64_t first, size_t period, double knots[OUTLINE_KNOTS]);
/* Adds `times` the season to values[count], which start at the grid index `first`. */
void outline_add(const double knots[OUTLINE_KNOTS], size_t period, double times, int64_t first, size_t count,
                 double *values);
