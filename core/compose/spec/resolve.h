/* What a spec's defaults come to on a given dataset. Errors here are the user's, and say what to change. */
#pragma once

#include "core/compose/spec.h"
#include "core/series/selection.h"

/* Sets the layout's channels, one for each field. Covariates that the spec does not name come out as past
 * ones. */
bool resolve_channels(const Spec *spec, const Catalog *catalog, Layout *layout, GError **error);
/* Then, if the spec names no covariates, makes known ones of those that reach a whole horizon past the
 * targets. `frequency` is the `grid`'s, or a guess while that is NULL. */
bool resolve_known(const Spec *spec, const Catalog *catalog, const Grid *grid, Period frequency,
                   Layout *layout, GError **error);
/* Leaves *until alone if the spec has none. */
bool resolve_train_until(const Spec *spec, const Timeline *timeline, int64_t *until, GError **error);
/* Fills a zeroed layout, which the caller clears, even on failure. */
bool resolve_layout(const Spec *spec, const Snapshot *snapshot, Layout *layout, GError **error);
/* Fails if `newest` lies a decade past `usual`, and as far again as the `span` that led up to that. Such a
 * point is a mistyped year, and would make every other series look long ended. */
bool resolve_check_stray(const Timeline *timeline, int64_t newest, int64_t usual, int64_t span,
                         GError **error);
/* How many steps of the grid cover `length`, at most `most`; 0 for a length of 0. `key` names it in
 * errors. */
bool resolve_steps(Period length, const Grid *grid, const char *key, size_t most, size_t *steps,
                   GError **error);

/* The spec's lengths, in steps; 0 where they are left to be chosen. */
typedef struct {
    size_t horizon, lookback, validation;
} Lengths;
bool resolve_lengths(const Spec *spec, const Grid *grid, Lengths *lengths, GError **error);

/* The time that fitting plans for, given the target steps. Backtests and calibration take the rest. */
double resolve_fit_seconds(const Spec *spec, size_t steps);
