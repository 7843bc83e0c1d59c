/* What /accuracy and /anomalies share. */
#pragma once

#include "api/server/request.h"
#include "service/accuracy.h"

/* Finds the path's model, and reads item, field, from and to. The caller clears `view`, even on failure. */
bool accuracy_read_scope(Request *request, LedgerView *view, Filter *filter, GError **error);
/* What the ledger is missing, for g_free; NULL if nothing. */
char *accuracy_note(const LedgerView *view);
