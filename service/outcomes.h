/* Outcomes from a model's versions and the newest stored data. Each call blocks, takes a version's number or
 * VERSION_ACTIVE, and fails as service_forecast does. */
#pragma once

#include "core/compose/outcome/predictions.h"
#include "service/forecasts.h"
#include "service/items.h"

#define MOST_EXPLAINED_ITEMS 100

/* Whether that version classifies or regresses. */
bool service_has_label(Service *service, const char *model, int64_t version, bool *has_label, GError **error);

typedef struct {
    ItemQuery items; /* its `scope` and `lacking` come from the version */
    bool labelled_too;
    const double *levels;
    size_t level_count;
} OutcomeQuery;

/* Starts zeroed. */
typedef struct {
    Predictions *predictions;
    ItemPage page;
    Version *version;
    int64_t number; /* of the version */
} ServedPredictions;

bool service_predict(Service *service, const char *model, int64_t version, const OutcomeQuery *query,
                     ServedPredictions *served, GError **error);
void served_predictions_clear(ServedPredictions *served);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServedPredictions, served_predictions_clear)

/* A new object. `items` is NULL-terminated, or NULL to explain only the model. */
json_t *service_explain_outcomes(Service *service, const char *model, int64_t version,
                                 const char *const *items, size_t top, GError **error);
