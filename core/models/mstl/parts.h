/* A stretch of a series taken apart into its seasons and the rest, and put together again for the future. */
#pragma once

#include "core/models/local/local.h"
#include "core/models/mstl/outline.h"
#include "core/models/mstl/stl.h"

typedef struct {
    StlSeason
        seasons[GRID_MAX_SEASONS]; /* ascending; those that the stretch does not hold twice are left out */
    size_t season_count;
    struct {
        size_t period;
        const double *knots;
    } outlines[GRID_MAX_SEASONS]; /* seasons that are known beforehand */
    size_t outline_count;
    bool takes_logs; /* the last value must then be positive, and others that are not count as missing */
    double echo;     /* the share of a remainder that returns one shortest season later */
} Recipe;

typedef struct {
    Recipe recipe; /* as it was applied */
    size_t count;
    int64_t first;
    double *adjusted;  /* [count] the values or their logarithms, less seasons and echoes; owns the others */
    double *remainder; /* [count] what neither trend nor seasons explain; 0 where missing */
    double *seasonal;  /* [season_count][count] */
} Parts;

Parts parts_new(const Recipe *recipe, Stretch series);
void parts_clear(Parts *parts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, parts_clear)

/* Estimates the echo of parts that were made without one, and takes it out. */
void parts_fit_echo(Parts *parts);
/* Turns a forecast of the adjusted values, mean[steps], into one of the series. */
void parts_restore(const Parts *parts, size_t steps, double *mean);
