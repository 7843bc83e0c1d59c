/* The widenings that forecasts asked for lately, so that the next forecast needs no file. Safe on any thread.
 * Private to storage/. */
#pragma once

#include "core/evaluate/vigil.h"

typedef struct KeptWidenings KeptWidenings;

typedef struct {
    int64_t version, from, until; /* it holds from the one time on, and before the other */
    uint64_t era;                 /* in which it was looked for; those of earlier ones are void */
    Widening widening;
} KeptWidening;

KeptWidenings *kept_widenings_new(void); /* for g_free */

/* If there is none, `found` has just its version and era, for kept_widenings_put once it has been read. */
bool kept_widenings_get(KeptWidenings *kept, int64_t version, int64_t time, KeptWidening *found);
void kept_widenings_put(KeptWidenings *kept, const KeptWidening *read);
/* After a commit that has changed one, and before its points can be read. */
void kept_widenings_forget(KeptWidenings *kept);
