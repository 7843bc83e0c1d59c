#include "core/models/outcome/landmarks.h"

#include <cblas.h>
#include <lapacke.h>

#include "core/base/memory.h"
#include "core/base/random.h"

#define MOST_ROWS 4000
#define POWER_STEPS 2
#define BLOCK_ROWS 64
/* Added to the landmarks' likeness to themselves, since some may coincide. */
#define JITTER 0.01F
#define PATH_STEPS 16

/* out[count][outputs] = rows x the transpose of matrix[outputs][inputs]. */
static void project(const float *matrix, size_t outputs, size_t inputs, const float *rows, size_t count,
                    size_t stride, float *out)
{
    if (count == 1) /* spares the packing of the matrix */
        cblas_sgemv(CblasRowMajor, CblasNoTrans, (int)outputs, (int)inputs, 1, matrix, (int)inputs, rows, 1,
                    0, out, 1);
    else
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, (int)outputs, (int)inputs, 1, rows,
                    (int)stride, matrix, (int)inputs, 0, out, (int)outputs);
}

static bool make_orthonormal(Landmarks *landmarks, GError **error)
{
    float reflectors[LANDMARK_MOST_AXES];
    int inputs = (int)landmarks->inputs, axes = (int)landmark_axes(landmarks);
    return (LAPACKE_sgeqrf(LAPACK_COL_MAJOR, inputs, axes, landmarks->axes, inputs, reflectors) == 0 &&
            LAPACKE_sorgqr(LAPACK_COL_MAJOR, inputs, axes, axes, landmarks->axes, inputs, reflectors) == 0) ||
           FAIL(error, ERROR_INTERNAL, "the principal components of the columns could not be found");
}

bool landmarks_learn(Landmarks *landmarks, const float *rows, size_t count, size_t stride, uint64_t seed,
                     GError **error)
{
    size_t axes = landmark_axes(landmarks), inputs = landmarks->inputs;
    count = MIN(count, MOST_ROWS);
    g_assert(count >= landmarks->count);
    landmarks->axes = TRY_NEW(float, axes *inputs, error);
    landmarks->places = TRY_NEW(float, landmarks->count *axes, error);
    g_autofree float *scores = TRY_NEW(float, count *axes, error);
    if (!landmarks->axes || !landmarks->places || !scores)
        return false;
    Random random = {seed};
    for (size_t k = 0; k < count * axes; k++)
        scores[k] = (float)random_uniform(&random) - 0.5F;
    for (int step = 0; axes && step <= POWER_STEPS; step++) {
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)axes, (int)inputs, (int)count, 1, scores,
                    (int)axes, rows, (int)stride, 0, landmarks->axes, (int)inputs);
        if (!make_orthonormal(landmarks, error))
            return false;
        project(landmarks->axes, axes, inputs, rows, count, stride, scores);
    }
    float shrink = 1 / fmaxf(cblas_snrm2((int)(count * axes), scores, 1) / sqrtf((float)count), 1e-3F);
    cblas_sscal((int)(axes * inputs), shrink, landmarks->axes, 1);
    cblas_saxpy((int)(landmarks->count * axes), shrink, scores, 1, landmarks->places, 1);
    return true;
}

/* Fills out[count][landmarks], whose rows lie `stride` apart, from scores[count][axes]. */
static void find_likeness(const Landmarks *landmarks, const float *scores, size_t count, float *out,
                          size_t stride)
{
    size_t axes = landmark_axes(landmarks), places = landmarks->count;
    g_autofree float *products = g_new(float, (count + 1) * places);
    float *halves = products + count * places;
    for (size_t p = 0; p < places; p++)
        halves[p] =
            cblas_sdot((int)axes, landmarks->places + p * axes, 1, landmarks->places + p * axes, 1) / 2;
    project(landmarks->places, places, axes, scores, count, axes, products);
    for (size_t r = 0; r < count; r++) {
        float half = cblas_sdot((int)axes, scores + r * axes, 1, scores + r * axes, 1) / 2;
        for (size_t p = 0; p < places; p++)
            out[r * stride + p] = expf(products[r * places + p] - half - halves[p]);
    }
}

void landmarks_fill(const Landmarks *landmarks, float *rows, size_t count, size_t stride)
{
    float scores[BLOCK_ROWS * LANDMARK_MOST_AXES];
    for (size_t first = 0; landmarks->count && first < count; first += BLOCK_ROWS) {
        size_t block = MIN(BLOCK_ROWS, count - first);
        project(landmarks->axes, landmark_axes(landmarks), landmarks->inputs, rows + first * stride, block,
                stride, scores);
        find_likeness(landmarks, scores, block, rows + first * stride + landmarks->inputs, stride);
    }
}

float *landmarks_factor(const Landmarks *landmarks, GError **error)
{
    size_t count = landmarks->count;
    g_autofree float *factor = TRY_NEW(float, count *count, error);
    if (!factor || count == 0)
        return g_steal_pointer(&factor);
    find_likeness(landmarks, landmarks->places, count, factor, count);
    for (size_t p = 0; p < count; p++)
        factor[p * count + p] += JITTER;
    if (LAPACKE_spotrf(LAPACK_COL_MAJOR, 'U', (int)count, factor, (int)count) != 0)
        return FAIL_NULL(error, ERROR_INTERNAL, "the likeness of the items could not be factored");
    return g_steal_pointer(&factor);
}

double landmarks_contribute(const Landmarks *landmarks, const float *row, const float *weights, double *parts)
{
    if (landmarks->count == 0)
        return 0;
    size_t axes = landmark_axes(landmarks), count = landmarks->count;
    float scores[LANDMARK_MOST_AXES], slopes[LANDMARK_MOST_AXES] = {0},
                                      path[(PATH_STEPS + 1) * LANDMARK_MOST_AXES] = {0};
    g_autofree float *likeness = g_new(float, (PATH_STEPS + 1) * count);
    project(landmarks->axes, axes, landmarks->inputs, row, 1, 0, scores);
    /* The middle of each step, and then the row itself. */
    for (size_t s = 0; s <= PATH_STEPS; s++)
        cblas_saxpy((int)axes, fminf(((float)s + 0.5F) / PATH_STEPS, 1), scores, 1, path + s * axes, 1);
    find_likeness(landmarks, path, PATH_STEPS + 1, likeness, count);
    for (size_t s = 0; s < PATH_STEPS; s++)
        for (size_t p = 0; p < count; p++)
            for (size_t a = 0; a < axes; a++)
                slopes[a] += weights[p] * likeness[s * count + p] / PATH_STEPS *
                             (landmarks->places[p * axes + a] - path[s * axes + a]);
    for (size_t a = 0; a < axes; a++)
        for (size_t i = 0; i < landmarks->inputs; i++)
            parts[i] += slopes[a] * landmarks->axes[a * landmarks->inputs + i] * row[i];
    return cblas_dsdot((int)count, weights, 1, likeness + PATH_STEPS * count, 1) -
           cblas_dsdot((int)axes, slopes, 1, scores, 1);
}

void landmarks_transfer(Archive *archive, Landmarks *landmarks)
{
    ARCHIVE_ARRAY(archive, landmarks->axes, landmark_axes(landmarks) * landmarks->inputs);
    ARCHIVE_ARRAY(archive, landmarks->places, landmarks->count * landmark_axes(landmarks));
}

void landmarks_clear(Landmarks *landmarks)
{
    g_free(landmarks->axes);
    g_free(landmarks->places);
    *landmarks = (Landmarks){0};
}
