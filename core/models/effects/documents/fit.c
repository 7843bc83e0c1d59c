/* Adds terms one at a time, and fits each again to what the others leave. */
#include <string.h>

#include "core/base/integers.h"
#include "core/base/memory.h"
#include "core/models/effects/documents/search.h"
#include "core/models/effects/documents/seasonal.h"
#include "core/models/effects/documents/source.h"

enum { SCOPES = 2, LEAST_DOCUMENTS = 5 };
#define SECONDS_PER_FLOAT 1e-7
#define SECONDS_PER_DOCUMENT_FLOAT 7e-8
#define SECONDS_PER_STEP 2e-6

typedef struct {
    DocumentEffects *effects;
    const FitTask *task;
    Readership readership;
    DocumentSource sources[SCOPES];
    size_t count;
    TermTrial terms[DOCUMENT_MOST_TERMS];
    float pooled[DOCUMENT_MOST_TERMS]; /* the gain of each for a series without one */
} DocumentFit;

static void document_fit_clear(DocumentFit *fit)
{
    for (size_t k = 0; k < DOCUMENT_MOST_TERMS; k++)
        term_trial_clear(&fit->terms[k]);
    for (size_t s = 0; s < SCOPES; s++)
        document_source_clear(&fit->sources[s]);
    readership_clear(&fit->readership);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DocumentFit, document_fit_clear)

FitCost document_effects_cost(const FitShape *shape)
{
    if (shape->documents < LEAST_DOCUMENTS)
        return (FitCost){0};
    double steps = (double)readership_steps(shape), width = (double)shape->embedding_width;
    double floats = fmin(steps * width, SOURCE_MOST_FLOATS + steps / (double)MAX(shape->series, 1) * width);
    return (FitCost){.bytes = 8 * floats + 40 * steps + 8 * (double)shape->steps +
                              80 * (double)shape->documents + 1e7,
                     .seconds = SECONDS_PER_FLOAT * floats + SECONDS_PER_STEP * steps +
                                SECONDS_PER_DOCUMENT_FLOAT * (double)shape->documents * width};
}

/* Takes a term's effect out of the readers, or puts it back. Their filters follow what all terms leave. */
static bool move_effect(DocumentFit *fit, const TermTrial *term, bool removes, GError **error)
{
    const Readership *readership = &fit->readership;
    g_autofree float *effect = g_new(float, (readership->longest * DOCUMENT_FITS));
    if (!term_trial_score(term, false, error))
        return false;
    for (size_t r = 0; r < readership->count; r++) {
        Reader *reader = &readership->readers[r];
        /* The steps before the first are taken to have had the usual documents. */
        float usual = 0;
        for (size_t t = 0; t < reader->count; t++)
            usual += reader->scores[t] = reader->scores[t * DOCUMENT_FITS + DOCUMENT_FOLDS];
        for (size_t t = 0; t < reader->count; t++)
            reader->scores[t] -= usual / (float)reader->count;
        response_spread(&term->response, term->gains[r] * reader->size,
                        matrix_of(reader->scores, reader->count, 1), effect);
        kernel_add_scaled(reader->rest, effect, removes ? -1 : 1, reader->count);
        reader_update(reader, removes);
    }
    return true;
}

static bool settle_term(DocumentFit *fit, size_t k, GError **error)
{
    return term_refine(&fit->terms[k], &fit->pooled[k], error) &&
           move_effect(fit, &fit->terms[k], true, error);
}

static bool settle_again(DocumentFit *fit, size_t k, GError **error)
{
    return move_effect(fit, &fit->terms[k], false, error) && settle_term(fit, k, error);
}

static bool may_go_on(const DocumentFit *fit)
{
    return fit->count < DOCUMENT_MOST_TERMS && work_signal(&fit->task->work) == WORK_GO_ON;
}

/* Sets `added`. */
static bool add_term(DocumentFit *fit, const DocumentSource *source, DocumentTermType type, bool *added,
                     GError **error)
{
    size_t k = fit->count;
    if (!term_search(&fit->terms[k], source, type, fit->terms, k, error))
        return false;
    *added = fit->terms[k].source != NULL;
    fit->count += *added;
    return !*added || (settle_term(fit, k, error) && settle_again(fit, k, error));
}

/* Volume and content of each scope take turns, until none finds anything in what the terms so far leave. */
static bool choose_terms(DocumentFit *fit, GError **error)
{
    enum { TURNS = 2 * SCOPES };
    for (size_t turn = 0, idle = 0; idle < TURNS && may_go_on(fit); turn = (turn + 1) % TURNS) {
        const DocumentSource *source = &fit->sources[turn % SCOPES];
        DocumentTermType type = turn < SCOPES ? TERM_OF_VOLUME : TERM_OF_CONTENT;
        bool added = false;
        if (source->heard_count > 0 && !add_term(fit, source, type, &added, error))
            return false;
        idle = added ? 0 : idle + 1;
    }
    return true;
}

