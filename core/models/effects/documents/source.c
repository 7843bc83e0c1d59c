#include "core/models/effects/documents/source.h"

#include <lapacke.h>

enum { LEAST_STEPS_WITH_DOCUMENTS = 5, MOST_SURVEYED = 4096, WIDEST_SCATTER = 1024 };
/* Of the mean variance, added to each. */
#define SCATTER_RIDGE 0.1F
/* A document cannot act on a step by which nearly all are still to be published. */
#define MOST_PENDING 0.9F

/* Returns how many documents the heard readers have. */
static size_t choose_heard(DocumentSource *source)
{
    const Readership *readership = source->readership;
    size_t count = 0, steps = 0, documents = 0;
    for (size_t r = 0; r < readership->count; r++) {
        if (reader_shelf(readership->panel, &readership->readers[r], source->scope).count == 0)
            continue;
        source->heard[count++] = r;
        steps += readership->readers[r].count;
    }
    size_t kept = MIN(count, count * (SOURCE_MOST_FLOATS / source->width) / MAX(steps, 1) + 1);
    source->heard_count = kept;
    for (size_t h = 0; h < kept; h++) {
        source->heard[h] = source->heard[h * count / kept];
        const Reader *reader = source_reader(source, h);
        source->heard_steps += reader->count;
        documents += reader_shelf(readership->panel, reader, source->scope).count;
    }
    return documents;
}

/* Fills sample[MOST_SURVEYED] evenly, and returns how many it took. Sets the crowding. */
static size_t survey(DocumentSource *source, size_t documents, const FiledDocument **sample)
{
    size_t stride = documents / MOST_SURVEYED + 1, count = 0, seen = 0, steps = 0;
    for (size_t h = 0; h < source->heard_count; h++) {
        DocumentShelf shelf =
            reader_shelf(source->readership->panel, source_reader(source, h), source->scope);
        for (size_t d = 0; d < shelf.count; d++) {
            steps += d == 0 || shelf.entries[d].step != shelf.entries[d - 1].step;
            if (seen++ % stride == 0)
                sample[count++] = &shelf.entries[d];
        }
    }
    source->crowding = (double)documents / (double)MAX(steps, 1);
    return steps >= LEAST_STEPS_WITH_DOCUMENTS ? count : 0;
}

static void learn_pending(const DocumentSource *source, const FiledDocument **sample, size_t count,
                          DocumentEffects *effects)
{
    const Layout *layout = source->readership->panel->layout;
    const Grid *grid = &source_reader(source, 0)->last.track->grid;
    for (size_t d = 0; d < count; d++) {
        int64_t notice = sample[d]->step - first_step_seeing(layout, grid, sample[d]->document->time);
        if (notice < (int64_t)effects->horizon + DOCUMENT_LEADS)
            ++*pending_at(effects, source->scope, notice + 1);
    }
    float *pending = pending_at(effects, source->scope, INT32_MIN), unseen = 0;
    for (size_t k = 0; k < pending_size(effects); k++) {
        unseen += pending[k];
        pending[k] = unseen / (float)count;
    }
}

static void learn_scatter(DocumentSource *source, Matrix rows)
{
    size_t width = source->width;
    for (size_t d = 0; d < rows.rows; d++)
        kernel_add_scaled(rows.data + d * width, source->mean, -1, width);
    float *scatter = source->scatter = g_new(float, (width * width));
    gemm(matrix_of(scatter, width, width), matrix_transpose(rows), rows, false);
    float usual = kernel_dot(rows.data, rows.data, rows.rows * width) / (float)width;
    for (size_t k = 0; k < width; k++)
        scatter[k * width + k] += usual * (SCATTER_RIDGE + (float)width / (float)rows.rows);
    if (LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'L', (int)width, scatter, (int)width) != 0)
        g_clear_pointer(&source->scatter, g_free);
}

static void learn_embeddings(DocumentSource *source, const FiledDocument **sample, size_t count)
{
    size_t width = source->width;
    g_autofree float *rows = width <= WIDEST_SCATTER ? g_new0(float, (count * width)) : NULL;
    for (size_t d = 0; d < count; d++) {
        const float *embedding = sample[d]->document->embedding;
        float inverse = embedding_inverse_length(embedding, width);
        kernel_add_scaled(source->mean, embedding, inverse / (float)count, width);
        if (rows)
            kernel_add_scaled(rows + d * width, embedding, inverse, width);
    }
    if (rows)
        learn_scatter(source, matrix_of(rows, count, width));
}

void document_source_start(DocumentSource *source, const Readership *readership, DocumentScope scope,
                           DocumentEffects *effects)
{
    *source = (DocumentSource){readership, scope, effects->width, g_new(size_t, readership->count),
                               .mean = g_new0(float, effects->width)};
    g_autofree const FiledDocument **sample = g_new(const FiledDocument *, MOST_SURVEYED);
    size_t count = survey(source, choose_heard(source), sample);
    if (count == 0) {
        source->heard_count = 0;
        return;
    }
    learn_pending(source, sample, count, effects);
    learn_embeddings(source, sample, count);
    ResponseExtent allowed = {0, MIN(DOCUMENT_LEADS + readership->longest / 4, DOCUMENT_LAGS)};
    while (allowed.first<allowed.end && * pending_at(effects, scope, DOCUMENT_LEADS - (int64_t)allowed.first)>
               MOST_PENDING)
        allowed.first++;
    source->menu = response_menu_new(allowed);
    if (source->menu.count == 0)
        source->heard_count = 0;
}

void document_source_clear(DocumentSource *source)
{
    g_free(source->heard);
    g_free(source->mean);
    g_free(source->scatter);
    response_menu_clear(&source->menu);
}
