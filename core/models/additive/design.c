#include "core/models/additive/design.h"

#include "core/base/simd.h"
#include "core/series/zone.h"

/* The newest fifth has no changepoint, so the slope that is extended rests on enough values. */
#define CHANGING_SHARE 0.8
#define VALUES_PER_CHANGEPOINT 4
#define MOST_TURNS 12
/* Where a cycle holds a shorter one, as the week does the day, its harmonics go up to this multiple of the
 * shorter one's, so that the days can differ in shape. */
#define NESTED_TURNS 3
#define MOST_NESTED 14
#define YEAR (12 * (int64_t)MEAN_MONTH)

/* How often the cycle holds an earlier one of the design, at the fewest; 0 if it holds none evenly. */
static size_t nesting(const Design *design, Cycle cycle)
{
    size_t fewest = 0;
    for (size_t c = 0; c < design->cycle_count; c++) {
        double times = cycle.steps / design->cycles[c].steps;
        if (fabs(times - round(times)) < 1e-9 && (fewest == 0 || times < (double)fewest))
            fewest = (size_t)round(times);
    }
    return fewest;
}

static void add_cycle(Design *design, Cycle cycle, size_t present)
{
    /* Two years of days or weeks fall a little short of two mean years. */
    if (cycle.steps < 2 || (double)design->span < 1.99 * cycle.steps)
        return;
    for (size_t c = 0; c < design->cycle_count; c++)
        if (fabs(design->cycles[c].steps - cycle.steps) < 1)
            return;
    size_t nested = nesting(design, cycle);
    size_t most =
        nested && nested <= MOST_NESTED ? MAX(NESTED_TURNS * nested + nested / 2, MOST_TURNS) : MOST_TURNS;
    size_t room = MIN(DESIGN_MAX_WAVES, present / 4);
    for (size_t turns = 1;
         turns <= most && 2 * (double)turns <= cycle.steps + 1e-9 && design->wave_count < room; turns++)
        if (!nested || turns % nested != 0)
            design->waves[design->wave_count++] = (Wave){design->cycle_count, turns};
    design->cycles[design->cycle_count++] = cycle;
}

static void add_calendar(Design *design, size_t present)
{
    Period period = design->grid->period;
    if (period.unit == PERIOD_MONTHS && 12 % period.count == 0)
        add_cycle(design, (Cycle){12 / period.count, .steps = 12 / (double)period.count}, present);
    if (period.unit == PERIOD_MONTHS || period.unit == PERIOD_STEPS)
        return;
    const int64_t lengths[] = {DAY, 7 * DAY, YEAR};
    /* Waves would be free to swing through closed time, so there the day and the week are seasons of steps.
     */
    for (size_t k = grid_skips(design->grid) ? 2 : 0; k < G_N_ELEMENTS(lengths); k++)
        add_cycle(design, (Cycle){lengths[k], true, (double)lengths[k] / grid_step_length(design->grid)},
                  present);
}

Design design_choose(const LocalSettings *settings, const Grid *grid, int64_t first, size_t span,
                     size_t present)
{
    Design design = {grid, first, span,
                     .changepoints = MIN(DESIGN_MAX_CHANGEPOINTS, present / VALUES_PER_CHANGEPOINT)};
    add_calendar(&design, present);
    for (size_t s = 0; s < settings->season_count; s++)
        add_cycle(&design, (Cycle){(int64_t)settings->seasons[s], .steps = (double)settings->seasons[s]},
                  present);
    design.effects = 2 * design.wave_count;
    design.columns = design.effects + DESIGN_LINE_COLUMNS + design.changepoints;
    return design;
}

/* Fills turn[2][count] with the cosine and the sine of each step's place in the cycle. */
static void fill_turn(const Design *design, Cycle cycle, int64_t from, size_t count, double *turn)
{
    const Grid *grid = design->grid;
    size_t lag = (size_t)round(cycle.steps);
    g_autofree int64_t *clocks = g_new(int64_t, count);
    for (size_t t = 0; t < count; t++) {
        int64_t index = from + (int64_t)t;
        clocks[t] = cycle.is_on_clock ? zone_clock(grid->timeline.zone, grid_time(grid, index)) : index;
        if (t >= lag && clocks[t] - clocks[t - lag] == cycle.length) {
            turn[t] = turn[t - lag];
            turn[count + t] = turn[count + t - lag];
        } else {
            sincos(2 * M_PI * (double)(clocks[t] % cycle.length) / (double)cycle.length, &turn[count + t],
                   &turn[t]);
        }
    }
}

/* Adds the angles of `turn` to those of `wave`. All are [2][count], and `out` may be `wave`. */
VECTORISED static void rotate(const double *wave, const double *turn, size_t count, double *out)
{
#pragma omp simd
    for (size_t t = 0; t < count; t++) {
        double cosine = wave[t], sine = wave[count + t];
        out[t] = cosine * turn[t] - sine * turn[count + t];
        out[count + t] = sine * turn[t] + cosine * turn[count + t];
    }
}

static void fill_waves(const Design *design, int64_t from, size_t count, double *out)
{
    const double *turn = out;
    for (const Wave *wave = design->waves; wave < design->waves + design->wave_count;
         wave++, out += 2 * count) {
        if (wave->turns == 1) {
            fill_turn(design, design->cycles[wave->cycle], from, count, out);
            turn = out;
            continue;
        }
        rotate(out - 2 * count, turn, count, out);
        for (size_t turns = wave[-1].turns + 1; turns < wave->turns; turns++)
            rotate(out, turn, count, out);
    }
}

VECTORISED static void fill_trend(const Design *design, int64_t from, size_t count, double *out)
{
    double *time = out + count, start = (double)(from - design->first),
           step = 1 / (double)MAX(design->span - 1, 1);
    for (int t = 0; t < (int)count; t++) {
        out[t] = 1;
        time[t] = (start + t) * step;
    }
    for (size_t k = 1; k <= design->changepoints; k++) {
        double *ramp = time + k * count, change = CHANGING_SHARE * (double)k / (double)design->changepoints;
#pragma omp simd
        for (size_t t = 0; t < count; t++)
            ramp[t] = MAX(time[t] - change, 0);
    }
}

void design_fill(const Design *design, int64_t from, size_t count, double *out)
{
    fill_waves(design, from, count, out);
    fill_trend(design, from, count, out + design->effects * count);
}
