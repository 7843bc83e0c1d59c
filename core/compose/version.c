#include "core/compose/version/parts.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/json_text.h"
#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/compose/kinds.h"
#include "core/compose/outcome/outcome.h"
#include "core/compose/outcome/tasks.h"

#define MAGIC "FCSTDVER"
#define MAGIC_SIZE 8

Version *version_new(void)
{
    Version *version = g_new0(Version, 1);
    atomic_init(&version->references, 1);
    return version;
}

Version *version_ref(Version *version)
{
    atomic_fetch_add(&version->references, 1);
    return version;
}

static void forecaster_clear(Forecaster *forecaster)
{
    model_clear(&forecaster->model);
    calibration_clear(&forecaster->calibration);
}

void version_unref(Version *version)
{
    if (!version || atomic_fetch_sub(&version->references, 1) > 1)
        return;
    for (size_t s = 0; s < version->series_count; s++)
        g_free(version->series[s].item);
    where_clear(&version->where);
    outcome_free(version->outcome);
    g_free(version->series);
    g_free(version->targets);
    g_free(version->embedder);
    layout_clear(&version->layout);
    forecaster_clear(&version->main);
    forecaster_clear(&version->fallback);
    copula_clear(&version->copula);
    repertoire_clear(&version->repertoire);
    likeness_clear(&version->likeness);
    g_free(version->resolved_spec);
    g_free(version->report);
    g_free(version);
}

const char *version_kind(const Version *version)
{
    if (version->outcome)
        return task_names[version->outcome->labelling.class_count ? SPEC_CLASSIFY : SPEC_REGRESS];
    return version->main.model.kind->name;
}

const Where *version_where(const Version *version)
{
    return &version->where;
}

static char *dump_and_free(json_t *json)
{
    char *text = json_text(json);
    json_decref(json);
    return text;
}

void version_describe(Version *version, json_t *resolved_spec, json_t *report)
{
    version->resolved_spec = dump_and_free(resolved_spec);
    version->report = dump_and_free(report);
}

json_t *version_resolved_spec(const Version *version)
{
    return json_loads(version->resolved_spec, 0, NULL);
}

json_t *version_report(const Version *version)
{
    return json_loads(version->report, 0, NULL);
}

size_t version_lookback(const Version *version)
{
    size_t models = MAX(model_lookback(&version->main.model), model_lookback(&version->fallback.model));
    return MAX(models, calibration_lookback(&version->main.calibration));
}

void version_list_targets(Version *version)
{
    version->targets = g_new0(char *, version->layout.target_count + 1);
    memcpy(version->targets, version->layout.channels, version->layout.target_count * sizeof(char *));
}

bool version_learn_series(Version *version, const Panel *panel, GError **error)
{
    version->series = TRY_NEW(KnownSeries, panel->track_count, error);
    for (size_t t = 0; version->series && t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        KnownSeries *known = &version->series[version->series_count++];
        *known = (KnownSeries){g_strdup(panel->items[track->item].name), track->channel, track->centre,
                               track->scale, .newest = grid_time(&track->grid, track_end(track) - 1)};
        for (size_t k = 0; k < track->length; k++)
            known->has_been_negative |= track->values[k] < 0;
    }
    return version->series != NULL;
}

static int compare_known(const void *left, const void *right)
{
    const KnownSeries *a = left, *b = right;
    return strcmp(a->item, b->item) ?: COMPARE(a->channel, b->channel);
}

const KnownSeries *version_find_series(const Version *version, const char *item, size_t channel)
{
    KnownSeries key = {.item = (char *)item, .channel = channel};
    return bsearch(&key, version->series, version->series_count, sizeof key, compare_known);
}

static Panel *lay_out_screened(const Version *version, const Snapshot *snapshot, int64_t until,
                               GError **error)
{
    g_autofree Document *screened = NULL;
    if (!repertoire_screen(&version->repertoire, snapshot, &screened, error))
        return NULL;
    Snapshot shown = *snapshot;
    shown.documents = screened ? screened : snapshot->documents;
    Panel *panel = panel_new_until(&shown, &version->layout, until, error);
    if (panel && screened)
        g_ptr_array_add(panel->buffers, g_steal_pointer(&screened));
    return panel;
}

Panel *version_lay_out(const Version *version, const Snapshot *snapshot, int64_t until, GError **error)
{
    Panel *panel = lay_out_screened(version, snapshot, until, error);
    /* A forecast must not depend on whether any document happened to be selected. */
    if (panel && version->reads_documents && panel->embedding_width == 0)
        panel->embedding_width = version->embedding_width;
    for (size_t t = 0; panel && t < panel->track_count; t++) {
        Track *track = &panel->tracks[t];
        const KnownSeries *known =
            version_find_series(version, panel->items[track->item].name, track->channel);
        track->id = known ? (size_t)(known - version->series) : TRACK_UNKNOWN;
        if (known) {
            track->centre = known->centre;
            track->scale = known->scale;
        } else {
            track_set_scale(track, track_end(track));
        }
    }
    return panel;
}

