#include "core/features/step_tokens.h"

#include <math.h>
#include <string.h>

#include "core/tensor/kernels.h"

/* The root mean square that the components of many like documents may add up to. */
#define LOUDEST 2.0F

static int64_t step_of(const NewsStep *step)
{
    return step->documents.entries->step;
}

/* The origin's own step is as near as the first that is forecast. */
static int64_t distance(const Origin *origin, int64_t step)
{
    return step > origin->index ? step - origin->index - 1 : origin->index - step;
}

/* Keeps the nearest, in order. False if this one is too far, as those beyond it will be. */
static bool offer(NewsSteps *near, const Origin *origin, NewsStep step)
{
    size_t place = near->count;
    while (place > 0 && distance(origin, step_of(&near->steps[place - 1])) > distance(origin, step_of(&step)))
        place--;
    if (place == DOCUMENT_TOKENS_MOST || step.documents.count == 0)
        return place < DOCUMENT_TOKENS_MOST;
    near->count = MIN(near->count + 1, DOCUMENT_TOKENS_MOST);
    memmove(near->steps + place + 1, near->steps + place, (near->count - 1 - place) * sizeof step);
    near->steps[place] = step;
    return true;
}

static void offer_shelf(NewsSteps *near, const Origin *origin, DocumentShelf shelf, Span reach,
                        DocumentScope scope)
{
    DocumentShelf ahead = shelf_between(shelf, origin->index + 1, reach.end);
    for (bool wanted = true; wanted && ahead.count > 0;)
        wanted = offer(near, origin, (NewsStep){origin_take_step(origin, &ahead), scope});
    DocumentShelf behind = shelf_between(shelf, reach.first, origin->index + 1);
    for (bool wanted = true; wanted && behind.count > 0;) {
        DocumentShelf last = shelf_between(behind, behind.entries[behind.count - 1].step, reach.end);
        behind.count -= last.count;
        wanted = offer(near, origin, (NewsStep){origin_take_step(origin, &last), scope});
    }
}

NewsSteps news_steps_near(const Panel *panel, const Origin *origin, Window window)
{
    NewsSteps near = {0};
    if (panel->embedding_width == 0)
        return near;
    int64_t furthest = origin->index + (int64_t)(window.horizon + window.lookback);
    int64_t issued = MIN(origin->issued, TIME_LATEST - panel->longest_notice);
    int64_t announced = grid_index(&panel->layout->grid, issued + panel->longest_notice);
    Span reach = {origin->index + 1 - (int64_t)window.lookback,
                  CLAMP(announced, origin->index, furthest) + 1};
    offer_shelf(&near, origin, panel->items[origin->track->item].shelf, reach, DOCUMENTS_OWN);
    offer_shelf(&near, origin, panel->shelf, reach, DOCUMENTS_SHARED);
    return near;
}

bool step_tokens_prepare(DocumentSteps *sums, const EmbeddingBasis *basis, const Panel *panel,
                         const Origin *origins, size_t count, Window window, GError **error)
{
    int64_t back = 0, ahead = 0;
    for (const Origin *origin = origins; origin < origins + count; origin++) {
        NewsSteps near = news_steps_near(panel, origin, window);
        for (size_t k = 0; k < near.count; k++) {
            back = MAX(back, origin->index + 1 - step_of(&near.steps[k]));
            ahead = MAX(ahead, step_of(&near.steps[k]) - origin->index);
        }
    }
    DocumentReader reader = document_reader_of_basis(basis);
    return document_steps_start(sums, &reader, panel,
                                &(DocumentSpan){origins, count, (size_t)back, (size_t)ahead}, error);
}

void step_tokens(const DocumentSteps *sums, const Origin *origin, const NewsSteps *near, float *scratch,
                 float *tokens)
{
    size_t components = sums->size;
    for (const NewsStep *step = near->steps; step < near->steps + near->count; step++) {
        document_steps_read(sums, origin, step->scope, step_of(step), 1, scratch);
        const float *sum = scratch + 1;
        /* Unrelated documents then vary as much together as one does alone. */
        float count = (float)step->documents.count;
        float size = sqrtf(kernel_dot(sum, sum, components) / (float)components);
        float factor = 1 / fmaxf(sqrtf(count), size / LOUDEST);
        for (size_t k = 0; k < components; k++)
            *tokens++ = factor * sum[k];
        document_timing(origin, step->documents.entries[step->documents.count - 1].document->time,
                        step_of(step), tokens);
        tokens += TIMING_FEATURES;
        *tokens++ = logf(count) / 2;
        *tokens++ = step->scope == DOCUMENTS_OWN;
    }
}
