#include "core/models/boosted/grove.h"

#include <math.h>
#include <string.h>

/* Rows that stay in the cache while every tree passes over them. */
#define BLOCK_ROWS 32

void grove_clear(Grove *grove)
{
    forest_clear(&grove->forest);
    g_free(grove->missing_above);
    g_free(grove->shares);
    *grove = (Grove){0};
}

/* `array` points to a pointer, which stays as it is on failure. */
static bool extend(void *array, size_t had, size_t count, size_t size)
{
    char *data;
    memcpy(&data, array, sizeof data);
    data = g_try_realloc_n(data, count, size);
    if (!data)
        return false;
    memset(data + had * size, 0, (count - had) * size);
    memcpy(array, &data, sizeof data);
    return true;
}

static void read_routes(Grove *grove, size_t start, size_t node, json_t *json)
{
    json_t *below, *above;
    int missing, no;
    if (node >> grove->forest.depth ||
        json_unpack(json, "{si si s[oo]}", "missing", &missing, "no", &no, "children", &below, &above) != 0)
        return;
    double low = json_number_value(json_object_get(below, "cover"));
    double high = json_number_value(json_object_get(above, "cover"));
    grove->missing_above[start + node] = missing == no;
    grove->shares[start + node] = (float)(high / (low + high));
    read_routes(grove, start, 2 * node, below);
    read_routes(grove, start, 2 * node + 1, above);
}

bool grove_append(Grove *grove, const char *const *dumps, size_t count, GError **error)
{
    Forest *forest = &grove->forest;
    size_t had = forest->count << forest->depth, nodes = had + (count << forest->depth);
    if (count &&
        !(extend(&forest->features, had, nodes, sizeof(uint32_t)) &&
          extend(&forest->thresholds, had, nodes, sizeof(float)) &&
          extend(&forest->leaves, had, nodes, sizeof(float)) &&
          extend(&grove->missing_above, had, nodes, 1) && extend(&grove->shares, had, nodes, sizeof(float))))
        return FAIL(error, ERROR_TOO_LARGE, "there is not enough memory for %zu trees",
                    forest->count + count);
    for (size_t k = 0; k < count; k++, forest->count++) {
        json_auto_t *json = json_loads(dumps[k], 0, NULL);
        if (!forest_read_tree(forest, forest->count, json, error))
            return false;
        read_routes(grove, forest->count << forest->depth, 1, json);
    }
    return true;
}

void grove_add(const Grove *grove, size_t first, size_t end, const float *rows, size_t count, size_t width,
               float *out)
{
    size_t depth = grove->forest.depth;
    for (size_t from = 0; from < count; from += BLOCK_ROWS) {
        size_t block = MIN(BLOCK_ROWS, count - from), nodes[BLOCK_ROWS];
        for (size_t tree = first; tree < end; tree++) {
            size_t start = tree << depth, output = tree % grove->outputs;
            for (size_t r = 0; r < block; r++)
                nodes[r] = 1;
            for (size_t level = 0; level < depth; level++)
                for (size_t r = 0; r < block; r++)
                    nodes[r] = grove_child(grove, start, nodes[r], rows + (from + r) * width);
            for (size_t r = 0; r < block; r++)
                out[(from + r) * grove->outputs + output] +=
                    grove->forest.leaves[start + nodes[r] - ((size_t)1 << depth)];
        }
    }
}

void grove_transfer(Archive *archive, Grove *grove, size_t width, size_t outputs)
{
    forest_transfer(archive, &grove->forest, width);
    size_t nodes = grove->forest.count << grove->forest.depth;
    ARCHIVE_ARRAY(archive, grove->missing_above, nodes);
    ARCHIVE_ARRAY(archive, grove->shares, nodes);
    if (archive->loading)
        grove->outputs = outputs;
    for (size_t k = 0; k < nodes && archive_ok(archive); k++)
        archive_require(archive,
                        isfinite(grove->forest.leaves[k]) && grove->shares[k] >= 0 && grove->shares[k] <= 1);
}
