/* For each step, how many documents are about it and the sum of what is read from each, as an origin sees
 * them. Each document is read once, and a step then costs the same however many documents it has. It borrows
 * the panel. Once started, any thread may read it. */
#pragma once

#include "core/features/embedding_basis.h"

typedef enum { DOCUMENTS_OWN = 1, DOCUMENTS_SHARED = 2, DOCUMENTS_ALL = 3 } DocumentScope;

/* Turns an embedding into `size` numbers. */
typedef struct {
    size_t width, size; /* a panel whose embeddings are of another width counts as having no documents */
    void (*read)(const void *context, const float *embedding, float *out);
    const void *context;
    /* Whether another context reads the same. If it is set, what is read is kept in the panel's
     * DocumentNotes, which the context must outlive. */
    bool (*agrees)(const void *context, const void *other);
} DocumentReader;

/* Reads the principal components. It borrows the basis. */
DocumentReader document_reader_of_basis(const EmbeddingBasis *basis);

/* What will be asked: for each origin, the `back` steps up to it and the `ahead` steps after it. */
typedef struct {
    const Origin *origins;
    size_t count;
    size_t back, ahead;
} DocumentSpan;

typedef struct {
    size_t size;
    GHashTable *shelves; /* by item, and by SIZE_MAX for the shared documents */
} DocumentSteps;

/* With NULL for the span, it reads all the panel's documents. Takes `size` floats for each that it reads. */
bool document_steps_start(DocumentSteps *steps, const DocumentReader *reader, const Panel *panel,
                          const DocumentSpan *span, GError **error);
/* Fills out[count][1 + size] for the steps from the index `from` on: the number of documents about the step
 * that were published by the origin's `issued`, then their sums. */
void document_steps_read(const DocumentSteps *steps, const Origin *origin, DocumentScope scope, int64_t from,
                         size_t count, float *out);
void document_steps_clear(DocumentSteps *steps);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DocumentSteps, document_steps_clear)
