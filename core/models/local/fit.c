/* Fitting every series by itself: on all cores, and in blocks on other machines. */
#include <string.h>

#include "core/base/integers.h"
#include "core/base/memory.h"
#include "core/models/local/local.h"

#define SERIES_PER_TASK 4
#define SURVEYED_PER_TASK 64
#define SECONDS_PER_BLOCK 0.1

static Extent extent_of(const Track *track)
{
    Extent extent = {track->first, track_end(track), track->values[0], track->values[0]};
    for (size_t k = 0; k < track->length; k++) {
        extent.low = fmin(extent.low, track->values[k]);
        extent.high = fmax(extent.high, track->values[k]);
    }
    return extent;
}

typedef struct {
    const FitTask *task;
    LocalBlocks *blocks;
} Survey;

static void survey_tracks(void *context, size_t index)
{
    const Survey *survey = context;
    const Panel *panel = survey->task->panel;
    LocalBlocks *blocks = survey->blocks;
    size_t first = index * SURVEYED_PER_TASK, end = MIN(first + SURVEYED_PER_TASK, panel->track_count);
    for (size_t t = first; t < end; t++) {
        Origin origin = {&panel->tracks[t], .index = survey->task->splits[t] - 1};
        if (!panel_is_target(panel, origin.track))
            continue;
        blocks->model.extents[t] = extent_of(origin.track);
        blocks->series[t] = stretch_before(&origin, blocks->model.sizes.fitted);
    }
}

/* In a refit the record holds the first fit, which stays if this one fails. */
static void fit_track(LocalModel *model, Stretch series, size_t t)
{
    size_t bytes = model->sizes.record * sizeof(double);
    double *record = model->records + t * model->sizes.record;
    g_autofree double *previous = model->is_fitted[t] ? g_memdup2(record, bytes) : NULL;
    memset(record, 0, bytes);
    if (model->method->fit(&model->settings, series, previous, record))
        model->is_fitted[t] = true;
    else if (previous)
        memcpy(record, previous, bytes);
}

typedef struct {
    LocalBlocks *blocks;
    TrackIds tracks;
    const Work *work;
    atomic_size_t done;
} Fitting;

static void fit_tracks(void *context, size_t index)
{
    Fitting *fitting = context;
    LocalBlocks *blocks = fitting->blocks;
    TrackIds all = fitting->tracks;
    size_t first = all.first + index * SERIES_PER_TASK, end = MIN(first + SERIES_PER_TASK, all.end);
    for (size_t t = first; t < end; t++)
        if (blocks->series[t].count > 0 && work_signal(fitting->work) == WORK_GO_ON)
            fit_track(&blocks->model, blocks->series[t], t);
    size_t done = atomic_fetch_add(&fitting->done, end - first) + end - first;
    work_progress(fitting->work, (double)done / (double)(all.end - all.first), NAN);
}

static TrackIds tracks_of(const LocalBlocks *blocks, size_t index)
{
    size_t count = blocks->model.track_count, first = index * blocks->block_tracks;
    if (blocks->grids)
        return (TrackIds){0, count};
    return (TrackIds){first, MIN(first + blocks->block_tracks, count)};
}

bool local_blocks_run(void *blocks, size_t index, const Work *work, GError **error G_GNUC_UNUSED)
{
    TrackIds tracks = tracks_of(blocks, index);
    crew_run(work->crew, ceil_divide(tracks.end - tracks.first, SERIES_PER_TASK), fit_tracks,
             &(Fitting){blocks, tracks, work, 0});
    return true;
}

/* Series do not depend on each other, so the cut changes no result. Cores wait at the end of each block, so
 * there is only one unless other machines may help. */
static PartCosts cut_blocks(LocalBlocks *blocks, const FitTask *task)
{
    const LocalModel *model = &blocks->model;
    size_t steps = MIN(shape_steps_per_series(&task->shape), model->sizes.fitted);
    double seconds = (double)task->shape.series * model->method->seconds(&model->settings, steps);
    size_t wanted = task->work.farm ? (size_t)fmin(1 + seconds / SECONDS_PER_BLOCK, PARTS_MOST) : 1;
    size_t tracks = MAX(model->track_count, 1);
    blocks->block_tracks = SERIES_PER_TASK * ceil_divide(tracks, wanted * SERIES_PER_TASK);
    PartCosts costs = {.count = ceil_divide(tracks, blocks->block_tracks)};
    for (size_t b = 0; b < costs.count; b++)
        costs.seconds[b] = seconds / (double)costs.count;
    return costs;
}

