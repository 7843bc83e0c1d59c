#include <string.h>

#include "core/base/integers.h"
#include "core/base/memory.h"
#include "core/models/effects/documents/scoring.h"

#define MOST_CORRECTIONS 4

ResponseExtent response_extent(const DocumentResponse *response)
{
    ResponseExtent extent = {0, DOCUMENT_LAGS};
    while (extent.end > 0 && response->at[extent.end - 1] == 0)
        extent.end--;
    while (extent.first < extent.end && response->at[extent.first] == 0)
        extent.first++;
    return extent;
}

int64_t first_step_seeing(const Layout *layout, const Grid *grid, int64_t time)
{
    int64_t step = grid_index(grid, time);
    step -= grid_index(grid, layout_issue_time(layout, grid, step)) - step;
    for (int k = 0; k < MOST_CORRECTIONS && layout_issue_time(layout, grid, step) < time; k++)
        step++;
    for (int k = 0; k < MOST_CORRECTIONS && layout_issue_time(layout, grid, step - 1) >= time; k++)
        step--;
    return step;
}

size_t document_effects_reach(const DocumentEffects *effects)
{
    size_t end = DOCUMENT_LEADS, first = DOCUMENT_LEADS;
    for (size_t k = 0; k < effects->count; k++) {
        ResponseExtent extent = response_extent(&effects->terms[k].response);
        first = MIN(first, extent.first);
        end = MAX(end, extent.end);
    }
    return MAX(end - DOCUMENT_LEADS, DOCUMENT_LEADS - first);
}

static void score_by_terms(const void *context, const float *embedding, float *out)
{
    const DocumentEffects *effects = context;
    float inverse = embedding_inverse_length(embedding, effects->width);
    for (size_t k = 0; k < effects->count; k++)
        out[k] = document_score(effects->terms[k].type, effects->terms[k].direction, embedding, inverse,
                                effects->width);
}

/* Each member of a blend holds a copy of the same terms. */
static bool score_alike(const void *context, const void *other)
{
    const DocumentEffects *a = context, *b = other;
    bool alike = a->count == b->count && a->width == b->width;
    for (size_t k = 0; k < a->count && alike; k++)
        alike = a->terms[k].type == b->terms[k].type &&
                memcmp(a->terms[k].direction, b->terms[k].direction, (a->width + 1) * sizeof(float)) == 0;
    return alike;
}

bool document_scores_start(DocumentScores *scores, const DocumentEffects *effects, const Panel *panel,
                           const DocumentSpan *span, GError **error)
{
    *scores = (DocumentScores){.effects = effects, .panel = panel};
    if (effects->count == 0)
        return true;
    DocumentSpan wider = span ? *span : (DocumentSpan){0};
    wider.back += document_effects_reach(effects);
    wider.ahead += DOCUMENT_LEADS;
    DocumentReader reader = {effects->width, effects->count, score_by_terms, effects, score_alike};
    return document_steps_start(&scores->steps, &reader, panel, span ? &wider : NULL, error);
}

/* The steps whose documents can act on those that are asked for. */
typedef struct {
    const Origin *origin;
    int64_t first;
    size_t count;
    int64_t present; /* the step that the origin is issued at, which a late forecast puts after its own */
    float *rows;     /* [count][1 + terms] as document_steps_read gives them */
    float *pooled;   /* [count] */
} Stretch;

/* A forecast that is made late has seen more, but only as far as documents have kept coming. */
static int64_t present_step(const Panel *panel, const Origin *origin)
{
    const Grid *grid = &origin->track->grid;
    const Document *newest;
    if (panel->embedding_width == 0 ||
        origin->issued < layout_issue_time(panel->layout, grid, origin->index + 1) ||
        origin_documents(panel, origin, 1, 1, &newest) == 0)
        return origin->index;
    int64_t step = first_step_seeing(panel->layout, grid, newest->time);
    return MAX(origin->index, step - (layout_issue_time(panel->layout, grid, step) > origin->issued));
}

static size_t row_of(const DocumentEffects *effects, const Track *track)
{
    return MIN(track->id, effects->track_count);
}

static void pool_scores(const DocumentEffects *effects, size_t k, const Stretch *stretch)
{
    const DocumentTerm *term = &effects->terms[k];
    float usual = term->usual[row_of(effects, stretch->origin->track)];
    for (size_t t = 0; t < stretch->count; t++) {
        const float *row = stretch->rows + t * (1 + effects->count);
        int64_t step = stretch->first + (int64_t)t;
        float pending = *pending_at(effects, term->scope, step - stretch->present), score = row[1 + k];
        float expected = pending > 0 ? usual + term->profile[season_phase(step, effects->season)] : 0;
        if (row[0] > 0 && term->pooling != POOLED_BY_SUM)
            score = score * pooling_factor(term->pooling, row[0]) +
                    (term->pooling == POOLED_BY_ROOT ? (1 - sqrtf(1 - pending)) * expected : 0);
        else
            score += pending * expected;
        stretch->pooled[t] = score - (term->is_centred ? usual : 0);
    }
}

