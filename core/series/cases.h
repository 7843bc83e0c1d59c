/* Items as the rows of a table: what an outcome is predicted from. This is the one place where an item's
 * `cutoff` is applied, and where its label is taken out of its attributes. Cases borrow their snapshot, and
 * any thread may read them. */
#pragma once

#include "core/series/snapshot.h"

/* The points of one field of one item, at their own times. */
typedef struct {
    size_t count;         /* 0 where the item has none */
    const int64_t *times; /* [count] ascending */
    const double *values; /* [count] finite */
} Chart;

typedef struct {
    const char *item;
    const Chart *charts; /* [field_count] none has a point after `end` */
    /* Windows look back from here: the item's cutoff, or else its newest point. 0 if it has neither. */
    int64_t end;
    AttributeRow attributes; /* without the label and the cutoff */
    int64_t span;            /* from the first point of its own to `end`; 0 if it has none */
} Case;

typedef struct {
    Timeline timeline;
    const char *const *fields; /* [field_count] as in training, whichever items these are */
    size_t field_count;
    Case *cases;
    size_t count;
} Cases;

#define CUTOFF_ATTRIBUTE "cutoff"

/* The items that have a point or an attribute, in strcmp order, but for the item "", whose fields belong to
 * all. The names are borrowed; the array, which ends with NULL, is for g_free. */
const char **cases_items(const Snapshot *snapshot, GError **error);
/* The fields of which these items have a point by their cutoffs, in strcmp order, without one named `label`.
 * A field of categories gives FIELD=CATEGORY for each of its commonest, with charts of 0 and 1. For
 * g_strfreev. */
char **cases_fields(const Snapshot *snapshot, const char *const *items, const char *label, GError **error);
/* A case for each of `items`. It borrows those and `fields` (in strcmp order), which both end with NULL.
 * ERROR_UNPROCESSABLE for a cutoff that is not a time of the dataset. */
Cases *cases_new(const Snapshot *snapshot, const char *const *items, const char *const *fields,
                 const char *label, GError **error);
void cases_free(Cases *cases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cases, cases_free)

/* A chart without the shared points from before the case's span, if it has one. Windows and steps are sized
 * on these, lest years of weather make them too coarse for items that last a day. */
Chart case_chart_in_span(const Case *one, size_t field);
size_t cases_point_count(const Cases *cases);
