/* Smooth interactions for a linear model: how alike a row is to each of some fitted rows, by a Gaussian
 * kernel on the leading principal components (the Nyström method: Williams and Seeger 2001). */
#pragma once

#include "core/base/archive.h"
#include "core/base/error.h"

enum { LANDMARK_MOST_AXES = 64, LANDMARKS_MOST = 1024 };

/* Starts zeroed, but for `inputs` and `count`, which are both 0 or neither. */
typedef struct {
    size_t inputs, count;
    float *axes;   /* [landmark_axes][inputs] */
    float *places; /* [count][landmark_axes] */
} Landmarks;

static inline size_t landmark_axes(const Landmarks *landmarks)
{
    return MIN(landmarks->inputs, LANDMARK_MOST_AXES);
}

/* From `count` centred rows that lie `stride` apart, in no order. The first become the landmarks. */
bool landmarks_learn(Landmarks *landmarks, const float *rows, size_t count, size_t stride, uint64_t seed,
                     GError **error);
/* Appends its likeness to each landmark to the inputs of each row. */
void landmarks_fill(const Landmarks *landmarks, float *rows, size_t count, size_t stride);
/* The lower Cholesky factor [count][count] of their likeness to one another, for g_free. Likenesses that are
 * divided by it take a plain ridge penalty. */
float *landmarks_factor(const Landmarks *landmarks, GError **error);
/* Shares weights[count] times one row's likenesses among parts[inputs], by the gradient's integral along the
 * line from 0 to the row (Aumann and Shapley). Returns the rest. */
double landmarks_contribute(const Landmarks *landmarks, const float *row, const float *weights,
                            double *parts);
void landmarks_transfer(Archive *archive, Landmarks *landmarks);
void landmarks_clear(Landmarks *landmarks);
