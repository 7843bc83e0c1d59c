/* The widenings that forecasts asked for lately, so that the next forecast needs no file. */
#pragma once

#include "storage/vigils.h"

/* Gives what store_widening would. */
bool store_kept_widening(Store *store, int64_t version, int64_t time, Widening *widening, GError **error);

/* For the store itself. */
typedef struct KeptWidenings KeptWidenings;

KeptWidenings *kept_widenings_new(void); /* for g_free */
/* After a commit that may have changed one, and before its points can be read. */
void kept_widenings_forget(KeptWidenings *kept);
