/* Gives covariates and documents to a kind: their effects are taken out of the history that it sees, and
 * added to its forecasts. Where none matters, the plain kind's results are unchanged. */
#pragma once

#include "core/models/effects/documents/document_effects.h"
#include "core/models/effects/effects.h"

typedef struct {
    Fitted plain;
    Effects effects;
    DocumentEffects documents;
} Adjusted;

/* Fits the documents' effects to what the covariates' `terms` leave, for several kinds to share. `previous`
 * is as for document_effects_fit. */
bool adjusted_fit_documents(DocumentEffects *documents, const DocumentEffects *previous, const Effects *terms,
                            const FitTask *task, GError **error);

/* With `lags_past`, past covariates enter at their lags, if a second fit shows that this helps. */
FitCost adjusted_cost(const ModelKind *plain, bool lags_past, const FitShape *shape);
bool adjusted_fit(const ModelKind *plain, bool lags_past, const FitTask *task, Adjusted *model,
                  GError **error);
void adjusted_transfer(const ModelKind *plain, Archive *archive, Adjusted *model);
size_t adjusted_lookback(const void *model);
unsigned adjusted_reads(const void *model);
bool adjusted_reads_known(const void *model, size_t channel);
bool adjusted_predict(const void *model, const Panel *panel, const Origin *origins, size_t count,
                      double *mean, GError **error);
json_t *adjusted_describe(const void *model);
json_t *adjusted_report(const void *model);
bool adjusted_explain(const void *model, const Explanation *explanation, GError **error);
void adjusted_clear(void *model);

/* Defines `const ModelKind kind` from a plain one, which needs no name, and from designated initialisers of
 * its name, summary, params and uses. */
#define ADJUSTED_KIND(kind, plain, lags_past, ...) \
    static FitCost kind##_cost(const FitShape *shape) \
    { \
        return adjusted_cost(&(plain), lags_past, shape); \
    } \
    static bool kind##_fit(const FitTask *task, void *model, GError **error) \
    { \
        return adjusted_fit(&(plain), lags_past, task, model, error); \
    } \
    static void kind##_transfer(Archive *archive, void *model) \
    { \
        adjusted_transfer(&(plain), archive, model); \
    } \
    const ModelKind kind = {.model_size = sizeof(Adjusted), \
                            .cost = kind##_cost, \
                            .fit = kind##_fit, \
                            .lookback = adjusted_lookback, \
                            .reads = adjusted_reads, \
                            .reads_known = adjusted_reads_known, \
                            .predict = adjusted_predict, \
                            .describe = adjusted_describe, \
                            .report = adjusted_report, \
                            .explain = adjusted_explain, \
                            .transfer = kind##_transfer, \
                            .clear = adjusted_clear, \
                            __VA_ARGS__}

/* NULL if the model is not of such a kind. */
static inline const Adjusted *adjusted_of(const Fitted *model)
{
    return model->kind->predict == adjusted_predict ? model->state : NULL;
}