bool document_scores_add(const DocumentScores *scores, const Origin *origin, int64_t from, size_t count,
                         double sign, double *values, GError **error)
{
    const DocumentEffects *effects = scores->effects;
    if (effects->count == 0)
        return true;
    const Track *track = origin->track;
    size_t reach = document_effects_reach(effects), length = reach + count + DOCUMENT_LEADS;
    g_autofree float *room = TRY_NEW(float, (length * (3 + effects->count)), error);
    if (!room)
        return false;
    Stretch stretch = {
        origin,       from - (int64_t)reach, length, present_step(scores->panel, origin), room + 2 * length,
        room + length};
    for (size_t k = 0; k < effects->count; k++) {
        const DocumentTerm *term = &effects->terms[k];
        if (k == 0 || term->scope != effects->terms[k - 1].scope)
            document_steps_read(&scores->steps, origin, term->scope, stretch.first, length, stretch.rows);
        pool_scores(effects, k, &stretch);
        float gain = term->gains[row_of(effects, track)];
        ResponseExtent extent = response_extent(&term->response);
        for (size_t lag = extent.first; lag < extent.end; lag++)
            kernel_add_scaled(room, stretch.pooled + reach + DOCUMENT_LEADS - lag,
                              gain * term->response.at[lag], count);
    }
    for (size_t t = 0; t < count && effects->seasonal; t++)
        room[t] *= effects->seasonal[row_of(effects, track) * effects->season +
                                     season_phase(from + (int64_t)t, effects->season)];
    for (size_t t = 0; t < count; t++)
        values[t] += sign * track->scale * room[t];
    return true;
}

void document_scores_count(const DocumentScores *scores, const Origin *origin, size_t steps, double *counts)
{
    for (size_t t = 0; t < steps && scores->effects->count > 0; t++) {
        float row[1 + DOCUMENT_MOST_TERMS];
        document_steps_read(&scores->steps, origin, DOCUMENTS_ALL, origin->index + 1 + (int64_t)t, 1, row);
        counts[t] += row[0];
    }
}

void document_scores_clear(DocumentScores *scores)
{
    document_steps_clear(&scores->steps);
}

static float *copy_floats(const float *values, size_t count)
{
    return g_memdup2(values, count * sizeof *values);
}

void document_effects_copy(DocumentEffects *copy, const DocumentEffects *effects)
{
    *copy = *effects;
    copy->pending = copy_floats(effects->pending, 2 * pending_size(effects));
    copy->seasonal = copy_floats(effects->seasonal, (effects->track_count + 1) * effects->season);
    for (DocumentTerm *term = copy->terms; term < copy->terms + copy->count; term++) {
        term->direction = copy_floats(term->direction, effects->width + 1);
        term->gains = copy_floats(term->gains, effects->track_count + 1);
        term->usual = copy_floats(term->usual, effects->track_count + 1);
        term->profile = copy_floats(term->profile, effects->season);
    }
}

static void transfer_term(Archive *archive, const DocumentEffects *effects, DocumentTerm *term)
{
    ARCHIVE_ENUM(archive, term->scope, DOCUMENTS_SHARED);
    ARCHIVE_ENUM(archive, term->type, TERM_OF_TOPIC);
    ARCHIVE_ENUM(archive, term->pooling, POOLED_BY_MEAN);
    archive_bool(archive, &term->is_centred);
    ARCHIVE_VALUE(archive, term->response.at);
    ARCHIVE_ARRAY(archive, term->direction, effects->width + 1);
    ARCHIVE_ARRAY(archive, term->gains, effects->track_count + 1);
    ARCHIVE_ARRAY(archive, term->usual, effects->track_count + 1);
    ARCHIVE_ARRAY(archive, term->profile, effects->season);
}

void document_effects_transfer(Archive *archive, DocumentEffects *effects)
{
    archive_size(archive, &effects->count, DOCUMENT_MOST_TERMS);
    if (effects->count == 0)
        return;
    archive_count(archive, &effects->width);
    archive_horizon(archive, &effects->horizon, MODEL_MAX_HORIZON);
    archive_count(archive, &effects->season);
    archive_count(archive, &effects->track_count);
    archive_require(archive, effects->width > 0 && effects->season > 0);
    ARCHIVE_ARRAY(archive, effects->pending, 2 * pending_size(effects));
    for (size_t k = 0; k < effects->count; k++)
        transfer_term(archive, effects, &effects->terms[k]);
    bool is_seasonal = effects->seasonal != NULL;
    archive_bool(archive, &is_seasonal);
    if (is_seasonal)
        ARCHIVE_ARRAY(archive, effects->seasonal, (effects->track_count + 1) * effects->season);
}

static void document_term_clear(DocumentTerm *term)
{
    g_free(term->direction);
    g_free(term->gains);
    g_free(term->usual);
    g_free(term->profile);
    *term = (DocumentTerm){0};
}

void document_effects_clear(DocumentEffects *effects)
{
    for (size_t k = 0; k < effects->count; k++)
        document_term_clear(&effects->terms[k]);
    g_free(effects->pending);
    g_free(effects->seasonal);
    *effects = (DocumentEffects){0};
}
