/* Reading a model's ledger. These calls block. */
#pragma once

#include "service/service.h"
#include "storage/ledger.h"

typedef struct {
    int64_t model_id, version; /* the active one */
    bool up_to_date;
    Timeline timeline;
    LedgerScores promised; /* by that version's backtest */
    LedgerState state;
    char *sample_note; /* NULL unless service_note_sample has set it */
} LedgerView;

/* Fails as service_forecast does, and with ERROR_UNPROCESSABLE for a model that has no ledger. */
bool service_view_ledger(Service *service, const char *model, LedgerView *view, GError **error);
/* Notes it if any of these items, or of all if that is NULL, is left out of the ledger's sample. */
bool service_note_sample(Service *service, LedgerView *view, const char *const *items, GError **error);
void ledger_view_clear(LedgerView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LedgerView, ledger_view_clear)

typedef struct {
    Filter filter;
    size_t version, lead; /* 0 for any */
    bool takes_replayed;
} AccuracyQuery;

/* The entries that share a time, a lead or a version. */
typedef struct {
    int64_t key;
    LedgerTally tally;
} AccuracyPart;

/* Each is of AccuracyPart, by ascending key. */
typedef struct {
    GArray *by_time, *by_lead, *by_version;
} Accuracy;

/* The caller clears `accuracy`, even on failure. */
bool service_accuracy(Service *service, const LedgerView *view, const AccuracyQuery *query,
                      Accuracy *accuracy, GError **error);
void accuracy_clear(Accuracy *accuracy);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Accuracy, accuracy_clear)
