/* Runs the learners of a spec, and blends them. Private to core/compose. */
#pragma once

#include "core/compose/outcome/runs.h"

/* Starts zeroed. */
typedef struct {
    Outcome *outcome; /* without the names of its items */
    /* [cases][width] from learners and weights that were fitted without the case; NaN if time ran out before
     * its fold. */
    double *held_out;
    json_t *report;
} OutcomeFit;

bool outcome_fit(OutcomeFit *fit, const Syllabus *syllabus, const Work *work, GError **error);
void outcome_fit_clear(OutcomeFit *fit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutcomeFit, outcome_fit_clear)

/* A new object: the scores of always predicting what suits `taught` best, on `labels`. */
json_t *outcome_baseline_scores(const Labelling *labelling, const double *taught, size_t taught_count,
                                const double *labels, size_t count);
