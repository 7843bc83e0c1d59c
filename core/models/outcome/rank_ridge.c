#include "core/models/outcome/rank_ridge.h"

#include <cblas.h>

#include "core/models/outcome/rank_ridge_parts.h"

#define BEND_SCALE 2.0F
#define MISSING_SCALE 0.5F
/* In spans of the inner knots, which for a normal column are three deviations. */
#define FURTHEST_VALUE 2
#define BLOCK_ROWS 64

static float scaled_value(const float *knots, float value)
{
    float span = knots[RANK_KNOTS - 2] - knots[1],
          scaled = span > 0 ? (value - knots[RANK_KNOTS / 2]) / span : 0;
    return CLAMP(scaled, -FURTHEST_VALUE, FURTHEST_VALUE);
}

void rank_ridge_expand(const RankRidge *ridge, const float *row, float *terms)
{
    terms[rank_terms(ridge) - 1] = 1;
    for (size_t c = 0; c < ridge->width; c++, terms += ridge->each) {
        const float *knots = ridge->knots + c * RANK_KNOTS;
        float own[TERM_KINDS] = {[TERM_MISSING] = MISSING_SCALE};
        if (!isnan(row[c])) {
            own[TERM_RANK] = rank_among(knots, row[c]);
            own[TERM_BEND] = BEND_SCALE * (own[TERM_RANK] * own[TERM_RANK] - 1.0F / 12);
            own[TERM_MISSING] = 0;
            own[TERM_VALUE] = scaled_value(knots, row[c]);
        }
        for (size_t t = 0; t < MIN(ridge->each, TERM_KINDS); t++)
            terms[t] = own[t] - ridge->centres[c * ridge->each + t];
    }
}

void rank_ridge_multiply(const RankRidge *ridge, const float *terms, size_t count, const float *weights,
                         float *out)
{
    int size = (int)rank_terms(ridge);
    for (size_t o = 0; o < ridge->outputs; o++)
        cblas_sgemv(CblasRowMajor, CblasNoTrans, (int)count, size, 1, terms, size,
                    weights + o * rank_terms(ridge), 1, 0, out + o, (int)ridge->outputs);
}

static void predict(const void *member, const float *rows, size_t count, size_t width, float *out)
{
    const RankRidge *ridge = member;
    size_t size = rank_terms(ridge);
    g_autofree float *terms = g_new(float, MIN(count, BLOCK_ROWS) * size);
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        size_t block = MIN(BLOCK_ROWS, count - first);
        for (size_t r = 0; r < block; r++)
            rank_ridge_expand(ridge, rows + (first + r) * width, terms + r * size);
        landmarks_fill(&ridge->landmarks, terms, block, size);
        rank_ridge_multiply(ridge, terms, block, ridge->weights, out + first * ridge->outputs);
    }
}

static double contribute(const void *member, const float *row, size_t output, double *parts)
{
    const RankRidge *ridge = member;
    size_t size = rank_terms(ridge), inputs = ridge->landmarks.inputs;
    const float *weights = ridge->weights + output * size;
    g_autofree float *terms = g_new(float, size);
    g_autofree double *shared = g_new0(double, size);
    rank_ridge_expand(ridge, row, terms);
    double rest = landmarks_contribute(&ridge->landmarks, terms, weights + inputs, shared);
    for (size_t t = 0; t < inputs; t++)
        parts[t / ridge->each] += weights[t] * terms[t] + shared[t];
    return weights[size - 1] + rest;
}

static void report(const void *member, json_t *object)
{
    json_object_set_new(object, "penalty", json_real(((const RankRidge *)member)->penalty));
}

static void transfer(Archive *archive, void *member, size_t width, size_t outputs)
{
    RankRidge *ridge = member;
    archive_size(archive, &ridge->each, TERM_KINDS);
    archive_size(archive, &ridge->landmarks.count, width ? LANDMARKS_MOST : 0);
    archive_require(archive, ridge->each >= TERM_VALUE);
    if (archive->loading)
        *ridge = rank_ridge_sized(width, outputs, ridge->each, ridge->landmarks.count);
    landmarks_transfer(archive, &ridge->landmarks);
    ARCHIVE_ARRAY(archive, ridge->knots, width * RANK_KNOTS);
    ARCHIVE_ARRAY(archive, ridge->centres, width * ridge->each);
    ARCHIVE_ARRAY(archive, ridge->weights, rank_terms(ridge) * outputs);
    ARCHIVE_VALUE(archive, ridge->penalty);
}

static void clear(void *member)
{
    RankRidge *ridge = member;
    landmarks_clear(&ridge->landmarks);
    g_free(ridge->knots);
    g_free(ridge->centres);
    g_free(ridge->weights);
}

const TableMethod rank_ridge_method = {.member_size = sizeof(RankRidge),
                                       .alike = 0.95,
                                       .cell_bytes = (TERM_KINDS + 1) * sizeof(float),
                                       .cell_seconds = 5e-7,
                                       .most_effort = 1,
                                       .fit = rank_ridge_fit,
                                       .predict = predict,
                                       .contribute = contribute,
                                       .report = report,
                                       .transfer = transfer,
                                       .clear = clear};
