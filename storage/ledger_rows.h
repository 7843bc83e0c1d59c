/* The rows of ledgers. Private to storage/; failures stick to `sql`. */
#pragma once

#include "storage/ledger.h"
#include "storage/sql.h"

/* Of a row of `ledgers`. */
#define LEDGER_BYTES "(entries * " G_STRINGIFY(LEDGER_ENTRY_BYTES) " + name_bytes)"

typedef struct {
    int64_t model;
    const void *rows;
    size_t count;
} LedgerBatch;

/* Fails with ERROR_NOT_FOUND if the model was deleted while its ledger was being kept. */
bool ledger_require_model(Sql *sql, int64_t model);
void ledger_count_entries(Sql *sql, int64_t model, int64_t added);
/* Deletes up to `count` entries, and returns how many. */
size_t ledger_drop_oldest(Sql *sql, int64_t model, size_t count);
