#include "core/models/boosted/forest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"

/* Rows that walk a tree side by side, so that one's loads wait while another's are used. */
#define LANES 8
/* Rows that stay in the cache while every tree passes over them. */
#define BLOCK_ROWS 96

bool forest_start(Forest *forest, size_t depth, size_t count, GError **error)
{
    *forest = (Forest){depth, count, TRY_NEW(uint32_t, count << depth, error),
                       TRY_NEW(float, count << depth, error), TRY_NEW(float, count << depth, error)};
    return forest->features && forest->thresholds && forest->leaves;
}

void forest_clear(Forest *forest)
{
    g_free(forest->features);
    g_free(forest->thresholds);
    g_free(forest->leaves);
    *forest = (Forest){0};
}

/* A leaf above the full depth is repeated on both sides. */
static bool read_node(Forest *forest, size_t start, size_t node, json_t *json)
{
    size_t leaves = (size_t)1 << forest->depth;
    json_t *leaf = json_object_get(json, "leaf"), *below = json, *above = json;
    if (node >= leaves) {
        forest->leaves[start + node - leaves] = (float)json_number_value(leaf);
        return leaf != NULL;
    }
    if (!leaf) {
        const char *name;
        double threshold;
        if (json_unpack(json, "{ss sF s[oo]}", "split", &name, "split_condition", &threshold, "children",
                        &below, &above) != 0)
            return false;
        forest->features[start + node] = (uint32_t)strtoul(name + 1, NULL, 10);
        forest->thresholds[start + node] = (float)threshold;
    }
    return read_node(forest, start, 2 * node, below) && read_node(forest, start, 2 * node + 1, above);
}

bool forest_read_tree(Forest *forest, size_t tree, json_t *dump, GError **error)
{
    return read_node(forest, tree << forest->depth, 1, dump) ||
           FAIL(error, ERROR_INTERNAL, "XGBoost described a tree in an unknown form");
}

bool forest_average(Forest *forest, const Forest *members, size_t count, GError **error)
{
    size_t trees = 0, at = 0;
    for (size_t m = 0; m < count; m++)
        trees += members[m].count;
    if (!forest_start(forest, members->depth, trees, error))
        return false;
    for (const Forest *member = members; member < members + count; member++)
        for (size_t k = 0; k < member->count << member->depth; k++, at++) {
            forest->features[at] = member->features[k];
            forest->thresholds[at] = member->thresholds[k];
            forest->leaves[at] = member->leaves[k] / (float)count;
        }
    return true;
}

static inline void walk(const Forest *forest, size_t tree, const float *rows, size_t lanes, size_t width,
                        float *out)
{
    size_t start = tree << forest->depth, nodes[LANES];
    const uint32_t *features = forest->features + start;
    const float *thresholds = forest->thresholds + start;
    for (size_t r = 0; r < lanes; r++)
        nodes[r] = 1;
    for (size_t level = 0; level < forest->depth; level++)
        for (size_t r = 0; r < lanes; r++)
            nodes[r] = 2 * nodes[r] + (rows[r * width + features[nodes[r]]] >= thresholds[nodes[r]]);
    for (size_t r = 0; r < lanes; r++)
        out[r] += forest->leaves[start + nodes[r] - ((size_t)1 << forest->depth)];
}

void forest_predict(const Forest *forest, const float *rows, size_t count, size_t width, float *out)
{
    memset(out, 0, count * sizeof *out);
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        size_t end = MIN(first + BLOCK_ROWS, count);
        for (size_t tree = 0; tree < forest->count; tree++) {
            size_t r = first;
            for (; r + LANES <= end; r += LANES)
                walk(forest, tree, rows + r * width, LANES, width, out + r);
            for (; r < end; r++)
                walk(forest, tree, rows + r * width, 1, width, out + r);
        }
    }
}

void forest_transfer(Archive *archive, Forest *forest, size_t width)
{
    archive_size(archive, &forest->depth, FOREST_MOST_DEPTH);
    archive_count(archive, &forest->count);
    size_t nodes = forest->count << forest->depth;
    ARCHIVE_ARRAY(archive, forest->features, nodes);
    ARCHIVE_ARRAY(archive, forest->thresholds, nodes);
    ARCHIVE_ARRAY(archive, forest->leaves, nodes);
    for (size_t k = 0; k < nodes && archive_ok(archive); k++)
        archive_require(archive, forest->features[k] < width);
}
