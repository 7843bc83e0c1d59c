/* Shortens embeddings to their leading principal components, since a few hundred documents cannot teach a
 * model what each of a thousand numbers means. Starts zeroed; once fitted, any thread may read it. */
#pragma once

#include "core/series/panel.h"

typedef struct {
    size_t width, components;
    float *axes;  /* [components, width] */
    float *shift; /* [components] */
} EmbeddingBasis;

/* How many components this many documents support; 0 without embeddings. */
size_t embedding_basis_size(size_t documents, size_t width);
/* Fits to a seeded sample of the panel's documents. Their components get mean 0 and variances that average
 * about 1, with the leading ones damped. */
bool embedding_basis_fit(EmbeddingBasis *basis, const Panel *panel, size_t components, uint64_t seed,
                         GError **error);
bool embedding_basis_copy(EmbeddingBasis *copy, const EmbeddingBasis *basis, GError **error);
/* Fills out[components]. Only the embedding's direction counts. */
void embedding_basis_project(const EmbeddingBasis *basis, const float *embedding, float *out);
void embedding_basis_transfer(Archive *archive, EmbeddingBasis *basis);
void embedding_basis_clear(EmbeddingBasis *basis);

/* The peak memory of a fit. */
double embedding_basis_bytes(size_t documents, size_t width);
