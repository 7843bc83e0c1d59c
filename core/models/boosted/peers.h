/* What the items of each category do, and the trees' columns from that and from the attributes themselves. */
#pragma once

#include "core/features/lag_features.h"
#include "core/features/traits.h"
#include "core/models/model.h"

#define PEERS_MOST_TRAITS 24
/* The columns of a category after its code. */
#define PEERS_WIDTH 3

/* Starts zeroed. */
typedef struct {
    Traits traits;
    size_t fields, season;
    /* [categories of every trait, each after a row for the unseen][fields][habit], as peers.c lays one out */
    float *habits;
} Peers;

/* From the steps before the splits. */
bool peers_learn(Peers *peers, const FitTask *task, size_t season, GError **error);
/* The traits that have columns are the first so many. */
size_t peers_trait_count(const Peers *peers);
size_t peers_width(const Peers *peers);
/* `codes` are the item's, from traits_encode. `index` is the step's, and `base` the forecast to correct. */
float *peers_features(const Peers *peers, const float *codes, size_t field, const Lags *lags, int64_t index,
                      double base, float *out);
/* Fills out[horizon] with the series' usual course: the level and season of values[count], which end at the
 * origin, drawn toward those of its categories where they are few. False without a value or a category. */
bool peers_expect(const Peers *peers, const Panel *panel, const Origin *origin, const double *values,
                  size_t count, size_t horizon, double *out);
void peers_transfer(Archive *archive, Peers *peers);
void peers_clear(Peers *peers);
