/* Tells closed slots from gaps. */
#include "core/series/timetable_infer.h"

#include <math.h>

#include "core/base/statistics.h"
#include "core/series/zone.h"

#define WEEKS_READ 26
#define LEAST_CYCLES 3
/* The chance that gaps alone close a slot: one that never had a point, and one that had. */
#define RISK_UNUSED 0.01
#define RISK_USED 0.001
/* A slot is in use from this many recent points on. A lone one may be a stray. */
#define POINTS_OF_USE 2
/* Lone points are strays only in series this long, and in up to two slots or this share of those in use. */
#define LEAST_POINTS_BESIDE_A_STRAY 10
#define MOST_STRAYS 0.05
/* Closed time has to absorb an hour that the clocks skip. */
#define LEAST_CLOSED HOUR

/* How one place in a daily or weekly cycle has fared. */
typedef struct {
    int filled, empty;
    int quiet; /* of the empty ones, those since the last filled one */
} Tally;

typedef struct {
    int64_t week, day;   /* in slots */
    int64_t first, last; /* the slots that were read */
    bool *filled;        /* [last + 1 - first] whether any series has a point there */
    uint8_t *uses;       /* [week] points there in each series' own last three weeks, up to POINTS_OF_USE */
    Tally *weekly;       /* [week] */
    Tally *daily;        /* [day] */
} Attendance;

static void attendance_clear(Attendance *attendance)
{
    g_free(attendance->filled);
    g_free(attendance->uses);
    g_free(attendance->weekly);
    g_free(attendance->daily);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attendance, attendance_clear)

/* False as soon as every slot proves to be in use, which is soon on most data. */
static bool attendance_take(Attendance *seen, const Timetable *slots, GTimeZone *zone,
                            const Series *const *series, size_t count)
{
    int64_t unused = seen->week;
    for (size_t s = 0; s < count; s++) {
        int64_t recent = INT64_MIN;
        for (size_t k = series[s]->count; k-- > 0 && unused > 0;) {
            int64_t slot = timetable_slot_at(slots, zone_clock(zone, series[s]->times[k]));
            recent = MAX(recent, slot + 1 - LEAST_CYCLES * seen->week);
            if (slot < MIN(recent, seen->first))
                break;
            if (slot >= seen->first && slot <= seen->last)
                seen->filled[slot - seen->first] = true;
            uint8_t *uses = &seen->uses[floor_modulo(slot, seen->week)];
            if (slot < recent || *uses == POINTS_OF_USE)
                continue;
            *uses = series[s]->count < LEAST_POINTS_BESIDE_A_STRAY ? POINTS_OF_USE : *uses + 1;
            unused -= *uses == POINTS_OF_USE;
        }
    }
    return unused > 0;
}

/* A gap of a whole cycle is an outage, and says nothing of any place in that cycle. */
static void tally_cycle(const Attendance *seen, int64_t cycle, Tally *tallies)
{
    int64_t previous = INT64_MIN, oldest = INT64_MAX, longest_gap = 1;
    for (int64_t slot = seen->first; slot <= seen->last; slot++) {
        if (!seen->filled[slot - seen->first])
            continue;
        if (previous >= slot - cycle) {
            longest_gap = MAX(longest_gap, slot - previous);
            for (int64_t gap = previous + 1; gap < slot; gap++) {
                tallies[floor_modulo(gap, cycle)].empty++;
                tallies[floor_modulo(gap, cycle)].quiet++;
            }
        }
        tallies[floor_modulo(slot, cycle)].filled++;
        tallies[floor_modulo(slot, cycle)].quiet = 0;
        oldest = MIN(oldest, slot);
        previous = slot;
    }
    /* Three working weeks have only two weekends between them. */
    for (int64_t place = 0; place < cycle && previous - oldest + longest_gap >= LEAST_CYCLES * cycle; place++)
        tallies[place].quiet += tallies[place].filled == 0;
}

/* Whether the slot's only point is a recent one, in a month or more of weeks. */
static bool has_lone_point(const Attendance *seen, int64_t slot)
{
    return seen->uses[slot] == 1 && seen->weekly[slot].filled == 1 &&
           seen->weekly[slot].empty >= LEAST_CYCLES;
}

