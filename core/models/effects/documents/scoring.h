/* What fitting and applying the terms have in common. Private to this folder. */
#pragma once

#include "core/models/effects/documents/document_effects.h"
#include "core/tensor/kernels.h"

/* 0 for an embedding without a usable direction. */
static inline float embedding_inverse_length(const float *embedding, size_t width)
{
    float inverse = 1 / sqrtf(kernel_dot(embedding, embedding, width));
    return isfinite(inverse) ? inverse : 0;
}

static inline float document_score(DocumentTermType type, const float *direction, const float *embedding,
                                   float inverse_length, size_t width)
{
    float score = direction[width];
    if (type != TERM_OF_VOLUME && inverse_length > 0)
        score += inverse_length * kernel_dot(direction, embedding, width);
    return type == TERM_OF_TOPIC ? CLAMP(score, 0, 1) : score;
}

/* What the sum of the scores of this many documents is multiplied by. */
static inline float pooling_factor(DocumentPooling pooling, float documents)
{
    if (pooling == POOLED_BY_SUM || documents <= 1)
        return 1;
    return 1 / (pooling == POOLED_BY_ROOT ? sqrtf(documents) : documents);
}

static inline DocumentShelf scope_shelf(const Panel *panel, const Track *track, DocumentScope scope)
{
    return scope == DOCUMENTS_OWN ? panel->items[track->item].shelf : panel->shelf;
}

/* The positions in a response from the first that is not 0 to just past the last. */
typedef struct {
    size_t first, end;
} ResponseExtent;

ResponseExtent response_extent(const DocumentResponse *response);

/* The first step whose forecast sees what is published at `time`. */
int64_t first_step_seeing(const Layout *layout, const Grid *grid, int64_t time);

static inline size_t pending_size(const DocumentEffects *effects)
{
    return DOCUMENT_LAGS + effects->horizon;
}

/* The entry of `pending` for the step that lies `lead` after an origin. */
static inline float *pending_at(const DocumentEffects *effects, DocumentScope scope, int64_t lead)
{
    int64_t size = (int64_t)pending_size(effects), place = lead + DOCUMENT_LAGS - DOCUMENT_LEADS - 1;
    return effects->pending + (scope == DOCUMENTS_SHARED ? size : 0) + CLAMP(place, 0, size - 1);
}
