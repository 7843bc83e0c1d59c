#include "core/models/effects/documents/direction.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/base/random.h"

enum { MOST_ROUNDS = 60, PATIENCE = 3, PROBES = 4, MOST_ALONE = 16 };
/* A round must take away this share of the errors that are left. */
#define LEAST_PROGRESS 1e-3

/* Fills rows[reader->count][width], which are zeroed. */
static void pool_documents(const TermTrial *trial, const Reader *reader, float *rows, size_t width)
{
    const DocumentSource *source = trial->source;
    for (DocumentShelf left = reader_shelf(source->readership->panel, reader, source->scope);
         left.count > 0;) {
        DocumentShelf seen = origin_take_step(&reader->last, &left);
        float *row = rows + (size_t)(seen.entries->step - reader->first) * width;
        float factor = pooling_factor(trial->pooling, (float)seen.count);
        if (trial->type == TERM_OF_VOLUME) {
            row[0] = factor * (float)seen.count;
            continue;
        }
        for (size_t d = 0; d < seen.count; d++) {
            const float *embedding = seen.entries[d].document->embedding;
            float inverse = embedding_inverse_length(embedding, width);
            if (inverse > 0)
                kernel_add_scaled(row, embedding, factor * inverse, width);
        }
        kernel_add_scaled(row, source->mean, -factor * (float)seen.count, width);
    }
}

bool pooled_columns_start(PooledColumns *columns, const TermTrial *trial, GError **error)
{
    const DocumentSource *source = trial->source;
    size_t width = trial->type == TERM_OF_VOLUME ? 1 : source->width;
    float *rows = TRY_NEW(float, (source->heard_steps * width), error);
    *columns = (PooledColumns){source, matrix_of(rows, source->heard_steps, width)};
    if (!rows)
        return false;
    for (size_t h = 0; h < source->heard_count; rows += source_reader(source, h++)->count * width) {
        const Reader *reader = source_reader(source, h), *before = source_reader(source, h ? h - 1 : 0);
        size_t size = reader->count * width;
        if (h > 0 && source->scope == DOCUMENTS_SHARED && reader->first == before->first &&
            reader->count == before->count)
            memcpy(rows, rows - size, size * sizeof *rows);
        else
            pool_documents(trial, reader, rows, width);
    }
    rows = columns->rows.data;
    for (size_t h = 0; h < source->heard_count; rows += source_reader(source, h++)->count * width)
        reader_filter(source_reader(source, h), rows, width);
    return true;
}

void pooled_columns_clear(PooledColumns *columns)
{
    g_clear_pointer(&columns->rows.data, g_free);
}

/* What the columns have in common with the errors at each lag, and with themselves. */
typedef struct {
    Matrix cross; /* [DOCUMENT_LAGS][width] */
    SelfProducts products;
} Lagged;

static void measure_lags(const Reader *reader, Matrix rows, Lagged *lagged)
{
    size_t count = reader->count;
    g_autofree float *shifted = g_new0(float, (DOCUMENT_LAGS * count)), *probe = g_new(float, rows.columns);
    for (size_t lag = 0; lag < DOCUMENT_LAGS; lag++)
        for (size_t t = lag < DOCUMENT_LEADS ? DOCUMENT_LEADS - lag : 0;
             t < count && t + lag - DOCUMENT_LEADS < count; t++)
            shifted[lag * count + t] = reader->errors[t + lag - DOCUMENT_LEADS];
    gemm(lagged->cross, matrix_of(shifted, DOCUMENT_LAGS, count), rows, false);
    /* A few random mixtures of the columns tell how they follow themselves. */
    Random random = {0};
    SelfProducts mixed = {0};
    for (size_t p = 0; p < PROBES; p++) {
        for (size_t k = 0; k < rows.columns; k++)
            probe[k] = (float)random_normal(&random);
        for (size_t t = 0; t < count; t++)
            shifted[t] = kernel_dot(rows.data + t * rows.columns, probe, rows.columns);
        self_products_add(&mixed, shifted, count, 1);
    }
    double total = kernel_dot(rows.data, rows.data, count * rows.columns);
    for (size_t lag = 0; lag < DOCUMENT_LAGS; lag++)
        lagged->products.apart[lag] = total * mixed.apart[lag] / (mixed.apart[0] + 1e-30);
}

