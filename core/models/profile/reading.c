#include "core/models/profile/reading.h"

#include <string.h>

#include "core/base/integers.h"
#include "core/base/memory.h"
#include "core/series/spikes.h"

/* Half-lives in cycles: of a value's weight in the long-run level and the profile, of its weight in the level
 * around it, and of that level's lead over the long-run one in a forecast. */
#define LONG_MEMORY 20
#define SHORT_MEMORY 2
#define LEAD_MEMORY 14
/* In values. The first is the most, for a series whose profile explains nothing. */
#define PROFILE_PRIOR 3
#define LEVEL_PRIOR 3
/* In root mean squares of the residuals. */
#define FURTHEST 2
#define ROUNDS 2

static double fading(const ProfileReading *reading, double cycles)
{
    return exp2(-1 / (cycles * (double)profile_cycle(reading->season)));
}

static size_t next_place(const ProfileReading *reading, size_t place)
{
    return place + 1 < reading->season ? place + 1 : 0;
}

bool profile_reading_start(ProfileReading *reading, size_t season, size_t count, GError **error)
{
    double *block = TRY_NEW(double, (3 * count + 2 * season), error);
    if (block)
        *reading = (ProfileReading){season,
                                    count,
                                    block,
                                    block + count,
                                    block + 2 * count,
                                    block + 3 * count,
                                    .weights = block + 3 * count + season};
    return block != NULL;
}

void profile_reading_clear(ProfileReading *reading)
{
    g_clear_pointer(&reading->values, g_free);
}

/* Starts from a flat level. Returns how many values there are. */
static size_t measure(ProfileReading *reading)
{
    double fade = fading(reading, LONG_MEMORY), total = 0, squares = 0;
    size_t present = 0;
    reading->level = 0;
    for (size_t t = 0; t < reading->count; t++) {
        total *= fade;
        squares *= fade;
        if (isnan(reading->values[t]))
            continue;
        double step = reading->values[t] - reading->level;
        reading->level += step / ++total;
        squares += step * (reading->values[t] - reading->level);
        present++;
    }
    reading->deviation = sqrt(squares / total);
    for (size_t t = 0; t < reading->count; t++)
        reading->levels[t] = reading->level;
    return present;
}

/* A place's mean distance from the levels, shrunk as far as the values at one place scatter. */
static void fit_profile(ProfileReading *reading, const double *pooled)
{
    double fade = fading(reading, LONG_MEMORY), weight = pow(fade, (double)reading->count), squares = 0;
    memset(reading->profile, 0, 2 * reading->season * sizeof(double));
    for (size_t t = 0, place = reading->first_place; t < reading->count;
         t++, place = next_place(reading, place)) {
        double distance = reading->values[t] - reading->levels[t];
        weight /= fade;
        if (isnan(distance))
            continue;
        reading->profile[place] += weight * distance;
        reading->weights[place] += weight;
        squares += weight * distance * distance;
    }
    double explained = 0, present = 0;
    for (size_t place = 0; place < reading->season; place++) {
        explained +=
            reading->weights[place] > 0 ? pow(reading->profile[place], 2) / reading->weights[place] : 0;
        present += reading->weights[place];
    }
    /* With a value or two at each place, the profile explains everything by chance. */
    double chance = (double)reading->season / present,
           unexplained = squares > 0 ? 1 - explained / squares : 1;
    double prior = PROFILE_PRIOR * CLAMP(unexplained + chance * chance, 1e-3, 1);
    for (size_t place = 0; place < reading->season; place++) {
        double theirs = pooled ? pooled[place] * reading->deviation : 0;
        reading->profile[place] =
            (reading->profile[place] + prior * theirs) / (reading->weights[place] + prior);
    }
}

/* Turns `levels` into the values less the profile, with those far from their level reined in. */
static void deseason(ProfileReading *reading)
{
    double *residuals = reading->masses, squares = 0, present = 0;
    for (size_t t = 0, place = reading->first_place; t < reading->count;
         t++, place = next_place(reading, place)) {
        residuals[t] = reading->values[t] - reading->profile[place] - reading->levels[t];
        squares += isnan(residuals[t]) ? 0 : residuals[t] * residuals[t];
        present += !isnan(residuals[t]);
    }
    double reach = FURTHEST * sqrt(squares / present), fade = fading(reading, LONG_MEMORY), total = 0;
    for (size_t t = 0; t < reading->count; t++) {
        reading->levels[t] += CLAMP(residuals[t], -reach, reach);
        total *= fade;
        if (!isnan(residuals[t]))
            reading->level += (reading->levels[t] - reading->level) / ++total;
    }
}

/* Smooths `levels` from both sides. Where values are few, they return to the long-run level. */
static void smooth_levels(ProfileReading *reading)
{
    double fade = fading(reading, SHORT_MEMORY), *levels = reading->levels, *masses = reading->masses;
    double sum = 0, mass = 0;
    for (size_t t = 0; t < reading->count; t++) {
        bool is_present = !isnan(reading->values[t]);
        levels[t] = sum = fade * sum + (is_present ? levels[t] - reading->level : 0);
        masses[t] = mass = fade * mass + is_present;
    }
    /* Running those sums backward weights each value by its distance either way. */
    for (size_t t = reading->count; t-- > 0;) {
        double gain = t + 1 < reading->count ? 1 - fade * fade : 1 - fade;
        sum = fade * sum + gain * levels[t];
        mass = fade * mass + gain * masses[t];
        levels[t] = reading->level + sum / (mass + LEVEL_PRIOR);
    }
}

bool profile_read(ProfileReading *reading, const Panel *panel, const Origin *origin, const double *pooled)
{
    origin_history(panel, origin, origin->track->channel, reading->count, reading->values);
    spikes_blank(reading->values, reading->count, &reading->season, reading->season > 1);
    reading->first_place = season_phase(origin->index + 1 - (int64_t)reading->count, reading->season);
    if (measure(reading) < 2)
        return false;
    for (size_t round = 0; round < ROUNDS; round++) {
        fit_profile(reading, pooled);
        deseason(reading);
        smooth_levels(reading);
    }
    return true;
}

void profile_forecast(const ProfileReading *reading, size_t horizon, double *out)
{
    double lead = reading->levels[reading->count - 1] - reading->level, fade = fading(reading, LEAD_MEMORY);
    for (size_t step = 0; step < horizon; step++) {
        out[step] = reading->level + lead +
                    reading->profile[(reading->first_place + reading->count + step) % reading->season];
        lead *= fade;
    }
}