static void transfer_series(Archive *archive, Version *version)
{
    archive_count(archive, &version->series_count);
    if (archive->loading)
        version->series = g_new0(KnownSeries, version->series_count);
    for (size_t s = 0; s < version->series_count && archive_ok(archive); s++) {
        KnownSeries *known = &version->series[s];
        archive_string(archive, &known->item);
        archive_size(archive, &known->channel, version->layout.channel_count - 1);
        ARCHIVE_VALUE(archive, known->centre);
        ARCHIVE_VALUE(archive, known->scale);
        ARCHIVE_VALUE(archive, known->newest);
        archive_bool(archive, &known->has_been_negative);
        archive_require(archive, known->item && archive_time_fits(known->newest));
    }
}

static void transfer_forecaster(Archive *archive, Forecaster *forecaster)
{
    kind_transfer_model(archive, &forecaster->model, NULL);
    calibration_transfer(archive, &forecaster->calibration);
    ARCHIVE_VALUE(archive, forecaster->squeeze);
    if (archive->format >= 3)
        ARCHIVE_VALUE(archive, forecaster->document_doubt);
}

static void transfer_bound(Archive *archive, Bound *bound)
{
    archive_bool(archive, &bound->stated);
    ARCHIVE_VALUE(archive, bound->value);
}

/* Only a joint kind takes irregular times, and only the others read documents or stand in for a model. */
static bool kinds_suit(const Version *version)
{
    const ModelKind *kind = version->main.model.kind;
    return (kind->infer || !version->layout.irregular) && (kind->predict || !version->reads_documents) &&
           version->fallback.model.kind->predict;
}

static void transfer_forecasting(Archive *archive, Version *version)
{
    layout_transfer(archive, &version->layout);
    archive_horizon(archive, &version->horizon, MODEL_MAX_HORIZON);
    ARCHIVE_VALUE(archive, version->newest);
    archive_require(archive, archive_time_fits(version->newest));
    transfer_bound(archive, &version->min);
    transfer_bound(archive, &version->max);
    archive_bool(archive, &version->absent_is_stated);
    archive_bool(archive, &version->reads_documents);
    ARCHIVE_VALUE(archive, version->seed);
    transfer_series(archive, version);
    const Layout *layout = &version->layout;
    SharedSizes shared = {version->horizon, layout->channel_count, layout->target_count, layout->known_count};
    archive->shared = archive->loading ? &shared : NULL;
    transfer_forecaster(archive, &version->main);
    transfer_forecaster(archive, &version->fallback);
    ARCHIVE_VALUE(archive, version->own_shares);
    copula_transfer(archive, &version->copula);
    if (archive->format >= 2)
        likeness_transfer(archive, &version->likeness);
    if (archive->format >= 3)
        repertoire_transfer(archive, &version->repertoire);
    archive_require(archive,
                    !version->likeness.targets || version->likeness.targets == version->layout.target_count);
    archive->shared = NULL;
    archive_require(archive, archive_ok(archive) && kinds_suit(version));
}

static void version_transfer(Archive *archive, Version *version)
{
    bool is_outcome = version->outcome != NULL;
    if (archive->format >= 2) {
        archive_bool(archive, &is_outcome);
        where_transfer(archive, &version->where);
    }
    if (is_outcome && archive->loading)
        version->outcome = g_new0(Outcome, 1);
    if (is_outcome)
        outcome_transfer(archive, version->outcome);
    else
        transfer_forecasting(archive, version);
    if (archive->format >= 3) {
        archive_string(archive, &version->embedder);
        archive_size(archive, &version->embedding_width, SIZE_MAX);
        archive_bool(archive, &version->missed_documents);
    }
    archive_string(archive, &version->resolved_spec);
    archive_string(archive, &version->report);
    archive_require(archive, version->resolved_spec && version->report);
}

GBytes *version_save(const Version *version, GError **error)
{
    Archive archive = archive_for_saving();

    archive_raw(&archive, MAGIC, MAGIC_SIZE);
    ARCHIVE_VALUE(&archive, archive.format);
    version_transfer(&archive, (Version *)version);
    uint32_t checksum = libdeflate_crc32(0, archive.bytes, archive.position);
    ARCHIVE_VALUE(&archive, checksum);
    GBytes *bytes = archive_finish(&archive);
    return bytes ? bytes : FAIL_NULL(error, ERROR_TOO_LARGE, "there is not enough memory to save the model");
}

Version *version_load(GBytes *bytes, GError **error)
{
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    uint32_t checksum;
    if (size < MAGIC_SIZE + sizeof(uint32_t) + sizeof checksum || memcmp(data, MAGIC, MAGIC_SIZE) != 0)
        return FAIL_NULL(error, ERROR_DAMAGED, "the stored bytes are not a model");
    size -= sizeof checksum;
    memcpy(&checksum, data + size, sizeof checksum);
    if (checksum != libdeflate_crc32(0, data, size))
        return FAIL_NULL(error, ERROR_DAMAGED, "the stored model fails its checksum");

    Archive archive = archive_for_loading(data + MAGIC_SIZE, size - MAGIC_SIZE);
    ARCHIVE_VALUE(&archive, archive.format);
    if (archive.format > ARCHIVE_FORMAT)
        return FAIL_NULL(error, ERROR_DAMAGED, "the model is of format %u, from a newer release",
                         archive.format);
    g_autoptr(Version) version = version_new();
    version_transfer(&archive, version);
    if (!archive_ok(&archive) || archive.position != archive.size)
        return FAIL_NULL(error, ERROR_DAMAGED, "the stored model cannot be read");
    if (!version->outcome)
        version_list_targets(version);
    return g_steal_pointer(&version);
}
