/* Forecasts from a model's versions and the newest stored data. */
#pragma once

#include "core/compose/forecast.h"
#include "service/service.h"

#define VERSION_ACTIVE 0

/* All that a forecast depends on besides its query: equal stamps mean equal forecasts. It has no padding, so
 * it can be hashed and compared as bytes. */
typedef struct {
    int64_t version_id; /* never reused, even by a later model of the same name */
    int64_t revision;   /* of the dataset, settings included */
    int64_t due;        /* changes when a document dated in the future comes due; else 0 */
    int64_t widenings;  /* changes when its bands are recalibrated */
} ForecastStamp;

/* For the event loop: takes only brief locks and does no I/O. False where the answer is not at hand (an
 * unknown model, no version yet, one that is not loaded); service_forecast then loads it or says why not. */
bool service_forecast_stamp(Service *service, const char *model, int64_t version, ForecastStamp *stamp);

/* The timeline of that version's dataset, to read `as_of` with. May block. */
bool service_model_timeline(Service *service, const char *model, int64_t version, Timeline *timeline,
                            GError **error);

typedef struct {
    Forecast *forecast;
    int64_t version; /* the number of the version that answered */
    char *kind;
    char *warning;               /* of documents that it went without; may be NULL */
    GPtrArray *what_if_warnings; /* of strings, about the overlay's documents */
    /* Taken before the data was read, so a reply kept under it is never older than the stamp says. */
    ForecastStamp stamp;
} ServedForecast;

/* Blocks. `version` is a number or VERSION_ACTIVE. The service fills the query's `now` and `attributes`.
 * ERROR_NOT_FOUND for an unknown model or version; ERROR_CONFLICT, saying what the model's job is doing or
 * why it failed, for a model with no version yet. */
bool service_forecast(Service *service, const char *model, int64_t version, const ForecastQuery *query,
                      ServedForecast *served, GError **error);
void served_forecast_clear(ServedForecast *served);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServedForecast, served_forecast_clear)

/* A new object that explains that forecast. Blocks and fails as service_forecast does. Its page may be
 * shorter than the query's limit: *next is the offset of the next one, or 0 if there is none. */
json_t *service_explain(Service *service, const char *model, int64_t version, const ForecastQuery *query,
                        size_t *next, GError **error);
