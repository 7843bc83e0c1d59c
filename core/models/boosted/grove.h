/* A forest for tables with missing values and several outputs, which can tell what each column contributes.
 * Tree t adds to output t % outputs. Any thread may read a grove. */
#pragma once

#include "core/models/boosted/forest.h"

/* Starts zeroed, but for `outputs` and the forest's depth. */
typedef struct {
    Forest forest;
    size_t outputs;
    uint8_t *missing_above; /* [count][1 << depth] whether NaN goes from node n to 2n + 1 */
    /* [count][1 << depth] the share of node n's training weight that went to 2n + 1; 0 from a leaf down. */
    float *shares;
} Grove;

void grove_clear(Grove *grove);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grove, grove_clear)

/* Appends trees from XGBoost's dumps in JSON, with statistics. */
bool grove_append(Grove *grove, const char *const *dumps, size_t count, GError **error);

/* The child of `node` to which a row goes, in the tree whose nodes begin at `start`. */
static inline size_t grove_child(const Grove *grove, size_t start, size_t node, const float *row)
{
    float value = row[grove->forest.features[start + node]];
    return 2 * node + ((value >= grove->forest.thresholds[start + node]) |
                       ((value != value) & grove->missing_above[start + node]));
}

/* Adds trees `first` to `end` - 1 to out[count][outputs], from rows[count][width]. */
void grove_add(const Grove *grove, size_t first, size_t end, const float *rows, size_t count, size_t width,
               float *out);
/* Adds each column's Shapley value to parts[width], by TreeSHAP (Lundberg, Erion and Lee 2018), and returns
 * the expected output. */
double grove_contribute(const Grove *grove, const float *row, size_t output, double *parts);
void grove_transfer(Archive *archive, Grove *grove, size_t width, size_t outputs);
