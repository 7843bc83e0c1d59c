#include "core/models/outcome/rank_ridge.h"

#include <cblas.h>

#include "core/models/outcome/rank_ridge_parts.h"

#define BEND_SCALE 2.0F
#define MISSING_SCALE 0.5F

void rank_ridge_expand(const RankRidge *ridge, const float *row, float *terms)
{
    for (size_t c = 0; c < ridge->width; c++, terms += RANK_TERMS) {
        bool missing = isnan(row[c]);
        float rank = missing ? 0 : rank_among(ridge->knots + c * RANK_KNOTS, row[c]);
        const float own[RANK_TERMS] = {rank, missing ? 0 : BEND_SCALE * (rank * rank - 1.0F / 12),
                                       missing ? MISSING_SCALE : 0};
        for (size_t t = 0; t < RANK_TERMS; t++)
            terms[t] = own[t] - ridge->centres[c * RANK_TERMS + t];
    }
    *terms = 1;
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
    g_autofree float *terms = g_new(float, rank_terms(ridge));
    for (size_t r = 0; r < count; r++) {
        rank_ridge_expand(ridge, rows + r * width, terms);
        rank_ridge_multiply(ridge, terms, 1, ridge->weights, out + r * ridge->outputs);
    }
}

static double contribute(const void *member, const float *row, size_t output, double *parts)
{
    const RankRidge *ridge = member;
    size_t size = rank_terms(ridge);
    const float *weights = ridge->weights + output * size;
    g_autofree float *terms = g_new(float, size);
    rank_ridge_expand(ridge, row, terms);
    for (size_t t = 0; t + 1 < size; t++)
        parts[t / RANK_TERMS] += weights[t] * terms[t];
    return weights[size - 1];
}

static void report(const void *member, json_t *object)
{
    json_object_set_new(object, "penalty", json_real(((const RankRidge *)member)->penalty));
}

static void transfer(Archive *archive, void *member, size_t width, size_t outputs)
{
    RankRidge *ridge = member;
    if (archive->loading)
        *ridge = (RankRidge){width, .outputs = outputs};
    ARCHIVE_ARRAY(archive, ridge->knots, width * RANK_KNOTS);
    ARCHIVE_ARRAY(archive, ridge->centres, width * RANK_TERMS);
    ARCHIVE_ARRAY(archive, ridge->weights, rank_terms(ridge) * outputs);
    ARCHIVE_VALUE(archive, ridge->penalty);
}

static void clear(void *member)
{
    RankRidge *ridge = member;
    g_free(ridge->knots);
    g_free(ridge->centres);
    g_free(ridge->weights);
}

const TableMethod rank_ridge_method = {.member_size = sizeof(RankRidge),
                                       .cell_bytes = RANK_TERMS * sizeof(float),
                                       .cell_seconds = 2e-7,
                                       .most_effort = 1,
                                       .fit = rank_ridge_fit,
                                       .predict = predict,
                                       .contribute = contribute,
                                       .report = report,
                                       .transfer = transfer,
                                       .clear = clear};
