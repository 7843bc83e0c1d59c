/* One look at one model, on the ledger's thread: it reads what came true, forecasts from the origins that a
 * bulk post passed over, scores, and records the forecast from the new origin. Private to service/ledger*.c.
 */
#pragma once

#include "core/compose/actuals.h"
#include "service/state.h"
#include "storage/ledger.h"

/* A series of the sample. */
typedef struct {
    LedgerSeries stored;          /* as the last pass left it; borrows its names */
    const ForecastEntry *actuals; /* it has at least one step */
    bool recorded;                /* the forecast from its last step, in this pass */
} Watched;

static inline int64_t watched_origin(const Watched *watched)
{
    return watched->actuals->history_times[watched->actuals->history_count - 1];
}

typedef struct {
    /* The caller sets these, and zeroes the rest. */
    Service *service;
    int64_t model_id, active;
    const atomic_bool *stopping;
    bool audits; /* it checks every actual, not only the recent ones; it does anyway if they are few */
    LedgerFigures figures;

    VersionRecord *record; /* of the active version */
    LedgerState state;
    Loaded *loaded, *replayer; /* the second was active when the new points came */
    ForecastFrame frame;
    Catalog *catalog;
    Snapshot *attributes;
    GPtrArray *sample;            /* of CatalogEntry */
    const char **items, **fields; /* of the sample; NULL if that is everything */
    GArray *stored;               /* of LedgerSeries */
    int64_t from;                 /* the actuals are checked from here on */
    Forecast *actuals;
    Watched *watched; /* by item and field */
    size_t watched_count;
    bool redefined;    /* a series has become a rate, or has ceased to be one */
    GHashTable *by_id; /* of `watched` */
    int64_t started;   /* on the thread's CPU clock */
    size_t rows;       /* written */
} LedgerPass;

/* On success `record`, `state` and `figures` are the model's as they now are. */
bool ledger_pass_run(LedgerPass *pass, GError **error);
/* In microseconds so far, on this thread and, by estimate, on the writer's. */
int64_t ledger_pass_cost(const LedgerPass *pass);
void ledger_pass_clear(LedgerPass *pass);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LedgerPass, ledger_pass_clear)

/* ledger_survey.c */

/* Reads the catalog and draws the sample. */
bool ledger_survey(LedgerPass *pass, GError **error);
/* Fills `watched`. Where the data gives no actuals, none is watched and the state's note says why. */
bool ledger_read_actuals(LedgerPass *pass, GError **error);
/* Deletes the series that the dataset no longer has, those that were redefined, and those that are out of
 * the sample and have no entry. */
bool ledger_forget_series(LedgerPass *pass, GError **error);
/* For the sample. */
ForecastQuery ledger_query(const LedgerPass *pass);
/* NULL if that series is not watched. */
Watched *ledger_find_watched(const LedgerPass *pass, const char *item, const char *field);
/* NaN if it has none at that label. */
double watched_actual(const Watched *watched, int64_t time);

/* ledger_record.c */

/* The most origins that one pass replays. */
#define LEDGER_REPLAYED_ORIGINS 1000

bool ledger_replay(LedgerPass *pass, GError **error);
/* A forecast that cannot be made is no failure: the state's note says why. */
bool ledger_record(LedgerPass *pass, GError **error);
