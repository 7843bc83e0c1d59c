/* The regression of each target on its covariates and the calendar, which the kinds without a network share.
 * Each field has its own terms, and each series its own coefficients, shrunk toward those of its field.
 * Once estimated, any thread may read it. A zeroed one has no effects. */
#pragma once

#include "core/models/effects/terms.h"

typedef struct {
    size_t count;
    EffectTerm *terms; /* [count] */
    size_t series;
    /* [series + 1][record]: the unit, the coefficients, and the usual week if a term needs it. The first
     * record holds the pooled coefficients, for new series. */
    double *records;
} FieldEffects;

typedef struct Effects {
    Rhythm rhythm;
    size_t field_count;
    FieldEffects *fields; /* by channel */
    size_t first_known;   /* channel */
    size_t track_count;
    uint32_t *rows; /* [track_count] by Track.id, its record; 0 for a series that had too little to tell */
    /* Only in FitTask.effects: the effects of documents, where they have been fitted already. Borrowed. */
    const struct DocumentEffects *documents;
} Effects;

/* Of choosing the terms once, and of estimating and applying them in the fit and the refit. */
FitCost effects_cost(const FitShape *shape, bool with_past);
/* Finds the terms of known covariates and of the calendar that matter. Without covariates there are none. */
bool effects_choose(Effects *effects, const FitTask *task, GError **error);
/* Adds the lags of past covariates that matter. */
bool effects_choose_past(Effects *effects, const FitTask *task, GError **error);
void effects_copy_terms(Effects *copy, const Effects *effects);
/* Fits the coefficients of the terms, to the steps before the splits. */
bool effects_estimate(Effects *effects, const FitTask *task, GError **error);

size_t effects_term_count(const Effects *effects);
/* NULL if no term reads the covariate. */
const EffectSource *effects_source(const Effects *effects, size_t channel);
/* The USES_ flags. */
unsigned effects_reads(const Effects *effects);
/* How many steps before those that they are asked for the effects read. */
size_t effects_reach(const Effects *effects);

/* The effects on one series. */
typedef struct {
    const Effects *effects;
    const FieldEffects *field;
    const Panel *panel;
    const double *record;
    double *own_record; /* made from the steps up to the origin, for a series that has none; or NULL */
} SeriesEffects;

/* It holds for any origin of the track, unless it has an `own_record`. */
SeriesEffects series_effects_at(const Effects *effects, const Panel *panel, const Origin *origin);
/* Subtracts them from values[count], which end at the origin. */
void series_effects_remove(const SeriesEffects *series, const Origin *origin, size_t count, double *values);
/* Adds those of one channel, or of all with SIZE_MAX, to values[horizon], which follow the origin. */
void series_effects_add(const SeriesEffects *series, const Origin *origin, size_t channel, double *values);
void series_effects_clear(SeriesEffects *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesEffects, series_effects_clear)

/* The doubles in one of a field's records. */
size_t effects_record_size(const Effects *effects, const FieldEffects *field);
void effects_transfer(Archive *archive, Effects *effects);
/* What effects_copy_terms would copy. */
void effects_transfer_terms(Archive *archive, Effects *effects);
void effects_clear(Effects *effects);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Effects, effects_clear)