/* Returns by how much the best shape beats chance, which gives 1 for each. */
static double best_shape(const ResponseMenu *menu, const Lagged *lagged, size_t *best)
{
    size_t width = lagged->cross.columns;
    g_autofree float *sum = g_new(float, width);
    double most = -INFINITY;
    for (size_t s = 0; s < menu->count; s++) {
        const DocumentResponse *shape = &menu->shapes[s];
        ResponseExtent extent = response_extent(shape);
        memset(sum, 0, width * sizeof *sum);
        for (size_t lag = extent.first; lag < extent.end; lag++)
            kernel_add_scaled(sum, lagged->cross.data + lag * width, shape->at[lag], width);
        double excess = kernel_dot(sum, sum, width) / response_energy(shape, &lagged->products) - 1;
        *best = excess * menu->odds[s] > most ? s : *best;
        most = fmax(most, excess * menu->odds[s]);
    }
    return most;
}

void pooled_columns_scan(const PooledColumns *columns, TermLead leads[TERM_LEADS])
{
    const DocumentSource *source = columns->source;
    size_t width = columns->rows.columns, size = DOCUMENT_LAGS * width;
    g_autofree float *room = g_new0(float, 2 * size);
    Lagged all = {.cross = matrix_of(room, DOCUMENT_LAGS, width)};
    Lagged own = {.cross = matrix_of(room + size, DOCUMENT_LAGS, width)};
    for (size_t k = 0; k < TERM_LEADS; k++)
        leads[k] = (TermLead){0, SIZE_MAX};
    leads[LEAD_NOW].shape = source->menu.prompt[0];
    leads[LEAD_NEXT].shape = source->menu.prompt[1];
    double most = -INFINITY;
    for (size_t h = 0, row = 0; h < source->heard_count; row += source_reader(source, h++)->count) {
        const Reader *reader = source_reader(source, h);
        measure_lags(reader, matrix_rows(columns->rows, row, reader->count), &own);
        kernel_add_scaled(all.cross.data, own.cross.data, 1, size);
        for (size_t lag = 0; lag < DOCUMENT_LAGS; lag++)
            all.products.apart[lag] += own.products.apart[lag];
        TermLead alone = {0, source->heard[h]};
        double excess =
            source->heard_count > 1 && h < MOST_ALONE ? best_shape(&source->menu, &own, &alone.shape) : NAN;
        leads[LEAD_ALONE] = excess > most ? alone : leads[LEAD_ALONE];
        most = fmax(most, excess);
    }
    best_shape(&source->menu, &all, &leads[LEAD_ANY].shape);
    if (leads[LEAD_ALONE].reader == SIZE_MAX)
        leads[LEAD_ALONE] = leads[LEAD_ANY];
}

/* Conjugate gradients on the least squares of all fits side by side. Stopping early is what shrinks them. */
typedef struct {
    Matrix rows;                      /* [steps][width] */
    float *errors;                    /* [steps] */
    uint8_t *folds;                   /* [steps] */
    Matrix left, moved, foretold;     /* [fits][steps]; `left` is 0 at a fit's own fold */
    Matrix weights, slopes, headings; /* [fits][width] */
    double steepness[DOCUMENT_FITS];
} Descent;

static void descend(Descent *descent)
{
    size_t steps = descent->rows.rows, width = descent->rows.columns;
    gemm(descent->slopes, descent->left, descent->rows, false);
    for (size_t fit = 0; fit < DOCUMENT_FITS; fit++) {
        float *slope = descent->slopes.data + fit * width, *heading = descent->headings.data + fit * width;
        double steepness = kernel_dot(slope, slope, width), before = descent->steepness[fit];
        for (size_t k = 0; k < width; k++)
            heading[k] = slope[k] + (before > 0 ? (float)(steepness / before) * heading[k] : 0);
        descent->steepness[fit] = steepness;
    }
    gemm(descent->moved, descent->headings, matrix_transpose(descent->rows), false);
    for (size_t fit = 0; fit < DOCUMENT_FITS; fit++) {
        float *moved = descent->moved.data + fit * steps, *left = descent->left.data + fit * steps;
        double curvature = 0;
        for (size_t t = 0; t < steps; t++)
            curvature += descent->folds[t] == fit ? 0 : (double)moved[t] * moved[t];
        /* Columns that only rounding keeps from being constant tell nothing. */
        float stride = descent->steepness[fit] > 1e-6 && curvature > 0
                           ? (float)(descent->steepness[fit] / curvature)
                           : 0;
        kernel_add_scaled(descent->weights.data + fit * width, descent->headings.data + fit * width, stride,
                          width);
        kernel_add_scaled(descent->foretold.data + fit * steps, moved, stride, steps);
        for (size_t t = 0; t < steps; t++)
            left[t] -= descent->folds[t] == fit ? 0 : stride * moved[t];
    }
}

