/* A regular grid over a timeline: consecutive integer indices, each with a time that labels it and a cell of
 * times that fall to it. A Grid is a value. */
#pragma once

#include "core/base/archive.h"
#include "core/series/period.h"
#include "core/series/snapshot.h"
#include "core/series/timetable.h"

#define GRID_MAX_SEASONS 3

typedef struct {
    Timeline timeline;
    Period period;
    /* Points are finer than the grid, so a cell runs from its label to the next one. Otherwise a point
     * belongs to the nearest label (or the label of its own local day or month), which absorbs jitter. */
    bool folds;
    Period native; /* the points' own spacing; equal to `period` unless the grid folds */
    /* Where the labels and cells fall; private to the grid's own files. */
    int64_t phase; /* label 0, in the period's unit */
    int64_t day_of_month, time_of_day;
    int64_t second_day;  /* of the month, where a period of 15 days stands for twice a month; else 0 */
    int64_t day_start;   /* a day's cell begins this long after midnight, to keep clear of its label */
    int64_t month_start; /* a month's cell begins this many days after the 1st, likewise */
    bool on_clock;       /* see local_clock.h */
    /* If it closes any cells, only the open ones have an index, and the phase is on the local clock. */
    Timetable timetable;
    Timetable arrivals; /* if the grid folds, the slots of `native` in which points are due */
} Grid;

static inline bool grid_skips(const Grid *grid)
{
    return timetable_closes(&grid->timetable);
}

/* Whether adding the period to a label need not give the next one. */
static inline bool grid_is_uneven(const Grid *grid)
{
    return grid_skips(grid) || grid->second_day;
}

/* The grid on which these series lie, despite gaps and jitter, or the one of the `stated` period (NULL to
 * infer it). Looks at a bounded number of each series' newest points. ERROR_UNPROCESSABLE, with the remedy,
 * if the times show no regular spacing and none is stated. */
bool grid_infer(const Timeline *timeline, const Series *const *series, size_t count, const Period *stated,
                Grid *grid, GError **error);

/* Makes a grid skip the hours and weekdays in which these series have no points, as grid_infer
 * does by itself where no period is stated. */
void grid_skip_closed(Grid *grid, const Series *const *series, size_t count);

/* For points that keep to no grid: a folding one whose period is a round length near their usual spacing, or
 * the `stated` one (may be NULL). Every cell that holds a point counts as full. */
bool grid_infer_irregular(const Timeline *timeline, const Series *const *series, size_t count,
                          const Period *stated, Grid *grid, GError **error);

/* `shared` with its labels moved to where this series' newest 16 points fall (its own weekday or day of the
 * month), and indices that still denote the same weeks or months. A folding grid is returned as it is. */
Grid grid_align(const Grid *shared, const Series *series);

/* The cell that holds `time`; in closed time, the last one before it. */
int64_t grid_index(const Grid *grid, int64_t time);
/* The same, but the next cell where the timetable is closed. */
int64_t grid_index_ahead(const Grid *grid, int64_t time);
/* The same for a moment that stands for itself and not for a label, so that a day runs from midnight. */
int64_t grid_index_of_moment(const Grid *grid, int64_t time);
/* The newest index whose label is at or before `time`. */
int64_t grid_index_until(const Grid *grid, int64_t time);
int64_t grid_time(const Grid *grid, int64_t index);
/* The earliest time that falls to this cell. */
int64_t grid_cell_start(const Grid *grid, int64_t index);
/* The first time after this cell: where the next one starts, or closed time, whose points belong to none. */
int64_t grid_cell_end(const Grid *grid, int64_t index);
/* When the point is due that comes so many `points` after one at `time`, or before it if negative. */
int64_t grid_due(const Grid *grid, int64_t time, int64_t points);
/* The mean time from one step to the next, closed time included. */
double grid_step_length(const Grid *grid);
/* How many steps cover a duration, wherever it starts. */
double grid_steps_in(const Grid *grid, Period duration);
/* The first and last label of each open stretch, as "Mon 09:00 to Mon 16:00, Tue 09:00 to ...", for g_free.
 * NULL unless the grid skips. */
char *grid_describe_open(const Grid *grid);
/* When a forecast from this origin is made unless a lag is stated: the last moment of the label's local day
 * on daily and coarser grids, else the label itself. */
int64_t grid_issue_time(const Grid *grid, int64_t index);

/* The seasons that the calendar suggests, in steps, ascending (24, 168, 8766 for hours). Returns how many. */
size_t grid_seasons(const Grid *grid, size_t seasons[GRID_MAX_SEASONS]);

void grid_transfer(Archive *archive, Grid *grid);
