#include "core/features/embedding_basis.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/tensor/gemm.h"
#include "core/tensor/kernels.h"

enum { MOST_COMPONENTS = 64, DOCUMENTS_PER_COMPONENT = 24, MOST_SAMPLED = 4096, ITERATIONS = 12 };
/* A direction along which unit vectors vary less than this is rounding noise. */
#define LEAST_VARIANCE 1e-7F

size_t embedding_basis_size(size_t documents, size_t width)
{
    size_t supported = CLAMP(documents / DOCUMENTS_PER_COMPONENT, 2, MOST_COMPONENTS);
    return documents ? MIN(supported, width) : 0;
}

double embedding_basis_bytes(size_t documents, size_t width)
{
    return sizeof(float) * (double)(MIN(documents, MOST_SAMPLED) + MOST_COMPONENTS) *
           (double)(width + MOST_COMPONENTS);
}

/* 0 for a vector without a usable direction. */
static float inverse_length(const float *vector, size_t width)
{
    float inverse = 1 / sqrtf(kernel_dot(vector, vector, width));
    return isfinite(inverse) ? inverse : 0;
}

static void scale(float *vector, size_t width, float factor)
{
    for (size_t i = 0; i < width; i++)
        vector[i] *= factor;
}

/* Reservoir sampling; returns how many it kept. */
static size_t sample_documents(const Panel *panel, Random *random, const Document **sample)
{
    size_t seen = 0;
    for (size_t i = 0; i <= panel->item_count; i++) {
        bool shared = i == panel->item_count;
        const Document **documents = shared ? panel->documents : panel->items[i].documents;
        for (size_t d = 0; d < (shared ? panel->document_count : panel->items[i].document_count);
             d++, seen++) {
            size_t slot = seen < MOST_SAMPLED ? seen : random_below(random, seen + 1);
            if (slot < MOST_SAMPLED)
                sample[slot] = documents[d];
        }
    }
    return MIN(seen, MOST_SAMPLED);
}

static void fill_centred(Matrix rows, const Document **sample, float *mean)
{
    for (size_t d = 0; d < rows.rows; d++) {
        float *row = rows.data + d * rows.columns;
        kernel_add_scaled(row, sample[d]->embedding, inverse_length(sample[d]->embedding, rows.columns),
                          rows.columns);
        kernel_add_scaled(mean, row, 1 / (float)rows.rows, rows.columns);
    }
    for (size_t d = 0; d < rows.rows; d++)
        kernel_add_scaled(rows.data + d * rows.columns, mean, -1, rows.columns);
}

/* Gram-Schmidt, twice over for the sake of rounding. An axis of which less than `least` is left becomes 0. */
static void orthonormalise(Matrix axes, float least)
{
    for (size_t k = 0; k < axes.rows; k++) {
        float *axis = axes.data + k * axes.columns;
        for (size_t pass = 0; pass < 2 * k; pass++) {
            const float *earlier = axes.data + pass % k * axes.columns;
            kernel_add_scaled(axis, earlier, -kernel_dot(axis, earlier, axes.columns), axes.columns);
        }
        float inverse = inverse_length(axis, axes.columns);
        scale(axis, axes.columns, inverse * least < 1 ? inverse : 0);
    }
}

/* Subspace iteration, whose cost grows with the width and not with its cube. */
static void find_axes(Matrix axes, Matrix rows, Matrix scores, Random *random)
{
    for (size_t i = 0; i < axes.rows * axes.columns; i++)
        axes.data[i] = (float)random_normal(random);
    for (size_t iteration = 0; iteration < ITERATIONS; iteration++) {
        gemm(scores, axes, matrix_transpose(rows), false);
        gemm(axes, scores, rows, false);
        orthonormalise(axes, LEAST_VARIANCE * (float)rows.rows);
    }
    gemm(scores, axes, matrix_transpose(rows), false);
}

/* Full whitening would blow the weak components, which are mostly noise, up to the size of the strong. */
static void even_out(EmbeddingBasis *basis, Matrix scores, const float *mean)
{
    size_t count = scores.rows * scores.columns;
    float typical = kernel_dot(scores.data, scores.data, count) / (float)count + LEAST_VARIANCE;
    for (size_t k = 0; k < basis->components; k++) {
        float *axis = basis->axes + k * basis->width, *score = scores.data + k * scores.columns;
        float variance = kernel_dot(score, score, scores.columns) / (float)scores.columns;
        scale(axis, basis->width, sqrtf(2 / (variance + typical)));
        basis->shift[k] = -kernel_dot(axis, mean, basis->width);
    }
}

static bool allocate(EmbeddingBasis *basis, size_t width, size_t components, GError **error)
{
    *basis = (EmbeddingBasis){width, components, TRY_NEW(float, (components * width), error),
                              TRY_NEW(float, components, error)};
    return basis->axes && basis->shift;
}

bool embedding_basis_fit(EmbeddingBasis *basis, const Panel *panel, size_t components, uint64_t seed,
                         GError **error)
{
    Random random = {seed};
    g_autofree const Document **sample = g_new(const Document *, MOST_SAMPLED);
    size_t count = sample_documents(panel, &random, sample), width = panel->embedding_width;
    if (count == 0 || components == 0)
        return true;
    g_autofree float *rows = TRY_NEW(float, (count * width), error);
    g_autofree float *scores = TRY_NEW(float, (components * count), error);
    g_autofree float *mean = TRY_NEW(float, width, error);
    if (!rows || !scores || !mean || !allocate(basis, width, components, error))
        return false;
    fill_centred(matrix_of(rows, count, width), sample, mean);
    find_axes(matrix_of(basis->axes, components, width), matrix_of(rows, count, width),
              matrix_of(scores, components, count), &random);
    even_out(basis, matrix_of(scores, components, count), mean);
    return true;
}

bool embedding_basis_copy(EmbeddingBasis *copy, const EmbeddingBasis *basis, GError **error)
{
    if (basis->components == 0)
        return true;
    if (!allocate(copy, basis->width, basis->components, error))
        return false;
    memcpy(copy->axes, basis->axes, basis->components * basis->width * sizeof(float));
    memcpy(copy->shift, basis->shift, basis->components * sizeof(float));
    return true;
}

void embedding_basis_project(const EmbeddingBasis *basis, const float *embedding, float *out)
{
    float inverse = inverse_length(embedding, basis->width);
    gemm(matrix_of(out, 1, basis->components), matrix_of((float *)embedding, 1, basis->width),
         matrix_transpose(matrix_of(basis->axes, basis->components, basis->width)), false);
    for (size_t k = 0; k < basis->components; k++)
        out[k] = inverse > 0 ? out[k] * inverse + basis->shift[k] : 0;
}

void embedding_basis_transfer(Archive *archive, EmbeddingBasis *basis)
{
    archive_size(archive, &basis->components, MOST_COMPONENTS);
    if (basis->components == 0)
        return;
    archive_count(archive, &basis->width);
    archive_require(archive, basis->width > 0);
    ARCHIVE_ARRAY(archive, basis->axes, basis->components * basis->width);
    ARCHIVE_ARRAY(archive, basis->shift, basis->components);
}

void embedding_basis_clear(EmbeddingBasis *basis)
{
    g_free(basis->axes);
    g_free(basis->shift);
    *basis = (EmbeddingBasis){0};
}