/* The squared errors that the fits leave at their own folds, at the best scale. */
static double unseen_loss(const Descent *descent)
{
    size_t steps = descent->rows.rows;
    double cross = 0, square = 1e-30, total = 0;
    for (size_t t = 0; t < steps; t++) {
        double foretold = descent->foretold.data[descent->folds[t] * steps + t];
        cross += foretold * descent->errors[t];
        square += foretold * foretold;
        total += (double)descent->errors[t] * descent->errors[t];
    }
    return total - (cross > 0 ? cross * cross / square : 0);
}

/* Readers without a gain are left out. */
static void lay_rows(Descent *descent, const TermTrial *trial, const PooledColumns *columns)
{
    const DocumentSource *source = trial->source;
    size_t width = columns->rows.columns, steps = 0;
    for (size_t h = 0, row = 0; h < source->heard_count; row += source_reader(source, h++)->count) {
        const Reader *reader = source_reader(source, h);
        float factor = term_trial_factor(trial, reader), *rows = descent->rows.data + steps * width;
        if (factor == 0)
            continue;
        response_spread(&trial->response, factor, matrix_rows(columns->rows, row, reader->count), rows);
        for (size_t t = 0; t < reader->count; t++)
            if (reader->used[t] == 0)
                memset(rows + t * width, 0, width * sizeof *rows);
        memcpy(descent->errors + steps, reader->errors, reader->count * sizeof(float));
        memcpy(descent->folds + steps, reader->folds, reader->count);
        steps += reader->count;
    }
    descent->rows.rows = steps;
}

static void keep_directions(TermTrial *trial, Matrix weights)
{
    size_t width = trial->source->width;
    for (size_t fit = 0; fit < DOCUMENT_FITS; fit++) {
        float *direction = trial->directions + fit * (width + 1);
        if (trial->type == TERM_OF_VOLUME) {
            direction[width] = weights.data[fit];
            continue;
        }
        memcpy(direction, weights.data + fit * width, width * sizeof *direction);
        direction[width] = -kernel_dot(direction, trial->source->mean, width);
    }
}

bool term_trial_fit_direction(TermTrial *trial, const PooledColumns *columns, GError **error)
{
    size_t most = columns->rows.rows, width = columns->rows.columns;
    g_autofree float *rows = TRY_NEW(float, (most * width), error);
    g_autofree float *room = TRY_NEW(float, (most + (most + width) * 3 * DOCUMENT_FITS), error);
    g_autofree uint8_t *folds = TRY_NEW(uint8_t, most, error);
    if (!rows || !room || !folds)
        return false;
    Descent descent = {.rows = matrix_of(rows, most, width), .errors = room, .folds = folds};
    lay_rows(&descent, trial, columns);
    size_t steps = descent.rows.rows;
    Matrix *matrices[] = {&descent.left,    &descent.moved,  &descent.foretold,
                          &descent.weights, &descent.slopes, &descent.headings};
    float *next = room + most;
    for (size_t m = 0; m < G_N_ELEMENTS(matrices); next += DOCUMENT_FITS * matrices[m++]->columns)
        *matrices[m] = matrix_of(next, DOCUMENT_FITS, m < 3 ? steps : width);
    for (size_t fit = 0; fit < DOCUMENT_FITS; fit++)
        for (size_t t = 0; t < steps; t++)
            descent.left.data[fit * steps + t] = folds[t] == fit ? 0 : descent.errors[t];
    double least = INFINITY;
    for (size_t round = 0, best = 0; steps > 0 && round < MIN(MOST_ROUNDS, width) && round <= best + PATIENCE;
         round++) {
        descend(&descent);
        double loss = unseen_loss(&descent);
        if (!(loss < (1 - LEAST_PROGRESS) * least))
            continue;
        least = loss;
        best = round;
        keep_directions(trial, descent.weights);
    }
    return true;
}
