/* The backtest of a whole training, in which the scored steps chose nothing. */
#include "core/compose/training/trial.h"

#include "core/base/memory.h"
#include "core/compose/outcome/training.h"
#include "core/compose/spec/resolve.h"
#include "core/compose/training/document_proof.h"
#include "core/compose/training/materials.h"
#include "core/series/document_dates.h"

typedef struct {
    bool is_done; /* time may have run out before it */
    bool has_documents, uses_documents;
    Report report, arms[ARM_COUNT];
} Fold;

/* It must not move once it has started. */
typedef struct {
    Materials materials;
    size_t count;
    Fold folds[TRIAL_MAX_FOLDS]; /* the newest first */

    Spec spec;    /* borrows; with one fold's share of the budget */
    char **known; /* that spec's; borrows the names */
    size_t horizon;
    Layout layout;
    Panel *panel;
} Trial;

static void trial_clear(void *context)
{
    Trial *trial = context;
    panel_free(trial->panel);
    g_free(trial->known);
    layout_clear(&trial->layout);
    materials_clear(&trial->materials);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

/* Fills `cut` with the series that remain when each target loses its last `steps`, and each past covariate
 * all that follows the latest of those cuts. Returns how many. */
static size_t cut_series(const Trial *trial, size_t steps, Series *cut, int64_t *ends)
{
    const Snapshot *snapshot = trial->materials.snapshot;
    const Panel *panel = trial->panel;
    int64_t latest = grid_cell_start(
        &trial->layout.grid, layout_last_step(&trial->layout.grid, panel->until) + 1 - (int64_t)steps);
    for (size_t s = 0; s < snapshot->series_count; s++)
        ends[s] = latest;
    for (const Track *track = panel->tracks; track < panel->tracks + panel->track_count; track++) {
        if (track->series->count == 0)
            continue;
        size_t s =
            (size_t)(snapshot_find(snapshot, track->series->item, track->series->field) - snapshot->series);
        if (panel_is_target(panel, track))
            ends[s] = grid_cell_start(&track->grid, track_end(track) - (int64_t)steps);
        else if (layout_is_known(&trial->layout, track->channel))
            ends[s] = TIME_LATEST;
    }
    size_t count = 0;
    for (size_t s = 0; s < snapshot->series_count; s++) {
        cut[count] = snapshot->series[s];
        cut[count].count = times_count_until(cut[count].times, cut[count].count, ends[s] - 1);
        count += cut[count].count > 0;
    }
    return count;
}

/* The version's forecasts of the `steps` before each series' end. */
static bool score(const Trial *trial, const Version *version, const Snapshot *snapshot, size_t steps,
                  Crew *crew, Report *report, GError **error)
{
    g_autoptr(Panel) panel = version_lay_out(version, snapshot, trial->panel->until, error);
    if (!panel)
        return false;
    g_autofree int64_t *splits = TRY_NEW(int64_t, panel->track_count, error);
    g_autofree Origin *origins = TRY_NEW(Origin, panel->track_count, error);
    if (!splits || !origins)
        return false;
    size_t count = 0;
    for (size_t t = 0; t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        splits[t] = track_end(track) - (int64_t)steps;
        if (panel_is_target(panel, track) && track->id != TRACK_UNKNOWN && splits[t] > track->first)
            origins[count++] = origin_at(panel, track, splits[t] - 1);
    }
    g_autofree double *scales = holdout_scales(panel, splits, version->main.calibration.season, error);
    g_auto(Outlook) outlook = {0};
    return scales && outlook_start(&outlook, version, panel, origins, count, crew, error) &&
           report_add(report, &outlook, scales, NULL, error);
}

/* Each arm as it would have been served, had it been chosen. */
static bool score_arms(const Trial *trial, DocumentProof *proof, size_t steps, const Work *work, Fold *fold,
                       GError **error)
{
    Snapshot shuffled = proof->seen;
    shuffled.series = trial->materials.snapshot->series;
    shuffled.series_count = trial->materials.snapshot->series_count;
    g_autofree Document *moved = shuffled.documents =
        documents_shuffled(&proof->seen, trial->panel, trial->spec.seed, error);
    if (!moved)
        return false;
    for (DocumentArm arm = 0; arm < ARM_COUNT; arm++) {
        Draft *draft = document_proof_arm(proof, arm);
        if (!draft_refit(draft, work, error) ||
            !score(trial, draft->version, arm == ARM_SHUFFLED ? &shuffled : trial->materials.snapshot, steps,
                   work->crew, &fold->arms[arm], error))
            return false;
    }
    return true;
}

static size_t steps_before_end(const Trial *trial, size_t index)
{
    return (index + 1) * trial->horizon;
}

static bool run_fold(void *context, size_t index, const Work *work, GError **error)
{
    Trial *trial = context;
    Fold *fold = &trial->folds[index];
    *fold = (Fold){0};
    if (index > 0 && work_signal(work) == WORK_OUT_OF_TIME)
        return true;
    size_t steps = steps_before_end(trial, index);
    Snapshot cut = *trial->materials.snapshot;
    g_autofree Series *series = cut.series = TRY_NEW(Series, cut.series_count, error);
    g_autofree int64_t *ends = TRY_NEW(int64_t, cut.series_count, error);
    if (!series || !ends)
        return false;
    cut.series_count = cut_series(trial, steps, series, ends);
    if (cut.series_count == 0)
        return FAIL(error, ERROR_UNPROCESSABLE, "no series is longer than %zu steps; use fewer folds", steps);
    g_auto(DocumentProof) proof = {&trial->spec, .seen = cut};
    g_auto(Trained) trained = {0};
    if (!train_with_proof(&proof, NULL, work, &trained, error)) {
        g_prefix_error(error, "without the last %zu steps, ", steps);
        return false;
    }
    *fold = (Fold){true, proof.report != NULL, .uses_documents = trained.version->reads_documents};
    Work rest = work_part(work, 1, 1);
    return score(trial, trained.version, trial->materials.snapshot, steps, work->crew, &fold->report,
                 error) &&
           (!proof.is_compared || score_arms(trial, &proof, steps, &rest, fold, error));
}

static bool trial_start(Trial *trial, GError **error)
{
    const Spec *spec = trial->materials.spec;
    const Grid *grid = &trial->layout.grid;
    Lengths lengths;
    if (!resolve_layout(spec, trial->materials.snapshot, &trial->layout, error) ||
        !resolve_lengths(spec, grid, &lengths, error) ||
        !(trial->panel = panel_new(trial->materials.snapshot, &trial->layout, error)))
        return false;
    trial->horizon = lengths.horizon;
    trial->spec = *spec;
    trial->spec.whole = spec;
    trial->spec.budget_seconds /= (double)trial->count;
    trial->spec.frequency = grid->period;
    trial->spec.fold_grid = grid_is_uneven(grid) ? grid : NULL;
    /* No fold may close time that the whole data keeps open. */
    trial->spec.has_skip_closed = true;
    trial->spec.skip_closed = grid_skips(grid);
    size_t channels = trial->layout.channel_count;
    trial->spec.known = trial->known =
        layout_fields(&trial->layout, channels - trial->layout.known_count, channels);
    return true;
}

static void transfer_input(Archive *archive, void *context, size_t index)
{
    Trial *trial = context;
    archive_positive(archive, &trial->count, TRIAL_MAX_FOLDS);
    materials_transfer(archive, &trial->materials);
    if (archive->loading && archive_ok(archive))
        archive_require(archive, index < trial->count && trial_start(trial, NULL));
}

static void transfer_result(Archive *archive, void *context, size_t index)
{
    Fold *fold = &((Trial *)context)->folds[index];
    archive_bool(archive, &fold->is_done);
    archive_bool(archive, &fold->has_documents);
    archive_bool(archive, &fold->uses_documents);
    report_transfer(archive, &fold->report);
    for (DocumentArm arm = 0; arm < ARM_COUNT; arm++)
        report_transfer(archive, &fold->arms[arm]);
}

const PartType fold_parts = {.name = "folds",
                             .context_size = sizeof(Trial),
                             .run = run_fold,
                             .transfer_input = transfer_input,
                             .transfer_result = transfer_result,
                             .clear = trial_clear};

static json_t *describe_fold(const Trial *trial, size_t index)
{
    const Fold *fold = &trial->folds[index];
    json_t *entry = report_to_json(&fold->report);
    json_object_set_new(entry, "steps_before_end", json_integer((json_int_t)steps_before_end(trial, index)));
    if (fold->has_documents)
        json_object_set_new(entry, "uses_documents", json_boolean(fold->uses_documents));
    return entry;
}

static json_t *describe(const Trial *trial, const Work *work)
{
    Report total = {0}, arms[ARM_COUNT] = {0};
    json_int_t with_documents = 0;
    json_t *entries = json_array();
    for (size_t index = 0; index < trial->count; index++) {
        const Fold *fold = &trial->folds[index];
        if (!fold->is_done)
            continue;
        report_merge(&total, &fold->report);
        for (DocumentArm arm = 0; arm < ARM_COUNT; arm++)
            report_merge(&arms[arm], &fold->arms[arm]);
        with_documents += fold->uses_documents;
        json_array_insert_new(entries, 0, describe_fold(trial, index));
    }
    json_t *report = report_to_json(&total);
    json_object_update_new(report, json_pack("{so sb sb}", "folds", entries, "independent", true,
                                             "out_of_time", work_signal(work) == WORK_OUT_OF_TIME));
    if (arms[ARM_WITH].origins > 0) {
        json_t *documents = document_arms_to_json(arms);
        json_object_set_new(documents, "folds_used", json_integer(with_documents));
        json_object_set_new(report, "documents", documents);
    }
    return report;
}

json_t *train_trial(const Spec *spec, const Snapshot *snapshot, size_t folds, const Work *work,
                    GError **error)
{
    if (spec->task != SPEC_FORECAST)
        return outcome_trial(spec, snapshot, folds, work, error);
    g_auto(Trial) trial = {{spec, .snapshot = snapshot}, .count = folds};
    bool done = trial_start(&trial, error) &&
                parts_run(&(PartSet){&fold_parts, &trial, fold_costs(folds, &trial.spec)}, work, error);
    return done ? describe(&trial, work) : NULL;
}
