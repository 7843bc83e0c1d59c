/* The documents seen from an origin, as rows of numbers. A token is a document's principal components, then a
 * one-hot class of its age, then one of the distance from the origin to what it is about. Classes double in
 * length: 0, 1-2, 3-6 steps and so on. */
#pragma once

#include "core/features/embedding_basis.h"

enum { DOCUMENT_TOKENS_MOST = 16, DISTANCE_CLASSES = 8, TIMING_FEATURES = 3 * DISTANCE_CLASSES };

static inline size_t document_token_width(size_t components)
{
    return components + TIMING_FEATURES;
}

/* Fills timing[TIMING_FEATURES] for a document that was published at a time and is about a step. */
void document_timing(const Origin *origin, int64_t published, int64_t about, float *timing);

/* Fills up to DOCUMENT_TOKENS_MOST, and returns how many: of the newest documents, those about the steps
 * nearest the forecast. */
size_t documents_nearest(const Panel *panel, const Origin *origin, size_t lookback, const Document **nearest);
/* A token for each of those, as the networks of model formats 1 and 2 read them. None if the panel's
 * embeddings are not of the basis' width. */
size_t document_tokens(const EmbeddingBasis *basis, const Panel *panel, const Origin *origin, size_t lookback,
                       float *tokens);

/* Fills scores[TIMING_FEATURES] with a first guess, for attention, of how much a document matters: most if it
 * is about the origin or the horizon, and less with the distance from them. */
void document_timing_prior(size_t horizon, float *scores);
