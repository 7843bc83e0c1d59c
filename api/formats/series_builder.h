/* Turns columns of values into series: in the order of time, with one value for each time. */
#pragma once

#include "api/formats/groups.h"
#include "api/formats/time_column.h"

typedef struct {
    Reading *reading;
    TimeColumn times;
    Groups groups;        /* the rows of each in the order of time */
    int64_t **shared;     /* [groups.count]: the times of all of a group's rows, once a series has them */
    size_t capacity;      /* of the snapshot's series */
    size_t merged;        /* values that went into another of the same time */
    GArray *open;         /* of OpenSeries */
    bool adds_categories; /* the values that are being added are codes */
} SeriesBuilder;

void series_builder_clear(SeriesBuilder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesBuilder, series_builder_clear)

bool series_builder_begin(SeriesBuilder *builder, const Joined *time, const Joined *item,
                          const Joined *field);
/* Adds a series to the snapshot for each group that has a value. A NULL item or field is the group's own. */
bool series_builder_add(SeriesBuilder *builder, const Column *column, const double *values, const char *item,
                        const char *field);
/* Fails if this column, which is no part of the item, tells the rows of one time apart. */
bool series_builder_check_no_item(const SeriesBuilder *builder, const Column *column);
/* Puts the snapshot's series in order. */
bool series_builder_finish(SeriesBuilder *builder);
