#include "core/models/effects/documents/trial.h"

#include <string.h>

#include "core/base/integers.h"

/* Errors of one step go together, since series may share their shocks. */
enum { CLUSTERS = 4096 };
/* Gains are taken to differ by at least this share of their mean. */
#define LEAST_SPREAD 0.2

TermTrial term_trial_new(const DocumentSource *source, DocumentTermType type, DocumentPooling pooling)
{
    size_t readers = source->readership->count;
    TermTrial trial = {source,
                       type,
                       pooling,
                       .directions = g_new0(float, (DOCUMENT_FITS * (source->width + 1))),
                       .gains = g_new(float, readers),
                       .noise = 1};
    for (size_t r = 0; r < readers; r++)
        trial.gains[r] = 1;
    return trial;
}

TermTrial term_trial_copy(const TermTrial *trial)
{
    TermTrial copy = *trial;
    copy.directions =
        g_memdup2(trial->directions, DOCUMENT_FITS * (trial->source->width + 1) * sizeof(float));
    copy.gains = g_memdup2(trial->gains, trial->source->readership->count * sizeof(float));
    return copy;
}

void term_trial_clear(TermTrial *trial)
{
    g_free(trial->directions);
    g_free(trial->gains);
    *trial = (TermTrial){0};
}

static void score_by_fits(const void *context, const float *embedding, float *out)
{
    const TermTrial *trial = context;
    size_t width = trial->source->width;
    float inverse = trial->type == TERM_OF_VOLUME ? 0 : embedding_inverse_length(embedding, width);
    for (size_t fit = 0; fit < DOCUMENT_FITS; fit++)
        out[fit] =
            document_score(trial->type, trial->directions + fit * (width + 1), embedding, inverse, width);
}

bool term_trial_score(const TermTrial *trial, bool filters, GError **error)
{
    const Readership *readership = trial->source->readership;
    g_auto(DocumentSteps) steps = {0};
    g_autofree Origin *origins = g_new(Origin, readership->count);
    for (size_t r = 0; r < readership->count; r++)
        origins[r] = readership->readers[r].last;
    DocumentReader scorer = {trial->source->width, DOCUMENT_FITS, score_by_fits, .context = trial};
    DocumentSpan span = {origins, readership->count, readership->longest, 0};
    if (!document_steps_start(&steps, &scorer, readership->panel, &span, error))
        return false;
    g_autofree float *rows = g_new(float, (readership->longest * (1 + DOCUMENT_FITS)));
    for (const Reader *reader = readership->readers; reader < readership->readers + readership->count;
         reader++) {
        document_steps_read(&steps, &reader->last, trial->source->scope, reader->first, reader->count, rows);
        for (size_t t = 0; t < reader->count; t++) {
            const float *row = rows + t * (1 + DOCUMENT_FITS);
            float factor = pooling_factor(trial->pooling, row[0]);
            for (size_t fit = 0; fit < DOCUMENT_FITS; fit++)
                reader->scores[t * DOCUMENT_FITS + fit] = factor * row[1 + fit];
        }
        if (filters)
            reader_filter(reader, reader->scores, DOCUMENT_FITS);
    }
    return true;
}

/* Fills the first `count` of room[count * DOCUMENT_FITS], each step from the fit that has not seen it. */
static void foretell(const TermTrial *trial, const Reader *reader, float factor, float *room)
{
    response_spread(&trial->response, factor, matrix_of(reader->scores, reader->count, DOCUMENT_FITS), room);
    for (size_t t = 0; t < reader->count; t++)
        room[t] = reader->used[t] * room[t * DOCUMENT_FITS + reader->folds[t]];
}

