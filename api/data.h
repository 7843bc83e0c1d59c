/* What the handlers of points, documents and attributes share. */
#pragma once

#include "api/formats/format.h"
#include "api/formats/table.h"
#include "api/server/request.h"
#include "storage/datasets.h"
#include "storage/filter.h"

#define DEFAULT_PAGE 10000
#define LARGEST_PAGE 1000000

/* The parameters that a table of points is read with. */
#define POINTS_PARAMS \
    "field", "value", "timezone", "time_unit", "date_order", "first_year", "decimal", "units", "wide", \
        "duplicates"
#define POINTS_REPEATABLE "time", "item", "columns", "categories", "missing"

/* The charset that Content-Type names, for g_free; NULL for none, and for UTF-8. */
char *data_charset(const Request *request);
/* These two use the body up. The first reads it as a table of points that belongs to no dataset. */
Table *data_read_lone_table(Request *request, GError **error);
/* Reads the body as the dataset has had its tables read so far. */
Table *data_read_table(Request *request, TableKind kind, GError **error);
/* Reads part of a body, in UTF-8, as a post to `dataset` would be read, with only these of the query's
 * parameters. */
Table *data_read_part(Request *request, GBytes *part, TableKind kind, const DatasetRecord *dataset,
                      const char *const *params, GError **error);

typedef struct {
    Filter filter;
    size_t limit;
    Format format;
    const char *after; /* where the last page ended; NULL for the first */
} Listing;

/* Sets those ends of the filter that `from` and `to` give. */
bool data_read_span(Request *request, const Timeline *timeline, Filter *filter, GError **error);
/* `name` is the parameter that gives the filter's names: field, id or name. */
bool data_read_listing(Request *request, const char *name, Listing *listing, GError **error);
/* Takes the reference to `body`, and fails if that is NULL. */
bool data_reply_listing(Request *request, const Listing *listing, GBytes *body);

/* Reads the integer and the colon that *cursor starts with, and moves past them. */
bool data_cursor_number(const char **cursor, int64_t *number);
bool data_refuse_cursor(GError **error);

typedef bool Deleter(Store *store, const char *dataset, const Filter *filter, size_t *deleted,
                     GError **error);
/* The whole of a DELETE by filter. */
bool data_delete(Request *request, const char *name, Deleter *deleter, GError **error);
