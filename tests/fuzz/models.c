/* A byte that picks the data, one that picks the question, and a saved model without its checksum. That is
 * added here, so that changes reach the loaders. What loads must answer or refuse, though its numbers may be
 * nonsense. */
#include <zlib.h>

#include "api/formats/forecast_body.h"
#include "api/formats/prediction_body.h"
#include "core/compose/explanation.h"
#include "core/compose/in_memory.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/tiny_models.h"
#include "tests/support/made_up.h"

enum { ASK_BANDS, ASK_EXPLANATION, ASK_PATHS, ASK_TOTAL, ASK_NEW_ITEM, ASK_GAPS, ASK_COUNT };

static Version *load(const char *data, size_t size)
{
    uint32_t checksum = crc32_z(0, (const uint8_t *)data, size);
    char *whole = g_malloc(size + sizeof checksum);
    memcpy(whole, data, size);
    memcpy(whole + size, &checksum, sizeof checksum);
    g_autoptr(GBytes) bytes = g_bytes_new_take(whole, size + sizeof checksum);
    GError *error = NULL;
    Version *version = version_load(bytes, &error);
    fuzz_outcome(version, &error);
    return version;
}

static bool explain(const Version *version, const Snapshot *world, const ForecastQuery *query, GError **error)
{
    g_autoptr(Catalog) catalog = in_memory_catalog(world, NULL);
    int64_t newest = catalog_newest(catalog, forecast_targets(version));
    g_autoptr(ForecastRequest) request = forecast_select(version, catalog, newest, query, error);
    json_auto_t *explanation = request ? explanation_compute(request, world, &(bool){false}, error) : NULL;
    return explanation;
}

static bool forecast(const Version *version, const Snapshot *world, unsigned question, GError **error)
{
    ForecastQuery query = usual_query();
    query.attributes = world;
    if (question == ASK_EXPLANATION)
        return explain(version, world, &query, error);
    query.samples = query.history = question == ASK_PATHS ? 2 : 0;
    query.sum = question == ASK_TOTAL ? SUM_ITEMS | SUM_TIME : 0;
    query.items = question == ASK_NEW_ITEM ? (const char *[]){"new", NULL} : NULL;
    query.imputes = question == ASK_GAPS;
    query.from = TIME_EARLIEST;
    query.to = TIME_LATEST;
    g_autoptr(Forecast) answer = in_memory_forecast(version, world, &query, error);
    if (answer)
        fuzz_check_json(forecast_body(answer, &query, &(ForecastSource){.kind = version_kind(version)},
                                      FORMAT_JSON, NULL));
    return answer;
}

static bool predict(const Version *version, const Snapshot *world, unsigned question, GError **error)
{
    PredictionQuery query = {(const char *[]){"p00000", "p00001", NULL}, (double[]){0.1, 0.9}, 2};
    if (question == ASK_EXPLANATION) {
        json_auto_t *explanation = predictions_explain(version, world, query.items, 3, error);
        return explanation;
    }
    g_autoptr(Predictions) answer = predictions_compute(version, world, &query, error);
    PredictionSource source = {"m", version_kind(version), version_label(version),
                               1,   query.levels,          query.level_count};
    if (answer)
        fuzz_check_json(prediction_body(answer, &source, FORMAT_JSON, NULL));
    return answer;
}

static bool run(const char *data, size_t size)
{
    g_autoptr(Version) version = size > 2 ? load(data + 2, size - 2) : NULL;
    if (!version)
        return false;
    const Snapshot *world = tiny_world((uint8_t)data[0] % WORLD_COUNT);
    unsigned question = (uint8_t)data[1] % ASK_COUNT;
    g_autoptr(GError) error = NULL;
    bool answered = (version_label(version) ? predict : forecast)(version, world, question, &error);
    g_assert(answered == !error);
    return answered;
}

/* Most of a model is weights, and most of libFuzzer's changes would shift all that follows. This changes one
 * number in place, and mostly one that looks like a size: 8 bytes, of which the last 6 are zero. */
static void mutate(uint8_t *data, size_t size, Random *random)
{
    uint64_t number;
    if (size < 2 + sizeof number)
        return;
    if (random_below(random, 4) == 0)
        data[1] = (uint8_t)random_below(random, ASK_COUNT);
    size_t place;
    int tries = random_below(random, 4) ? 1000 : 1;
    do {
        place = 2 + random_below(random, size - 1 - sizeof number);
        memcpy(&number, data + place, sizeof number);
    } while (--tries && (number > UINT16_MAX || (uint8_t)number == 0));
    /* A size of zero is found by the one before it. */
    size_t next = place + sizeof number * random_below(random, 4);
    if (random_below(random, 2) && next + sizeof number <= size)
        memcpy(&number, data + (place = next), sizeof number);
    const uint64_t changed[] = {number + 1,
                                number - 1,
                                number * 2,
                                number / 2,
                                0,
                                1,
                                random_below(random, 64),
                                random_below(random, 30000),
                                number ^ UINT64_C(1) << random_below(random, 64),
                                UINT64_MAX,
                                INT64_MAX,
                                UINT64_C(0x7fe0000000000000)};
    memcpy(data + place, &changed[random_below(random, G_N_ELEMENTS(changed))], sizeof number);
}

const FuzzTarget fuzz_models = {"models", run, tiny_model_seeds, mutate};
