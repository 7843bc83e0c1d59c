/* Effects that are a share of the series are larger where its season is high. Private to this folder. */
#pragma once

#include "core/models/effects/documents/readership.h"

/* Sets `effects->seasonal` if what the terms have left of the readers shows this. It spoils their scores. */
bool document_effects_fit_seasonal(DocumentEffects *effects, const Readership *readership, GError **error);
