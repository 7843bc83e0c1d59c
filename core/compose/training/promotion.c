#include "core/compose/training/promotion.h"

#include "core/base/memory.h"
#include "core/compose/version/outlook.h"
#include "core/evaluate/held_points.h"

/* The same target in another panel of the same items, whose covariates may take other channels. */
static const Track *counterpart(const Panel *other, const Track *target)
{
    return panel_track(other, target->item, target->channel);
}

/* Moves each split past the active version's data, and returns the most steps that any target has left. */
static size_t split_after_active(const Backtest *held, const Version *active, const Panel *as_active,
                                 int64_t *splits)
{
    int64_t most = 0;
    for (size_t t = 0; t < held->panel->track_count; t++) {
        const Track *track = &held->panel->tracks[t];
        splits[t] = held->splits[t];
        if (!panel_is_target(held->panel, track))
            continue;
        const Track *theirs = counterpart(as_active, track);
        if (theirs->id != TRACK_UNKNOWN) {
            int64_t next = grid_index(&theirs->grid, active->series[theirs->id].newest) + 1;
            if (active->layout.irregular)
                next = grid_index(&track->grid, grid_cell_start(&theirs->grid, next) - 1) + 1;
            splits[t] = MAX(splits[t], next);
        }
        most = MAX(most, track_end(track) - splits[t]);
    }
    return (size_t)most;
}

/* As backtest_origin_loss, but at the points' own times where they are irregular. */
static double origin_loss(const Backtest *fresh, const Outlook *outlook, size_t position)
{
    if (outlook_is_stepwise(outlook))
        return backtest_origin_loss(fresh, position, outlook_points(outlook, position).mean);
    size_t most = held_points_most(fresh->horizon);
    g_autofree int64_t *places = g_new(int64_t, most);
    g_autofree double *actual = g_new(double, most);
    g_autofree Marginal *marginals = g_new(Marginal, most);
    size_t count = held_points(fresh->panel, &fresh->origins[position], fresh->horizon, places, actual);
    outlook_at(outlook, position, places, count, marginals);
    double sum = 0, scale = fresh->scales[backtest_track(fresh, position)];
    for (size_t k = 0; k < count; k++)
        sum += fabs(actual[k] - marginal_at(&marginals[k], MARGINAL_MEDIAN));
    return count > 0 && scale > 0 ? sum / (double)count / scale : NAN;
}

static void compare(Trained *trained, const Backtest *fresh, const Outlook *ours, const Outlook *theirs)
{
    double count = 0, new_loss = 0, old_loss = 0, squares = 0;
    for (size_t o = 0; o < fresh->count; o++) {
        double new_one = origin_loss(fresh, ours, o), old_one = origin_loss(fresh, theirs, o);
        if (isnan(new_one - old_one))
            continue;
        count++;
        new_loss += new_one;
        old_loss += old_one;
        squares += (new_one - old_one) * (new_one - old_one);
    }
    if (count == 0) {
        promotion_settle(trained, true, g_strdup("no held-out value can tell it from the active version"));
        return;
    }
    double gap = (new_loss - old_loss) / count, deviation = sqrt(fmax(squares / count - gap * gap, 0));
    double horizons = CLAMP(fresh->independent / sqrt((double)fresh->horizon), 1, count);
    /* One horizon has no spread to show, so the errors' own size stands in for it. */
    deviation = fmax(deviation, old_loss / count / (4 * horizons));
    bool worse = new_loss > PROMOTION_WORSE_BY * old_loss &&
                 gap > PROMOTION_ERRORS * deviation / sqrt(horizons) + 1e-3;
    promotion_settle(
        trained, !worse,
        g_strdup_printf("it is %s the active version on held-out steps that neither was fitted to: MASE %.3g "
                        "against %.3g, over %.0f origins",
                        worse ? "clearly worse than" : "not clearly worse than", new_loss / count,
                        old_loss / count, count));
}

static bool judge(Trained *trained, const Backtest *fresh, const Version *active, const Panel *as_active,
                  Crew *crew, GError **error)
{
    g_autofree Origin *origins = TRY_NEW(Origin, fresh->count, error);
    if (!origins)
        return false;
    Asking asking = held_points_asking(fresh);
    for (size_t o = 0; o < fresh->count; o++) {
        const Track *track = counterpart(as_active, fresh->origins[o].track);
        origins[o] = origin_at(as_active, track, fresh->origins[o].index);
        if (active->layout.irregular)
            origins[o].index = MAX(grid_index(&track->grid, asking.until(fresh, o) + 1) - 1, track->first);
    }
    g_auto(Outlook) ours = {trained->version, fresh->panel, fresh->origins, .count = fresh->count};
    g_auto(Outlook) theirs = {active, as_active, origins, .count = fresh->count};
    if (!outlook_ask(&ours, &asking, crew, error) || !outlook_ask(&theirs, &asking, crew, error))
        return false;
    compare(trained, fresh, &ours, &theirs);
    return true;
}

/* The usual spacing of irregular points moves as more arrive, but both versions can be asked for any times.
 */
static bool forecasts_the_same(const Version *ours, const Version *theirs)
{
    Layout on_our_grid = theirs->layout;
    if (ours->layout.irregular != theirs->layout.irregular)
        return false;
    on_our_grid.grid = ours->layout.irregular ? ours->layout.grid : theirs->layout.grid;
    return layout_matches(&ours->layout, &on_our_grid) &&
           (ours->layout.irregular || ours->horizon == theirs->horizon);
}

static bool lines_up(const Panel *theirs, const Panel *ours)
{
    bool same = theirs->item_count == ours->item_count;
    for (const Track *track = ours->tracks; same && track < ours->tracks + ours->track_count; track++) {
        if (!panel_is_target(ours, track))
            continue;
        const Track *other = counterpart(theirs, track);
        same = other &&
               (ours->layout->irregular || (other->first == track->first && other->length == track->length));
    }
    return same;
}

bool promotion_decide(Trained *trained, const Backtest *held, const Version *active, const Snapshot *snapshot,
                      Crew *crew, GError **error)
{
    if (!active)
        return promotion_settle(trained, true, g_strdup("it is the first version of this spec"));
    g_autoptr(Panel) as_active = NULL;
    if (forecasts_the_same(trained->version, active)) {
        as_active = version_lay_out(active, snapshot, held->panel->until, error);
        if (!as_active)
            return false;
    }
    if (!as_active || !lines_up(as_active, held->panel))
        return promotion_settle(
            trained, true, g_strdup("the data's fields or frequency have changed since the active version"));

    g_autofree int64_t *splits = TRY_NEW(int64_t, held->panel->track_count, error);
    if (!splits)
        return false;
    if (split_after_active(held, active, as_active, splits) < held->horizon)
        return promotion_settle(
            trained, true,
            g_strdup("less than a horizon of held-out steps is new, so the newer version wins"));
    g_auto(Backtest) fresh = {held->panel, splits, held->horizon, .season = held->season};
    const Fitted *model = &trained->version->main.model;
    bool rolled = model_reads(model) & USES_ALL_SERIES ? backtest_roll_together(&fresh, held, model, error)
                                                       : backtest_roll(&fresh, MAX(held->count, 1), error);
    return rolled && judge(trained, &fresh, active, as_active, crew, error);
}