static bool resume_terms(DocumentFit *fit, const DocumentEffects *previous, GError **error)
{
    size_t size = previous->width + 1;
    for (const DocumentTerm *term = previous->terms; term < previous->terms + previous->count; term++) {
        const DocumentSource *source = &fit->sources[term->scope == DOCUMENTS_SHARED];
        if (source->heard_count == 0)
            continue;
        TermTrial *trial = &fit->terms[fit->count++];
        *trial = term_trial_new(source, term->type, term->pooling);
        trial->response = term->response;
        for (size_t f = 0; f < DOCUMENT_FITS; f++)
            memcpy(trial->directions + f * size, term->direction, size * sizeof(float));
        for (size_t r = 0; r < fit->readership.count; r++) {
            const Reader *reader = &fit->readership.readers[r];
            trial->gains[r] = term->gains[MIN(reader->last.track->id, previous->track_count)] / reader->size;
        }
        if (!move_effect(fit, trial, true, error))
            return false;
    }
    return true;
}

/* From the readers' unfiltered scores. */
static void learn_usual(const DocumentFit *fit, DocumentTerm *term)
{
    const Readership *readership = &fit->readership;
    size_t season = readership->season, occupied = 0, tracks = fit->effects->track_count;
    g_autofree float *seen = g_new0(float, season), *means = g_new0(float, readership->count);
    for (size_t r = 0; r < readership->count; r++) {
        const Reader *reader = &readership->readers[r];
        const float *scores = reader->scores + DOCUMENT_FOLDS;
        for (size_t t = 0; t < reader->count; t++)
            means[r] += scores[t * DOCUMENT_FITS] / (float)reader->count;
        for (size_t t = 0; t < reader->count; t++) {
            int64_t place = floor_modulo(reader->first + (int64_t)t, (int64_t)season);
            term->profile[place] += scores[t * DOCUMENT_FITS] - means[r];
            seen[place]++;
            occupied += scores[t * DOCUMENT_FITS] != 0;
        }
        term->usual[tracks] += means[r] / (float)readership->count;
    }
    for (size_t place = 0; place < season; place++)
        term->profile[place] /= seen[place] + 1;
    for (size_t t = 0; t < tracks; t++)
        term->usual[t] = term->usual[tracks];
    for (size_t r = 0; r < readership->count; r++)
        term->usual[MIN(readership->readers[r].last.track->id, tracks)] = means[r];
    term->is_centred = 2 * occupied > readership->steps;
}

static bool keep_term(const DocumentFit *fit, size_t k, GError **error)
{
    DocumentEffects *effects = fit->effects;
    const Readership *readership = &fit->readership;
    const TermTrial *trial = &fit->terms[k];
    size_t size = effects->width + 1, tracks = effects->track_count;
    DocumentTerm *term = &effects->terms[effects->count++];
    *term = (DocumentTerm){trial->source->scope,
                           trial->type,
                           trial->pooling,
                           .response = trial->response,
                           .direction =
                               g_memdup2(trial->directions + DOCUMENT_FOLDS * size, size * sizeof(float)),
                           .gains = TRY_NEW(float, tracks + 1, error),
                           .usual = TRY_NEW(float, tracks + 1, error),
                           .profile = g_new0(float, effects->season)};
    if (!term->gains || !term->usual || !term_trial_score(trial, false, error))
        return false;
    learn_usual(fit, term);
    /* A series that was too short to be read takes the pooled gain. */
    float pooled = 0;
    for (size_t r = 0; r < readership->count; r++)
        pooled += fit->pooled[k] * readership->readers[r].size / (float)readership->count;
    for (size_t t = 0; t <= tracks; t++)
        term->gains[t] = pooled;
    for (size_t r = 0; r < readership->count; r++)
        term->gains[MIN(readership->readers[r].last.track->id, tracks)] =
            trial->gains[r] * readership->readers[r].size;
    return true;
}

static bool run(DocumentFit *fit, const DocumentEffects *previous, GError **error)
{
    const FitTask *task = fit->task;
    DocumentEffects *effects = fit->effects;
    if (!readership_start(&fit->readership, task, error))
        return false;
    *effects = (DocumentEffects){.width = task->panel->embedding_width,
                                 .horizon = task->shape.horizon,
                                 .season = fit->readership.season,
                                 .track_count = task->panel->track_count};
    effects->pending = g_new0(float, (SCOPES * pending_size(effects)));
    document_source_start(&fit->sources[0], &fit->readership, DOCUMENTS_OWN, effects);
    document_source_start(&fit->sources[1], &fit->readership, DOCUMENTS_SHARED, effects);
    if (previous ? !resume_terms(fit, previous, error) : !choose_terms(fit, error))
        return false;
    for (size_t k = 0; k < fit->count && (previous || fit->count > 1); k++)
        if (!settle_again(fit, k, error))
            return false;
    for (size_t k = 0; k < fit->count; k++)
        if (!keep_term(fit, k, error))
            return false;
    return document_effects_fit_seasonal(effects, &fit->readership, error);
}

bool document_effects_fit(DocumentEffects *effects, const DocumentEffects *previous, const FitTask *task,
                          GError **error)
{
    if (task->panel->embedding_width == 0 || task->shape.documents < LEAST_DOCUMENTS ||
        (previous && (previous->count == 0 || previous->width != task->panel->embedding_width)))
        return true;
    g_auto(DocumentFit) fit = {.effects = effects, .task = task};
    return run(&fit, previous, error);
}
