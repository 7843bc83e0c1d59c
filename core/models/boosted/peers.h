/* Columns from an item's attributes: their values, and what the items of the same category do. Private to
 * this folder. */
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
    /* [categories of every trait, each after a row for the unseen][fields][level, drift, profile[season]].
     * The last two are in units of each series' mean change. */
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
void peers_transfer(Archive *archive, Peers *peers);
void peers_clear(Peers *peers);
