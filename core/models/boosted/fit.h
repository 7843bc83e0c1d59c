/* A fitted model and its training. Private to this folder. */
#pragma once

#include "core/models/boosted/plan.h"

typedef struct {
    Design design;
    Forest forest;
    float *shares; /* as a Grove has them; NULL in a model of format 1 */
    size_t rounds; /* kept by a member, on average */
    double rate;
} Boosted;

bool boosted_fit(const FitTask *task, Boosted *model, GError **error);
