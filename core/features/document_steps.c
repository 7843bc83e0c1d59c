#include "core/features/document_steps.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/features/document_notes.h"

#define SHARED_SHELF SIZE_MAX

typedef struct {
    int64_t from, end; /* the steps that are wanted */
    DocumentShelf shelf;
    float *sums; /* [shelf.count][size] of each document and those before it in its step */
} SummedShelf;

static void summed_shelf_free(void *summed)
{
    g_free(((SummedShelf *)summed)->sums);
    g_free(summed);
}

static void project(const void *basis, const float *embedding, float *out)
{
    embedding_basis_project(basis, embedding, out);
}

static bool is_same_basis(const void *basis, const void *other)
{
    return basis == other;
}

DocumentReader document_reader_of_basis(const EmbeddingBasis *basis)
{
    return (DocumentReader){basis->width, basis->components, project, basis, is_same_basis};
}

static void want(DocumentSteps *steps, const Panel *panel, size_t owner, int64_t from, int64_t end)
{
    DocumentShelf shelf = owner == SHARED_SHELF ? panel->shelf : panel->items[owner].shelf;
    if (shelf.count == 0)
        return;
    SummedShelf *summed = g_hash_table_lookup(steps->shelves, GSIZE_TO_POINTER(owner));
    if (!summed) {
        summed = g_new(SummedShelf, 1);
        *summed = (SummedShelf){from, end, shelf, NULL};
        g_hash_table_insert(steps->shelves, GSIZE_TO_POINTER(owner), summed);
    }
    summed->from = MIN(summed->from, from);
    summed->end = MAX(summed->end, end);
}

static bool sum_shelf(SummedShelf *summed, const DocumentReader *reader, DocumentNotes *notes, GError **error)
{
    DocumentShelf shelf = summed->shelf = shelf_between(summed->shelf, summed->from, summed->end);
    summed->sums = TRY_NEW(float, (shelf.count * reader->size), error);
    if (summed->sums)
        document_notes_sum(notes, reader, shelf, summed->sums);
    return summed->sums != NULL;
}

bool document_steps_start(DocumentSteps *steps, const DocumentReader *reader, const Panel *panel,
                          const DocumentSpan *span, GError **error)
{
    *steps = (DocumentSteps){reader->size, g_hash_table_new_full(NULL, NULL, NULL, summed_shelf_free)};
    if (panel->embedding_width == 0 || panel->embedding_width != reader->width)
        return true;
    for (size_t k = 0; k < (span ? span->count : panel->item_count); k++) {
        int64_t from = span ? span->origins[k].index + 1 - (int64_t)span->back : -INT64_MAX;
        int64_t end = span ? span->origins[k].index + 1 + (int64_t)span->ahead : INT64_MAX;
        want(steps, panel, span ? span->origins[k].track->item : k, from, end);
        want(steps, panel, SHARED_SHELF, from, end);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, steps->shelves);
    for (void *summed; g_hash_table_iter_next(&each, NULL, &summed);)
        if (!sum_shelf(summed, reader, panel->notes, error))
            return false;
    return true;
}

static void add_shelf(const DocumentSteps *steps, size_t owner, const Origin *origin, int64_t from,
                      size_t count, float *out)
{
    const SummedShelf *summed = g_hash_table_lookup(steps->shelves, GSIZE_TO_POINTER(owner));
    if (!summed)
        return;
    for (DocumentShelf left = shelf_between(summed->shelf, from, from + (int64_t)count); left.count > 0;) {
        DocumentShelf seen = origin_take_step(origin, &left);
        if (seen.count == 0)
            continue;
        size_t newest = (size_t)(seen.entries - summed->shelf.entries) + seen.count - 1;
        float *row = out + (size_t)(seen.entries->step - from) * (1 + steps->size);
        row[0] += (float)seen.count;
        for (size_t k = 0; k < steps->size; k++)
            row[1 + k] += summed->sums[newest * steps->size + k];
    }
}

void document_steps_read(const DocumentSteps *steps, const Origin *origin, DocumentScope scope, int64_t from,
                         size_t count, float *out)
{
    memset(out, 0, count * (1 + steps->size) * sizeof *out);
    if (scope & DOCUMENTS_OWN)
        add_shelf(steps, origin->track->item, origin, from, count, out);
    if (scope & DOCUMENTS_SHARED)
        add_shelf(steps, SHARED_SHELF, origin, from, count, out);
}

void document_steps_clear(DocumentSteps *steps)
{
    g_clear_pointer(&steps->shelves, g_hash_table_unref);
}
