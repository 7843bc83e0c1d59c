/* Regression trees whose outputs add up. Each is stored full to one depth, so that a walk has no branches and
 * a stored model does not depend on XGBoost's formats. Any thread may read a forest. */
#pragma once

#include <jansson.h>

#include "core/base/archive.h"
#include "core/base/error.h"

#define FOREST_MOST_DEPTH 10

/* Nodes count from 1. A row goes from node n to 2n if its feature is below the threshold, else to 2n + 1. */
typedef struct {
    size_t depth, count;
    uint32_t *features; /* [count][1 << depth] */
    float *thresholds;  /* [count][1 << depth] */
    float *leaves;      /* [count][1 << depth] */
} Forest;

bool forest_start(Forest *forest, size_t depth, size_t count, GError **error);
void forest_clear(Forest *forest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Forest, forest_clear)

/* Sets one tree from XGBoost's dump of it in JSON. */
bool forest_read_tree(Forest *forest, size_t tree, json_t *dump, GError **error);
/* A new forest that gives the mean of these, which have one depth. */
bool forest_average(Forest *forest, const Forest *members, size_t count, GError **error);

/* Fills out[count] from rows[count][width]. */
void forest_predict(const Forest *forest, const float *rows, size_t count, size_t width, float *out);
void forest_transfer(Archive *archive, Forest *forest, size_t width);
