/* Offers of terms are judged by cross-validation over blocks of time, on a sample of one field's series.
 * Private to this folder. */
#pragma once

#include "core/models/effects/menu.h"

typedef struct {
    const FitTask *task;
    const Rhythm *rhythm;
    const Track **tracks; /* [series] */
    size_t series;
    size_t steps; /* the newest so many of each are read */
} Audience;

/* Appends to terms[*count] those of the offers that earn their place, the best first. Stops on any signal. */
bool audition_run(const Audience *audience, const GArray *offers, EffectTerm terms[EFFECT_MOST_TERMS],
                  size_t *count, GError **error);
