/* A line that says what follows: "spec", "forecast" or "impute" for a what-if's body, or "embeddings" for the
 * embedding server's reply. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/formats/envelope.h"
#include "api/formats/mask.h"
#include "api/formats/table.h"
#include "api/server/request.h"
#include "core/compose/spec.h"
#include "service/embedding_reply.h"
#include "tests/fuzz/fuzz.h"

#define MOST_BYTES (1 << 16)
#define TEXTS 2

/* A spec is stored in its canonical form, so that must read back as itself. */
static bool run_spec(const json_t *json)
{
    GError *error = NULL;
    g_autoptr(Spec) spec = spec_parse(json, &error);
    if (!fuzz_outcome(spec, &error))
        return false;
    json_auto_t *canonical = spec_to_json(spec);
    char *text = json_dumps(canonical, JSON_COMPACT);
    json_auto_t *stored = json_loads(text, 0, NULL);
    g_autoptr(Spec) again = spec_parse(stored, &error);
    if (!again)
        g_error("%s is refused: %s", text, error->message);
    json_auto_t *second = spec_to_json(again);
    if (!json_equal(canonical, second))
        g_error("%s reads back as %s", text, json_dumps(second, JSON_COMPACT));
    free(text);
    return true;
}

static bool run_embeddings(const json_t *reply)
{
    GError *error = NULL;
    fuzz_outcome(embedding_reply_fail(400, reply, "secret", &error), &error);
    float *vectors[TEXTS];
    size_t width = 0;
    if (!fuzz_outcome(embedding_reply_read(reply, TEXTS, vectors, &width, &error), &error))
        return false;
    for (size_t t = 0; t < TEXTS; t++) {
        double squares = 0;
        for (size_t i = 0; i < width; i++)
            squares += (double)vectors[t][i] * vectors[t][i];
        g_assert_cmpfloat_with_epsilon(squares, 1, 1e-5);
        g_free(vectors[t]);
    }
    return true;
}

static bool read_table(GBytes *part, TableKind kind, GError **error)
{
    if (!part)
        return true;
    TableRequest request = {.kind = kind, .max_size = MOST_BYTES, .has_times = true};
    request.body = g_bytes_get_data(part, &request.size);
    g_autoptr(Table) table = table_read(&request, error);
    if (table)
        fuzz_check_snapshot(table->snapshot);
    return table;
}

static bool read_mask(GBytes *part, GError **error)
{
    Mask mask = {0};
    bool read = !part || mask_read(&mask, part, &(Timeline){0}, error);
    for (unsigned r = 0; part && read && r < mask.rules->len; r++)
        g_assert_cmpint(g_array_index(mask.rules, MaskRule, r).from, <=,
                        g_array_index(mask.rules, MaskRule, r).to);
    mask_clear(&mask);
    return read;
}

static bool run_what_if(const char *data, size_t size, bool imputes)
{
    g_autoptr(GBytes) body = g_bytes_new_static(data, size);
    GBytes *parts[2] = {0};
    GError *error = NULL;
    bool read = envelope_split(body, MOST_BYTES, NULL, NAMES("points", imputes ? "mask" : "documents"), parts,
                               &error) &&
                read_table(parts[0], TABLE_POINTS, &error) &&
                (imputes ? read_mask(parts[1], &error) : read_table(parts[1], TABLE_DOCUMENTS, &error));
    g_bytes_unref(parts[0]);
    g_bytes_unref(parts[1]);
    return fuzz_outcome(read, &error);
}

static bool run(const char *data, size_t size)
{
    g_autofree char *what = fuzz_take_text(&data, &size, '\n');
    if (strcmp(what, "forecast") == 0 || strcmp(what, "impute") == 0)
        return run_what_if(data, size, *what == 'i');
    json_auto_t *json = json_loadb(data, size, 0, NULL);
    if (strcmp(what, "embeddings") == 0)
        return run_embeddings(json);
    return json_is_object(json) && run_spec(json);
}

const FuzzTarget fuzz_specs = {.name = "specs", .run = run};