/* A few lone points are strays, which open nothing. Many are new opening hours. */
static void discount_strays(Attendance *seen)
{
    double lone = 0, used = 0;
    for (int64_t slot = 0; slot < seen->week; slot++) {
        lone += has_lone_point(seen, slot);
        used += seen->uses[slot] > 0;
    }
    for (int64_t slot = 0; slot < seen->week && lone <= fmax(2, MOST_STRAYS * used); slot++) {
        if (has_lone_point(seen, slot)) {
            seen->uses[slot] = 0;
            seen->weekly[slot].quiet = seen->weekly[slot].empty;
        }
    }
}

/* For how many cycles the slot has been empty; 0 if that is too few to close it. A time of day that is used
 * on any day is judged by the week, or a long weekend would close it. */
static int quiet_cycles(const Attendance *seen, int64_t slot)
{
    const Tally *daily = &seen->daily[slot % seen->day];
    int quiet = MAX(seen->weekly[slot].quiet, daily->filled ? 0 : daily->quiet);
    return seen->uses[slot] || quiet < LEAST_CYCLES ? 0 : quiet;
}

/* How often a slot that is in use has no point, at the worse times of day: where rows come only when
 * something happens, a slow night is not a closed one. `used` gets the number of such slots. */
static double miss_rate(const Attendance *seen, double *used)
{
    g_autofree double *rates = g_new(double, seen->week);
    size_t count = 0;
    for (int64_t time = 0; time < seen->day; time++) {
        double empty = 0, all = 0;
        size_t first = count;
        for (int64_t slot = time; slot < seen->week; slot += seen->day) {
            const Tally *tally = &seen->weekly[slot];
            /* A slot that may have closed counts for the time before, unless it only had a stray point. */
            bool is_quiet = quiet_cycles(seen, slot) > 0;
            if (tally->filled <= is_quiet)
                continue;
            int missed = tally->empty - (is_quiet ? tally->quiet : 0);
            empty += missed;
            all += missed + tally->filled;
            count++;
        }
        for (size_t k = first; k < count; k++)
            rates[k] = empty / all;
    }
    *used = (double)count;
    return count ? quantile_of(rates, count, 0.9) : 1;
}

/* Returns how many slots it closed. A long stretch of empty ones is less likely an accident than one. */
static int64_t close_slots(const Attendance *seen, bool *is_open)
{
    double used, misses = miss_rate(seen, &used);
    int64_t start = floor_modulo(seen->last, seen->week), closed = 0;
    /* Stretches are taken from an open slot on, and the newest point may be a stray. */
    for (int64_t k = 0; k < seen->week && quiet_cycles(seen, start); k++)
        start = (start + 1) % seen->week;
    for (int64_t from = start, end; from < start + seen->week; from = end + 1) {
        for (end = from; end < start + seen->week && quiet_cycles(seen, end % seen->week);)
            end++;
        is_open[end % seen->week] = true;
        for (int64_t k = from; k < end; k++) {
            int64_t slot = k % seen->week;
            double risk = seen->weekly[slot].filled ? RISK_USED : RISK_UNUSED * (double)(end - from);
            is_open[slot] = used * pow(misses, quiet_cycles(seen, slot)) > risk;
            closed += !is_open[slot];
        }
    }
    return closed;
}

Timetable timetable_infer(GTimeZone *zone, int64_t length, int64_t start, const Series *const *series,
                          size_t count)
{
    int64_t newest = TIME_EARLIEST;
    for (size_t s = 0; s < count; s++)
        newest = series[s]->count ? MAX(newest, series[s]->times[series[s]->count - 1]) : newest;
    if (length < TIMETABLE_SHORTEST_SLOT || DAY % length != 0 || newest == TIME_EARLIEST)
        return (Timetable){0};
    Timetable timetable = {length, start, .slots = (uint16_t)(WEEK / length)};
    g_auto(Attendance) seen = {timetable.slots, .day = DAY / length};
    seen.last = timetable_slot_at(&timetable, zone_clock(zone, newest));
    seen.first = seen.last + 1 - WEEKS_READ * seen.week;
    seen.filled = g_new0(bool, seen.last + 1 - seen.first);
    seen.uses = g_new0(uint8_t, seen.week);
    if (!attendance_take(&seen, &timetable, zone, series, count))
        return (Timetable){0};
    tally_cycle(&seen, seen.week, seen.weekly = g_new0(Tally, seen.week));
    tally_cycle(&seen, seen.day, seen.daily = g_new0(Tally, seen.day));
    discount_strays(&seen);
    g_autofree bool *is_open = g_new0(bool, seen.week);
    bool closes = close_slots(&seen, is_open) * length >= LEAST_CLOSED && timetable_fill(&timetable, is_open);
    return closes ? timetable : (Timetable){0};
}