bool local_fit(const LocalMethod *method, const ModelKind *kind, const FitTask *task, LocalModel *model,
               GError **error)
{
    size_t tracks = task->panel->track_count;
    *model = (LocalModel){method, local_settings(&task->shape), .track_count = tracks};
    model->sizes = method->sizes(&model->settings);
    model->extents = TRY_NEW(Extent, tracks, error);
    model->is_fitted = TRY_NEW(uint8_t, tracks, error);
    model->records = TRY_NEW(double, tracks * model->sizes.record, error);
    g_autofree Stretch *series = TRY_NEW(Stretch, tracks, error);
    if (!model->extents || !model->is_fitted || !model->records || !series)
        return false;
    const LocalModel *earlier = task->previous;
    if (earlier) {
        memcpy(model->is_fitted, earlier->is_fitted, tracks);
        memcpy(model->records, earlier->records, tracks * model->sizes.record * sizeof(double));
    }
    LocalBlocks blocks = {*model, .series = series};
    crew_run(task->work.crew, ceil_divide(tracks, SURVEYED_PER_TASK), survey_tracks,
             &(Survey){task, &blocks});
    return parts_run(&(PartSet){kind->parts, &blocks, cut_blocks(&blocks, task)}, &task->work, error);
}

static void transfer_record(Archive *archive, LocalModel *model, size_t t)
{
    archive_raw(archive, model->records + t * model->sizes.record, model->sizes.record * sizeof(double));
}

/* Only what `fit_track` reads: nothing of a covariate, and a record only in a refit. */
static void transfer_track(Archive *archive, LocalBlocks *blocks, size_t t)
{
    Stretch *series = &blocks->series[t];
    archive_count(archive, &series->count);
    if (series->count == 0)
        return;
    ARCHIVE_ARRAY(archive, series->values, series->count);
    ARCHIVE_VALUE(archive, series->first);
    if (archive->loading)
        series->grid = &blocks->grids[t];
    grid_transfer(archive, (Grid *)series->grid);
    ARCHIVE_VALUE(archive, blocks->model.is_fitted[t]);
    if (blocks->model.is_fitted[t])
        transfer_record(archive, &blocks->model, t);
}

static void load_block(Archive *archive, LocalBlocks *block)
{
    LocalModel *model = &block->model;
    archive_count(archive, &model->track_count);
    size_t tracks = model->track_count;
    model->sizes = model->method->sizes(&model->settings);
    model->is_fitted = TRY_NEW(uint8_t, tracks, NULL);
    model->records = TRY_NEW(double, tracks * model->sizes.record, NULL);
    block->series = TRY_NEW(Stretch, tracks, NULL);
    block->grids = TRY_NEW(Grid, tracks, NULL);
    if (!archive_require(archive, model->is_fitted && model->records && block->series && block->grids))
        return;
    for (size_t t = 0; t < tracks && archive_ok(archive); t++)
        transfer_track(archive, block, t);
}

static void save_block(Archive *archive, LocalBlocks *blocks, TrackIds tracks)
{
    Archive own = archive_for_saving();
    archive_count(&own, &(size_t){tracks.end - tracks.first});
    for (size_t t = tracks.first; t < tracks.end; t++)
        transfer_track(&own, blocks, t);
    g_autoptr(GBytes) bytes = archive_finish(&own);
    archive_require(archive, bytes != NULL);
    archive_bytes(archive, &bytes);
}

/* Each block follows its size, so that a worker passes over the others. */
void local_blocks_transfer(const LocalMethod *method, const ModelKind *kind, Archive *archive,
                           LocalBlocks *blocks, size_t index)
{
    size_t count = archive->loading ? 0 : ceil_divide(blocks->model.track_count, blocks->block_tracks),
           size = 0;
    archive_positive(archive, &count, PARTS_MOST);
    archive_require(archive, index < count);
    blocks->model.method = method;
    local_transfer_settings(kind, archive, &blocks->model.settings);
    for (size_t b = 0; b < count && archive_ok(archive); b++) {
        if (!archive->loading) {
            save_block(archive, blocks, tracks_of(blocks, b));
            continue;
        }
        archive_count(archive, &size);
        if (b == index)
            load_block(archive, blocks);
        else
            archive_skip(archive, size);
    }
}

void local_blocks_transfer_result(Archive *archive, void *context, size_t index)
{
    LocalBlocks *blocks = context;
    TrackIds tracks = tracks_of(blocks, index);
    size_t size = 0;
    for (size_t t = tracks.first; t < tracks.end; t++)
        size += blocks->series[t].count > 0 ? 1 + blocks->model.sizes.record * sizeof(double) : 0;
    /* All or nothing, since a refit that has to be done again starts from these records. */
    archive_require(archive, !archive->loading || archive->size - archive->position == size);
    for (size_t t = tracks.first; t < tracks.end && archive_ok(archive); t++) {
        if (blocks->series[t].count == 0)
            continue;
        ARCHIVE_VALUE(archive, blocks->model.is_fitted[t]);
        transfer_record(archive, &blocks->model, t);
    }
}

void local_blocks_clear(void *context)
{
    LocalBlocks *blocks = context;
    for (size_t t = 0; blocks->series && t < blocks->model.track_count; t++)
        g_free((double *)blocks->series[t].values);
    g_free(blocks->series);
    g_free(blocks->grids);
    local_clear(&blocks->model);
}
