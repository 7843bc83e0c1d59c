/* The regressors that covariates and the calendar give. Private to this folder. */
#pragma once

#include "core/models/effects/rhythm.h"
#include "core/series/calendar.h"

#define EFFECT_MOST_TERMS 48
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

/* How many steps before the first of a column the term reads. */
size_t effect_term_reach(const Rhythm *rhythm, const EffectTerm *term);
/* Fills columns[count][back + ahead]. A covariate at its centre, or that the item lacks, gives 0. */
void effect_terms_fill(const Rhythm *rhythm, const EffectTerm *terms, size_t count,
                       const Surroundings *around, const double *week, double *columns);
void effect_term_transfer(Archive *archive, EffectTerm *term);
