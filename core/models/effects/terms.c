#include "core/models/effects/terms.h"

#include <string.h>

#include "core/base/simd.h"
#include "core/features/decomposition.h"
#include "core/series/zone.h"

/* The steps from which a past covariate is forecast. */
#define LEAST_FORESIGHT 64
#define FORESIGHT_CYCLES 4
#define MOST_VARIANT 63

static size_t foresight(const Rhythm *rhythm)
{
    return MAX(LEAST_FORESIGHT, FORESIGHT_CYCLES * rhythm->seasons[0]);
}

size_t effect_term_reach(const Rhythm *rhythm, const EffectTerm *term)
{
    return (size_t)MAX(term->lag, 0) + term->span + foresight(rhythm);
}

/* A flag that is missing is down; any other value holds until the next. */
static void standardise(const EffectSource *source, const Track *track, double *values, size_t count)
{
    double centre = source->scale > 0 || !track ? source->centre : track->centre;
    double unit = 1 / (source->scale > 0 ? source->scale : track ? track->scale : 1), held = 0;
    for (size_t t = 0; t < count; t++) {
        values[t] = isnan(values[t]) ? held : (values[t] - centre) * unit;
        held = source->is_flag ? 0 : values[t];
    }
}

/* Continues a past covariate after `end`, for the steps that its lag does not cover. */
static void foresee(const Rhythm *rhythm, double *end, size_t steps)
{
    size_t count = foresight(rhythm);
    g_autofree double *room = g_new(double, rhythm->seasons[0] + count);
    Decomposition parts = {.season = rhythm->seasons[0], .profile = room + count};
    decomposition_fit(&parts, end - count, count, room);
    for (size_t step = 0; step < steps; step++)
        end[step] = decomposition_forecast(&parts, step);
}

/* What the terms of one call share. */
typedef struct {
    const Rhythm *rhythm;
    const Surroundings *around;
    const double *week;
    size_t length, reach, lead;
    size_t channel; /* the one in `values` */
    double *values; /* [reach + length + lead] */
    size_t *places; /* [length] in the week; NULL until needed, as is the next */
    double *turns;  /* [length] the share of the cycle `turned` that has passed */
    EffectFactor turned;
} Filling;

static void read_source(Filling *filling, const EffectSource *source)
{
    const Surroundings *around = filling->around;
    const Panel *panel = around->panel;
    size_t back = filling->reach + around->back, after = around->ahead + filling->lead;
    bool is_known = layout_is_known(panel->layout, source->channel);
    size_t seen = is_known ? MIN(after, filling->rhythm->horizon) : 0;
    origin_history(panel, &around->origin, source->channel, back, filling->values);
    if (is_known)
        origin_future(panel, &around->origin, source->channel, seen, filling->values + back);
    for (size_t t = seen; t < after; t++)
        filling->values[back + t] = NAN;
    standardise(source, panel_track(panel, around->origin.track->item, source->channel), filling->values,
                back + after);
    if (!is_known && around->ahead > 0)
        foresee(filling->rhythm, filling->values + back, around->ahead);
    filling->channel = source->channel;
}

VECTORISED static void fill_covariate(Filling *filling, const EffectTerm *term, double *column)
{
    if (term->source.channel != filling->channel)
        read_source(filling, &term->source);
    const double *newest = filling->values + (int64_t)filling->reach - term->lag;
    const double *oldest = newest + 1 - term->span;
    double earlier = 0, share = 1 / (double)term->span, side = term->knot < 0 ? -1 : 1;
    for (const double *value = oldest; value < newest; value++)
        earlier += *value;
    size_t length = filling->length;
    if (term->span == 1)
        memcpy(column, newest, length * sizeof *column);
    for (size_t t = 0; t < length && term->span > 1; t++) {
        column[t] = (earlier + newest[t]) * share;
        earlier += newest[t] - oldest[t];
    }
    if (!term->is_hinge)
        return;
    for (size_t t = 0; t < length; t++) {
        double beyond = side * (column[t] - term->knot);
        column[t] = beyond > 0 ? beyond : 0;
    }
}

static const size_t *places_of(Filling *filling)
{
    if (!filling->places) {
        filling->places = g_new(size_t, filling->length);
        rhythm_places(filling->rhythm, &filling->around->origin.track->grid,
                      surroundings_first(filling->around), filling->length, filling->places);
    }
    return filling->places;
}

