/* Looks for one more term. Private to this folder. */
#pragma once

#include "core/models/effects/documents/trial.h"

/* Of volume, or else of content or a topic. The `known` terms suggest responses. Leaves `found` empty if
 * nothing stands out from chance. */
bool term_search(TermTrial *found, const DocumentSource *source, DocumentTermType type,
                 const TermTrial *known, size_t known_count, GError **error);
/* Fits the direction, the response and the gains again, in turn. Sets `pooled` as term_trial_fit_gains does.
 */
bool term_refine(TermTrial *trial, float *pooled, GError **error);
