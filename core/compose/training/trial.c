/* The backtest of a whole training, in which the scored steps chose nothing. */
#include "core/base/memory.h"
#include "core/compose/outcome/training.h"
#include "core/compose/spec/resolve.h"
#include "core/compose/training/document_proof.h"
#include "core/series/document_dates.h"

typedef struct {
    Spec spec; /* borrows; with one fold's share of the budget */
    const Snapshot *snapshot;
    Layout layout;
    Panel *panel;
    Report total;
    Report arms[ARM_COUNT];
    size_t folds_with_documents; /* those whose version used them */
    json_t *folds;
} Trial;

static void trial_clear(Trial *trial)
{
    panel_free(trial->panel);
    layout_clear(&trial->layout);
    json_decref(trial->folds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

/* Fills `cut` with the series that remain when each target loses its last `steps`, and each past covariate
 * all that follows the latest of those cuts. Returns how many. */
static size_t cut_series(const Trial *trial, size_t steps, Series *cut, int64_t *ends)
{
    const Snapshot *snapshot = trial->snapshot;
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
                  Crew *crew, Report *total, Report *fold, GError **error)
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
           report_add(total, &outlook, scales, NULL, error) &&
           (!fold || report_add(fold, &outlook, scales, NULL, error));
}

/* Each arm as it would have been served, had it been chosen. */
static bool score_arms(Trial *trial, DocumentProof *proof, size_t steps, const Work *work, GError **error)
{
    Snapshot shuffled = proof->seen;
    shuffled.series = trial->snapshot->series;
    shuffled.series_count = trial->snapshot->series_count;
    g_autofree Document *moved = shuffled.documents =
        documents_shuffled(&proof->seen, trial->panel, trial->spec.seed, error);
    if (!moved)
        return false;
    for (DocumentArm arm = 0; arm < ARM_COUNT; arm++) {
        Draft *draft = document_proof_arm(proof, arm);
        if (!draft_refit(draft, work, error) ||
            !score(trial, draft->version, arm == ARM_SHUFFLED ? &shuffled : trial->snapshot, steps,
                   work->crew, &trial->arms[arm], NULL, error))
            return false;
    }
    return true;
}

static bool run_fold(Trial *trial, size_t steps, const Work *work, GError **error)
{
    Snapshot cut = *trial->snapshot;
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
    Report fold = {0};
    Work rest = work_part(work, 1, 1);
    if (!score(trial, trained.version, trial->snapshot, steps, work->crew, &trial->total, &fold, error) ||
        (proof.is_compared && !score_arms(trial, &proof, steps, &rest, error)))
        return false;
    trial->folds_with_documents += trained.version->reads_documents;
    json_t *entry = report_to_json(&fold);
    json_object_set_new(entry, "steps_before_end", json_integer((json_int_t)steps));
    if (proof.report)
        json_object_set_new(entry, "uses_documents", json_boolean(trained.version->reads_documents));
    json_array_insert_new(trial->folds, 0, entry);
    return true;
}

json_t *train_trial(const Spec *spec, const Snapshot *snapshot, size_t folds, const Work *work,
                    GError **error)
{
    if (spec->task != SPEC_FORECAST)
        return outcome_trial(spec, snapshot, folds, work, error);
    g_auto(Trial) trial = {*spec, snapshot, .folds = json_array()};
    const Grid *grid = &trial.layout.grid;
    Lengths lengths;
    if (!resolve_layout(spec, snapshot, &trial.layout, error) ||
        !resolve_lengths(spec, grid, &lengths, error) ||
        !(trial.panel = panel_new(snapshot, &trial.layout, error)))
        return NULL;
    trial.spec.budget_seconds /= (double)folds;
    trial.spec.frequency = grid->period;
    trial.spec.fold_grid = grid_is_uneven(grid) ? grid : NULL;
    /* No fold may close time that the whole data keeps open. */
    trial.spec.has_skip_closed = true;
    trial.spec.skip_closed = grid_skips(grid);
    size_t channels = trial.layout.channel_count;
    g_autofree char **known = layout_fields(&trial.layout, channels - trial.layout.known_count, channels);
    trial.spec.known = known;

    for (size_t fold = 0; fold < folds && (fold == 0 || work_signal(work) != WORK_OUT_OF_TIME); fold++) {
        Work part = work_part(work, (double)fold / (double)folds, (double)(fold + 1) / (double)folds);
        if (!run_fold(&trial, (fold + 1) * lengths.horizon, &part, error))
            return NULL;
    }
    json_t *report = report_to_json(&trial.total);
    json_object_update_new(report, json_pack("{sO sb sb}", "folds", trial.folds, "independent", true,
                                             "out_of_time", work_signal(work) == WORK_OUT_OF_TIME));
    if (trial.arms[ARM_WITH].origins > 0) {
        json_t *arms = document_arms_to_json(trial.arms);
        json_object_set_new(arms, "folds_used", json_integer((json_int_t)trial.folds_with_documents));
        json_object_set_new(report, "documents", arms);
    }
    return report;
}
