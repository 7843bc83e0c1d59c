/* Each model's past forecasts, beside the actuals that followed. Models are named by id, and their ledgers go
 * with them. No write here changes a dataset's revision or counters. */
#pragma once

#include "core/evaluate/ledger_scores.h"
#include "storage/filter.h"
#include "storage/store.h"

/* What an entry is reckoned to take of the file, with the unused part of its page. */
#define LEDGER_ENTRY_BYTES 320

/* How far a model's ledger has been kept. */
typedef struct {
    char *basis;            /* what its actuals are, as text: entries of different bases cannot be compared */
    int64_t version;        /* the number of the version that it last recorded; 0 for none */
    int64_t revision;       /* of the dataset then */
    int64_t newest;         /* the time of the newest point that the model covered then, or TIME_EARLIEST */
    size_t series, watched; /* that the model covers, and that are in the sample */
    double step_seconds;    /* 0 where it has no meaning */
    char *note;             /* why no forecast was recorded; NULL if one was */
    /* Storage keeps these. */
    size_t entries, bytes;
    int64_t oldest; /* the time of any entry, or TIME_LATEST */
} LedgerState;

void ledger_state_clear(LedgerState *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LedgerState, ledger_state_clear)

/* Of a model that has no ledger yet, it is empty. */
bool store_ledger_state(Store *store, int64_t model, LedgerState *state, GError **error);

typedef struct {
    int64_t id; /* 0 until it is stored */
    char *item, *field;
    int64_t seen;  /* its newest step when the ledger last looked */
    bool recorded; /* whether the forecast from that step is in the ledger */
    bool is_rate;
} LedgerSeries;

/* Of LedgerSeries, by item and field. It frees their names. */
GArray *store_ledger_series(Store *store, int64_t model, GError **error);
/* Stores the state and these series, and gives each its id. A new basis first empties the ledger. */
bool store_ledger_mark(Store *store, int64_t model, const LedgerState *state, LedgerSeries *series,
                       size_t count, GError **error);
/* Deletes these series with their entries. */
bool store_ledger_forget(Store *store, int64_t model, const int64_t *series, size_t count, GError **error);

/* An entry takes the place of one of the same series, time and lead, unless it is replayed or that one has
 * ever had an actual. Their `item` and `field` are ignored. It commits a few at a time. */
bool store_ledger_record(Store *store, int64_t model, const LedgerEntry *entries, size_t count,
                         GError **error);

/* What the entries of a series at one time have for an actual. */
typedef struct {
    int64_t series, time;
    double actual; /* NaN for none */
} LedgerActual;

/* Of LedgerActual, from a time on. Where the entries of a step disagree, the actual is infinite. */
GArray *store_ledger_actuals(Store *store, int64_t model, int64_t from, GError **error);
/* It commits a few at a time. */
bool store_ledger_settle(Store *store, int64_t model, const LedgerActual *actuals, size_t count,
                         GError **error);

/* Shows `visit` the entries that have an actual, until it returns false: the newest time first, then by
 * series and lead. The filter's names are fields. The entry is borrowed, and `visit` must not call storage.
 */
typedef bool LedgerVisit(const LedgerEntry *entry, void *context);
bool store_ledger_scan(Store *store, int64_t model, const Filter *filter, LedgerVisit *visit, void *context,
                       GError **error);

/* Drops the oldest entries of the largest ledgers until all together fit, and sets *dropped if it did. */
bool store_ledger_trim(Store *store, size_t most_bytes, bool *dropped, GError **error);
