/* The niced thread that keeps every model's ledger up with its data and its active version, and the figures
 * that it leaves. These calls are safe on any thread, and only ledger_stop blocks. */
#pragma once

#include "core/evaluate/ledger_scores.h"
#include "service/service.h"

typedef struct Ledger Ledger;

/* It can be rung before it is started. */
Ledger *ledger_new(Service *service);
bool ledger_start(Ledger *ledger, GError **error);
/* From one thread, any number of times. */
void ledger_stop(Ledger *ledger);
void ledger_free(Ledger *ledger);

/* After any change to a dataset, a model or the settings. */
void ledger_ring(Ledger *ledger);

/* The steps that LedgerFigures.recent covers. */
#define LEDGER_RECENT_STEPS 100

/* Times are microseconds since 1970. A number that is not known is NaN. */
typedef struct {
    char *model;
    double version, version_created, training_failures;
    double newest; /* the time of the newest point that the model covers */
    double step_seconds, bytes;
    LedgerScores recent, promised;
    double recent_points;
    double actuals, anomalies;              /* that were judged since the start */
    double drifting, error_ratio, widening; /* as in adaptation.h; the last is the factor of the first lead */
} LedgerFigures;

/* Of LedgerFigures, by name. It frees their names. */
GArray *service_ledger_figures(Service *service);
/* Whether the model's ledger has taken in this version and all the data that is stored. */
bool ledger_is_current(Ledger *ledger, const char *model, int64_t model_id, int64_t version);
