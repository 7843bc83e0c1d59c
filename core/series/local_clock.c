#include "core/series/local_clock.h"

#include "core/series/zone.h"

/* No clock goes back by more. */
#define LONGEST_REPEAT (3 * HOUR)
/* Cuts the ends of an open range to where arithmetic cannot overflow. */
#define REACH (INT64_C(1) << 60)

static int64_t label_of(const Grid *grid, int64_t index)
{
    int64_t most = REACH / grid->period.count;
    return grid->phase + CLAMP(index, -most, most) * grid->period.count;
}

/* By how many steps the clock is ahead of UTC. */
static int64_t lead_at(const Grid *grid, int64_t step)
{
    return floor_divide(zone_offset(grid->timeline.zone, label_of(grid, step)), grid->period.count);
}

int64_t local_clock_cell(const Grid *grid, int64_t step)
{
    if (!local_clock_has_steps(grid))
        return step;
    int64_t before = step - LONGEST_REPEAT / grid->period.count;
    int64_t lead = lead_at(grid, step), former = lead_at(grid, before);
    if (former <= lead)
        return step + lead;
    for (int64_t after = step; after - before > 1;) {
        int64_t middle = before + (after - before) / 2;
        *(lead_at(grid, middle) == former ? &before : &after) = middle;
    }
    return MAX(step + lead, before + former);
}

int64_t local_clock_step(const Grid *grid, int64_t cell)
{
    if (!local_clock_has_steps(grid))
        return cell;
    GTimeZone *zone = grid->timeline.zone;
    int64_t period = grid->period.count, label = label_of(grid, cell);
    int64_t time = zone_first_instant(zone, label + floor_modulo(zone_offset(zone, label), period));
    return floor_divide(time - grid->phase + period - 1, period);
}