void term_trial_judge(TermTrial *trial)
{
    const Readership *readership = trial->source->readership;
    g_autofree float *foretold = g_new(float, (readership->longest * DOCUMENT_FITS));
    g_autofree double *crosses = g_new0(double, (size_t)2 * CLUSTERS);
    double *squares = crosses + CLUSTERS, cross = 0, square = 0, scatter = 0;
    for (const Reader *reader = readership->readers; reader < readership->readers + readership->count;
         reader++) {
        foretell(trial, reader, term_trial_factor(trial, reader), foretold);
        for (size_t t = 0; t < reader->count; t++) {
            int64_t cluster = floor_modulo(reader->first + (int64_t)t, CLUSTERS);
            crosses[cluster] += (double)foretold[t] * reader->errors[t];
            squares[cluster] += (double)foretold[t] * foretold[t];
        }
    }
    for (size_t c = 0; c < CLUSTERS; c++) {
        cross += crosses[c];
        square += squares[c];
    }
    trial->merit = trial->evidence = 0;
    if (!(cross > 0 && square > 0))
        return;
    for (size_t c = 0; c < CLUSTERS; c++)
        scatter += pow(crosses[c] - cross / square * squares[c], 2);
    trial->noise = fmax(scatter / square, 1);
    trial->merit = cross * cross / square;
    trial->evidence = sqrt(trial->merit / trial->noise);
}

void term_trial_fit_response(TermTrial *trial)
{
    const DocumentSource *source = trial->source;
    double cross[DOCUMENT_LAGS] = {0};
    SelfProducts products = {0};
    g_autofree float *column = g_new(float, 2 * source->readership->longest + DOCUMENT_LAGS);
    for (size_t h = 0; h < source->heard_count; h++) {
        const Reader *reader = source_reader(source, h);
        size_t count = reader->count;
        double factor = term_trial_factor(trial, reader),
               share = kernel_sum(reader->used, count) / (double)count;
        float *unseen = column + count;
        for (size_t fold = 0; fold < DOCUMENT_FOLDS && factor != 0; fold++) {
            memset(unseen, 0, (count + DOCUMENT_LAGS) * sizeof *unseen);
            for (size_t t = 0; t < count; t++) {
                column[t] = reader->scores[t * DOCUMENT_FITS + fold];
                unseen[DOCUMENT_LEADS + t] = reader->folds[t] == fold ? reader->errors[t] : 0;
            }
            for (size_t lag = 0; lag < DOCUMENT_LAGS; lag++)
                cross[lag] += factor * kernel_dot(column, unseen + lag, count);
            self_products_add(&products, column, count, factor * factor * share / DOCUMENT_FOLDS);
        }
    }
    response_fit(&trial->response, &source->menu, cross, &products, trial->noise);
}

float term_trial_fit_gains(TermTrial *trial)
{
    const Readership *readership = trial->source->readership;
    size_t count = readership->count;
    g_autofree float *foretold = g_new(float, (readership->longest * DOCUMENT_FITS));
    g_autofree double *crosses = g_new(double, 2 * count);
    double *squares = crosses + count, cross = 0, square = 1e-30, scatter = 0, squared_squares = 0, told = 0;
    for (size_t r = 0; r < count; r++) {
        const Reader *reader = &readership->readers[r];
        foretell(trial, reader, reader->size / reader->unit, foretold);
        cross += crosses[r] = kernel_dot(foretold, reader->errors, reader->count);
        square += squares[r] = kernel_dot(foretold, foretold, reader->count);
    }
    /* DerSimonian and Laird's estimate of how far the true gains lie apart. */
    double mean = cross / square;
    for (size_t r = 0; r < count; r++) {
        scatter += squares[r] > 0 ? pow(crosses[r] - mean * squares[r], 2) / squares[r] : 0;
        squared_squares += squares[r] * squares[r];
        told += squares[r] > 0;
    }
    double variance = told > 1 ? (scatter - (told - 1)) / (square - squared_squares / square + 1e-30) : 0;
    double stiffness = 1 / fmax(variance, pow(LEAST_SPREAD * mean, 2) + 1e-30);
    for (size_t r = 0; r < count; r++)
        trial->gains[r] = (float)((crosses[r] + stiffness * mean) / (squares[r] + stiffness));
    return (float)mean;
}
