/* A fitted waveform model, and the functions of its kind. Private to this folder. */
#pragma once

#include "core/models/waveform/cohort.h"

typedef struct {
    WaveDesign design;
    Cohort *cohorts; /* their ids ascend from one to the next */
    size_t cohort_count;
    /* Of the kind linear. The cohorts start from it, and it forecasts the series that have no place in a
     * graph. Empty if the series were too short for it. */
    Fitted linear;
    double rate;
    size_t steps;     /* planned for each cohort */
    size_t best_step; /* the latest of any cohort */
    double loss;      /* held-out, averaged over the cohorts; NaN if nothing was held out */
} Waveform;

bool waveform_fit(const FitTask *task, void *model, GError **error);
bool waveform_predict(const void *model, const Panel *panel, const Origin *origins, size_t count,
                      double *mean, GError **error);
bool waveform_explain(const void *model, const Explanation *explanation, GError **error);
void waveform_transfer(Archive *archive, void *model);
