/* What the daemon does about a model's live errors: it recalibrates the active version's bands, and tells the
 * schedule of drift. Storage is the record; each Model keeps the gist. */
#pragma once

#include "core/evaluate/ledger_scores.h"
#include "core/evaluate/widening.h"
#include "service/registry.h"

typedef struct {
    int64_t version_id; /* of the version that this is about; 0 for none */
    bool drifting;
    double error_ratio; /* its recent error over the expected one */
    int64_t called;     /* when drift last called for a training; 0 if none is wanted */
    Widening widening;  /* the newest, which holds from the next step on */
} Adaptation;

/* Of the model's active version; zeroed for an unknown model. Does not block. */
Adaptation service_adaptation(Service *service, const char *model);

/* Reads a version's from storage. A failure is logged, and reads as a version that has shown nothing. */
Adaptation adaptation_recall(Store *store, int64_t version_id);
/* A count that rises whenever this version's bands are recalibrated, and now and then besides. */
_Atomic int64_t *service_widenings(Service *service, const Loaded *loaded);
/* Learns from those of these newly scored entries that the active version made, or one whose vigil it carries
 * on. For the ledger's thread, with no lock held. */
bool adaptation_review(Service *service, const char *model, const Loaded *active, const LedgerEntry *entries,
                       size_t count, GError **error);
