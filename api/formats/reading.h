/* One reading of one table: its cells, the request's parameters, what the dataset remembers, and what there
 * is to report. Private to the reader. Its functions report a failure in `error` and give false or NULL.
 *
 * The memory is stored, so its form must stay readable. It has a JSON object for each kind of table, since a
 * column "time" of documents need not be written as that of points is. In it, "time", "item", "field" and
 * "text" each list the sets of columns that have had that role, newest first. "columns" has an object of
 * notes for each column name: "as" (number, item, category, text or skip), the parameters that settled it,
 * "unit" (its percent or currency sign), "dataset_zone" (at the time of its "timezone"), "near_1970" (small
 * epochs were stated to be such), "short_months" (Jul-20 was shown to be a month) and
 * "only_name" (what filled it in the last post, if it may name the item). The note "holds" (categories or
 * numbers) is kept under the name of a field of points, whether or not that was a column. */
#pragma once

#include "api/formats/sheet.h"
#include "api/formats/table.h"

#define READING_MAX_JOINED 16

/* Columns whose cells are joined into one time or one name. */
typedef struct {
    Column *columns[READING_MAX_JOINED];
    size_t count;
} Joined;

typedef struct {
    const TableRequest *request;
    Sheet *sheet;
    Snapshot *snapshot;
    GPtrArray *times; /* as in the Table */
    json_t *memory, *read_as;
    json_t *last_notes;          /* those that `memory` was given last */
    size_t unrecalled;           /* columns that the dataset remembers, and that are left out of `memory` */
    const json_t *points_memory; /* may be NULL */
    GError **error;
    bool has_times;        /* whether the snapshot's timeline is settled */
    size_t name_bytes;     /* see reading_charge_names */
    char decimal_sign;     /* what the table's numbers show, if they agree; otherwise 0 */
    bool has_dotted_dates; /* as where commas are decimal */
} Reading;

#define READING_FAIL(reading, column, row, ...) \
    SHEET_FAIL((reading)->sheet, column, row, (reading)->error, __VA_ARGS__)

const char *reading_parameter(const Reading *reading, const char *name);
/* A parameter if it is given, which is then noted for the column; otherwise the column's note, or NULL. */
const char *reading_setting(Reading *reading, const Column *column, const char *name);
/* The columns that a parameter names, appended to `columns`. */
bool reading_named_columns(Reading *reading, const char *parameter, GPtrArray *columns);

/* A note lasts until it is replaced. */
const char *reading_recall(const Reading *reading, const Column *column, const char *key);
bool reading_recalls(const Reading *reading, const Column *column, const char *key, const char *value);
void reading_note(Reading *reading, const Column *column, const char *key, const char *value);
/* Whether the field was read as categories before. `categories=` may name such a one although the table lacks
 * it, as a feed with a fixed URL does when a row has no holiday. */
bool reading_recalls_categories(const Reading *reading, const char *field, size_t length);
/* The newest set of columns that had this role and are all here and free. Items are the same throughout a
 * dataset, so the columns that name them in points do so in any table. */
Joined reading_recall_role(const Reading *reading, const char *role);
/* Marks the columns as taken, and remembers their role. */
void reading_assign_role(Reading *reading, const char *role, const Joined *joined);

/* The newest point that the dataset has of this series; its time is TIME_EARLIEST if there is none.
 * A category comes in the table's own codes, or as a value that is none of them. */
bool reading_newest_stored(const Reading *reading, const Series *series, int64_t *time, double *value);

/* Adds to the failure that has just been set that `categories=` would keep this column or field. */
void reading_suggest_categories(Reading *reading, const char *name);

/* Every series and attribute has its own copies of two names, so a small table can ask for much memory.
 * Counts them, and fails past a limit. */
bool reading_charge_names(Reading *reading, const char *item, const char *name);

/* Sets a key of `read_as`, or appends to a list in it. */
void reading_report(Reading *reading, const char *key, const char *value);
void reading_list(Reading *reading, const char *key, const char *value);
/* Sets the column's entry in an object of `read_as`, and takes the reference to `value`. */
void reading_describe(Reading *reading, const char *key, const Column *column, json_t *value);
void reading_warn(Reading *reading, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Each fills the snapshot from a sheet that has rows. */
bool reading_points(Reading *reading);
bool reading_documents(Reading *reading);
bool reading_attributes(Reading *reading);
