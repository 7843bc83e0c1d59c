#include "core/models/effects/documents/source.h"

enum { LEAST_STEPS_WITH_DOCUMENTS = 5, MOST_SURVEYED = 4096 };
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
    for (; source->heard_count < kept; source->heard_count++) {
        source->heard[source->heard_count] = source->heard[source->heard_count * count / kept];
        const Reader *reader = source_reader(source, source->heard_count);
        source->heard_steps += reader->count;
        documents += reader_shelf(readership->panel, reader, source->scope).count;
    }
    return documents;
}

/* Sets the mean and the crowding, and `pending`. Returns the number of steps that have documents. */
static size_t survey(DocumentSource *source, size_t documents, DocumentEffects *effects)
{
    const Panel *panel = source->readership->panel;
    size_t stride = documents / MOST_SURVEYED + 1, surveyed = (documents + stride - 1) / stride, seen = 0, steps = 0;
    float *pending = pending_at(effects, source->scope, INT32_MIN);
    for (size_t h = 0; h < source->heard_count; h++) {
        const Reader *reader = source_reader(source, h);
        DocumentShelf shelf = reader_shelf(panel, reader, source->scope);
        for (const FiledDocument *entry = shelf.entries; entry < shelf.entries + shelf.count; entry++) {
            steps += entry == shelf.entries || entry->step != entry[-1].step;
            if (seen++ % stride != 0)
                continue;
            const Document *document = entry->document;
            float inverse = embedding_inverse_length(document->embedding, source->width);
            if (inverse > 0)
                kernel_add_scaled(source->mean, document->embedding, inverse / (float)surveyed, source->width);
            int64_t notice = entry->step - first_step_seeing(panel->layout, &reader->last.track->grid, document->time);
            if (notice < (int64_t)effects->horizon + DOCUMENT_LEADS)
                ++*pending_at(effects, source->scope, notice + 1);
        }
    }
    float unseen = 0;
    for (size_t k = 0; k < pending_size(effects); k++) {
        unseen += pending[k];
        pending[k] = unseen / (float)MAX(surveyed, 1);
    }
    source->crowding = (double)documents / (double)MAX(steps, 1);
    return steps;
}

void document_source_start(DocumentSource *source, const Readership *readership, DocumentScope scope,
                           DocumentEffects *effects)
{
    *source = (DocumentSource){readership, scope, effects->width, g_new(size_t, readership->count),
                               .mean = g_new0(float, effects->width)};
    size_t steps = survey(source, choose_heard(source), effects);
    ResponseExtent allowed = {0, MIN(DOCUMENT_LEADS + readership->longest / 4, DOCUMENT_LAGS)};
    while (allowed.first < allowed.end &&
           *pending_at(effects, scope, DOCUMENT_LEADS - (int64_t)allowed.first) > MOST_PENDING)
        allowed.first++;
    source->menu = response_menu_new(allowed);
    if (steps < LEAST_STEPS_WITH_DOCUMENTS || source->menu.count == 0)
        source->heard_count = 0;
}

void document_source_clear(DocumentSource *source)
{
    g_free(source->heard);
    g_free(source->mean);
    response_menu_clear(&source->menu);
}
