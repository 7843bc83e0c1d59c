/* One series up to an origin, taken apart into levels and a profile. Private to this folder. */
#pragma once

#include "core/models/model.h"

/* For one thread, and any number of origins in turn. */
typedef struct {
    size_t season, count;
    double *values, *levels, *masses; /* [count]; `masses` is scratch */
    double *profile, *weights;        /* [season] by index modulo the season; the values that each rests on */
    size_t first_place;               /* of values[0] */
    double level, deviation;          /* in the long run */
} ProfileReading;

/* The steps in which memory is counted. */
static inline size_t profile_cycle(size_t season)
{
    return MAX(season, 7);
}

bool profile_reading_start(ProfileReading *reading, size_t season, size_t count, GError **error);
/* The profile leans on pooled[season], in deviations, unless that is NULL. False with under two values. */
bool profile_read(ProfileReading *reading, const Panel *panel, const Origin *origin, const double *pooled);
/* Fills out[horizon]. */
void profile_forecast(const ProfileReading *reading, size_t horizon, double *out);
void profile_reading_clear(ProfileReading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProfileReading, profile_reading_clear)