static double turn_at(Filling *filling, EffectFactor cycle, size_t t)
{
    int64_t index = surroundings_first(filling->around) + (int64_t)t,
            season = (int64_t)filling->rhythm->seasons[0];
    if (cycle == TIMES_SEASON_WAVE) {
        int64_t place = filling->rhythm->day_steps ? (int64_t)places_of(filling)[t] : index;
        return (double)floor_modulo(place, season) / (double)season;
    }
    const Grid *grid = &filling->around->origin.track->grid;
    int64_t day = floor_divide(zone_clock(grid->timeline.zone, grid_time(grid, index)), DAY);
    return cycle == TIMES_MONTH_WAVE ? (date_of_day(day).day - 1) / 31.0 : fmod((double)day / 365.2425, 1);
}

/* cos(2 pi turns) to 1e-9, by the sine's Taylor series. Unlike libm's, it vectorises with the same result
 * in every lane, so that a step's value does not depend on where a call starts. */
static inline double cosine_of_turns(double turns)
{
    double x = 2 * G_PI * (0.25 - fabs(turns - rint(turns))), sum = 1;
    UNROLL (6)
        for (int power = 13; power > 1; power -= 2)
            sum = 1 - sum * (x * x * (1.0 / (power * (power - 1))));
    return x * sum;
}

VECTORISED static void multiply_by_wave(Filling *filling, const EffectTerm *term, double *column)
{
    filling->turns = filling->turns ? filling->turns : g_new0(double, filling->length);
    for (size_t t = 0; t < filling->length && filling->turned != term->factor; t++)
        filling->turns[t] = turn_at(filling, term->factor, t);
    filling->turned = term->factor;
    size_t harmonic = term->variant / 2 + 1;
    double delay = term->variant % 2 ? 0.25 : 0;
    for (size_t t = 0; t < filling->length; t++)
        column[t] *= cosine_of_turns((double)harmonic * filling->turns[t] - delay);
}

static void multiply_by_other_day(Filling *filling, const EffectTerm *term, double *column)
{
    size_t day_steps = filling->rhythm->day_steps, week = rhythm_week(filling->rhythm);
    const size_t *places = places_of(filling);
    const double *other = filling->week + term->variant * day_steps;
    double changes[7 * EFFECT_MOST_DAY_STEPS];
    for (size_t day = 0; day < week; day += day_steps)
        for (size_t step = 0; step < day_steps; step++)
            changes[day + step] = other[step] - filling->week[day + step];
    for (size_t t = 0; t < filling->length; t++)
        column[t] *= changes[places[t]];
}

void effect_terms_fill(const Rhythm *rhythm, const EffectTerm *terms, size_t count,
                       const Surroundings *around, const double *week, double *columns)
{
    Filling filling = {rhythm, around, week, .length = around->back + around->ahead};
    for (const EffectTerm *term = terms; term < terms + count; term++) {
        filling.reach = MAX(filling.reach, effect_term_reach(rhythm, term));
        filling.lead = MAX(filling.lead, (size_t)MAX(-term->lag, 0));
    }
    g_autofree double *values = g_new(double, filling.reach + filling.length + filling.lead);
    filling.values = values;
    for (const EffectTerm *term = terms; term < terms + count; term++, columns += filling.length) {
        if (term->source.channel != EFFECT_CALENDAR)
            fill_covariate(&filling, term, columns);
        for (size_t t = 0; t < filling.length && term->source.channel == EFFECT_CALENDAR; t++)
            columns[t] = 1;
        if (term->factor == TIMES_OTHER_DAY)
            multiply_by_other_day(&filling, term, columns);
        else if (term->factor != TIMES_ONE)
            multiply_by_wave(&filling, term, columns);
    }
    g_free(filling.places);
    g_free(filling.turns);
}

void effect_term_transfer(Archive *archive, EffectTerm *term)
{
    archive_size(archive, &term->source.channel, SIZE_MAX);
    ARCHIVE_REQUIRE_SHARED(archive, term->source.channel < archive->shared->channels);
    archive_bool(archive, &term->source.is_flag);
    ARCHIVE_VALUE(archive, term->source.centre);
    ARCHIVE_VALUE(archive, term->source.scale);
    ARCHIVE_VALUE(archive, term->lag);
    archive_size(archive, &term->span, MODEL_MAX_LOOKBACK);
    archive_bool(archive, &term->is_hinge);
    ARCHIVE_VALUE(archive, term->knot);
    ARCHIVE_ENUM(archive, term->factor, TIMES_YEAR_WAVE);
    archive_size(archive, &term->variant, term->factor == TIMES_OTHER_DAY ? 6 : MOST_VARIANT);
    ARCHIVE_VALUE(archive, term->stiffness);
    archive_require(archive,
                    term->span > 0 && term->lag >= -MODEL_MAX_HORIZON && term->lag <= MODEL_MAX_LOOKBACK);
}
