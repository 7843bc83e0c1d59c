/* Outcomes from a version that classifies or regresses. Pure, and safe on any thread. */
#pragma once

#include "core/compose/version.h"
#include "core/series/snapshot.h"

/* The attribute that the version predicts; NULL if it forecasts. The calls below need one that has a label.
 */
const char *version_label(const Version *version);

typedef struct {
    const char *const *items; /* NULL-terminated */
    const double *levels;     /* of a regression's quantiles */
    size_t level_count;
} PredictionQuery;

typedef struct {
    const char *item;
    const Attribute *actual; /* its label; NULL if it has none */
    bool trained_on;
    double value;          /* a regression's, or the probability of 1 of a 0/1 label; otherwise NaN */
    size_t likeliest;      /* class */
    const double *numbers; /* a probability for each class, or a quantile for each level */
} Prediction;

/* Borrows the version, the snapshot and the query's items. */
typedef struct {
    const char *const *classes; /* [class_count] */
    size_t class_count;         /* 0 for a regression */
    bool numeric;               /* the classes' names are numbers */
    Prediction *rows;
    size_t count;
    double *numbers;
} Predictions;

Predictions *predictions_compute(const Version *version, const Snapshot *snapshot,
                                 const PredictionQuery *query, GError **error);
void predictions_free(Predictions *predictions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Predictions, predictions_free)

/* A new object: the model's importances, and for each of `items` its `top` largest contributions. */
json_t *predictions_explain(const Version *version, const Snapshot *snapshot, const char *const *items,
                            size_t top, GError **error);
