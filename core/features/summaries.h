/* The points of a field as a fixed number of columns: statistics over nested windows that look back from the
 * case's end, on the points' own times. docs/outcomes.md defines each. A Summaries is a value. */
#pragma once

#include "core/base/archive.h"
#include "core/series/cases.h"

enum {
    SUMMARY_MOST_WINDOWS = 4,
    SUMMARY_OF_FIELD = 2,   /* columns that come first: the last value, and the time since */
    SUMMARY_OF_WINDOW = 13, /* columns that follow for each window, the longest first */
    SUMMARY_MOST_COLUMNS = SUMMARY_OF_FIELD + SUMMARY_MOST_WINDOWS * SUMMARY_OF_WINDOW,
};

typedef struct {
    bool counts_steps;
    size_t window_count; /* at least 1; the last windows may be dropped by lowering it */
    /* Descending. Window w holds the times in (end - lengths[w], end], but the first holds every point, and
     * its length is only that of a typical case. */
    int64_t lengths[SUMMARY_MOST_WINDOWS];
} Summaries;

/* Round lengths that suit the cases' spans and the spacing of their points. No value is read. */
Summaries summaries_choose(const Cases *cases);
void summaries_transfer(Archive *archive, Summaries *summaries);

/* The columns of one field. */
static inline size_t summaries_width(const Summaries *summaries)
{
    return SUMMARY_OF_FIELD + summaries->window_count * SUMMARY_OF_WINDOW;
}

/* Fills out[summaries_width] with finite numbers, or NaN where the points are too few. */
bool summaries_compute(const Summaries *summaries, const Chart *chart, int64_t end, double *out,
                       GError **error);

/* For g_free: "mean of HR over the last 24 h", and "HR_mean_24h". */
char *summaries_describe(const Summaries *summaries, const char *field, size_t column);
char *summaries_short_name(const Summaries *summaries, const char *field, size_t column);
