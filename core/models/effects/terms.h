/* The regressors that covariates and the calendar give. Private to this folder. */
#pragma once

#include "core/models/model.h"
#include "core/series/calendar.h"

#define EFFECT_MOST_TERMS 48
#define EFFECT_MOST_DAY_STEPS 288
/* The channel of a term that reads no covariate; the first channel is always a target. */
#define EFFECT_CALENDAR 0

/* What a term's covariate is multiplied by. */
typedef enum {
    TIMES_ONE,
    TIMES_OTHER_DAY,   /* how far the series' usual value on the weekday `variant` lies from this step's */
    TIMES_SEASON_WAVE, /* in these three, `variant` counts a cosine and a sine for each harmonic */
    TIMES_MONTH_WAVE,
    TIMES_YEAR_WAVE,
} EffectFactor;

/* How a covariate is brought to unit size. */
typedef struct {
    size_t channel;
    bool is_flag;         /* 0 or 1, and taken as it is */
    double centre, scale; /* a scale of 0 where the items differ so much that each needs its own */
} EffectSource;

typedef struct {
    EffectSource source;
    int64_t lag; /* negative for a value still to come, as on the eve of a holiday */
    size_t span; /* the steps that are averaged, at least 1 */
    double knot; /* a hinge is the distance beyond this, on the side away from the centre */
    bool is_hinge;
    EffectFactor factor;
    size_t variant;
    double stiffness; /* the ridge penalty that holds a series' own coefficient to the pooled one */
} EffectTerm;

typedef struct {
    size_t horizon;
    size_t seasons[2]; /* ascending; 1 for one that there is not */
    size_t day_steps;  /* 0 unless the week is a season */
} Rhythm;

Rhythm rhythm_of(const FitTask *task);
void rhythm_transfer(Archive *archive, Rhythm *rhythm);

static inline size_t rhythm_week(const Rhythm *rhythm)
{
    return 7 * rhythm->day_steps;
}

/* Fills places[count], from the index `first` on, with each step's place in the local week. */
void rhythm_places(const Rhythm *rhythm, const Grid *grid, int64_t first, size_t count, size_t *places);

/* The steps around an origin. */
typedef struct {
    const Panel *panel;
    Origin origin;
    size_t back, ahead; /* up to the origin, and after it; `ahead` is at most the horizon */
} Surroundings;

/* Fills values[around->back] with the target, less the spikes that no covariate can account for, and
 * week[rhythm_week] with its usual week in the unit that it returns: the mean change, or 0 if there is none.
 */
double effect_target_read(const Rhythm *rhythm, const Surroundings *around, double *values, double *week);

/* How many steps before the first of a column the term reads. */
size_t effect_term_reach(const Rhythm *rhythm, const EffectTerm *term);
/* Fills columns[count][back + ahead]. A covariate at its centre, or that the item lacks, gives 0. */
void effect_terms_fill(const Rhythm *rhythm, const EffectTerm *terms, size_t count,
                       const Surroundings *around, const double *week, double *columns);
void effect_term_transfer(Archive *archive, EffectTerm *term);
