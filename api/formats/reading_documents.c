/* A table of documents, one in each row. */
#include "api/formats/embedding_cell.h"
#include "api/formats/groups.h"
#include "api/formats/roles.h"
#include "api/formats/time_column.h"
#include "core/base/account.h"
#include "core/base/memory.h"
#include "core/series/calendar.h"
#include "core/series/period.h"

/* A table is one transaction, for which all other writes wait. */
#define MOST_DOCUMENTS 2000000
#define LONGEST_TEXT (16 << 20)
/* With its digest, and the allocator's share of its strings. */
#define BYTES_PER_DOCUMENT (sizeof(Document) + 100)

typedef struct {
    Joined time, about, item, text;
    Column *id, *embedding;
} DocumentRoles;

static Column *take(Column *column)
{
    if (column)
        column->is_taken = true;
    return column;
}

static Joined take_joined(Column *column)
{
    return (Joined){{take(column)}, column != NULL};
}

static bool settle_roles(Reading *reading, DocumentRoles *roles)
{
    if (!roles_stated(reading, "time", &roles->time) || !roles_stated(reading, "item", &roles->item) ||
        !roles_stated(reading, "text", &roles->text))
        return false;
    if (!reading_parameter(reading, "text")) {
        roles->text = reading_recall_role(reading, "text");
        if (!roles->text.count)
            roles->text = take_joined(ROLES_FIND(reading, "text"));
    }
    reading_assign_role(reading, "text", &roles->text);
    roles->about = take_joined(ROLES_FIND(reading, "about"));
    roles->embedding = take(ROLES_FIND(reading, "embedding"));
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    if (!roles_settle_time(reading, &roles->time) || !roles_settle_item(reading, &roles->item))
        return false;
    roles->id = take(ROLES_FIND(reading, "id"));
    if (!roles->text.count && !roles->embedding)
        return FAIL(
            reading->error, ERROR_INVALID,
            "documents need a column named text or embedding; name the columns of the text with text=");
    if (!roles_remaining(reading, others))
        return false;
    for (size_t i = 0; i < others->len; i++) {
        const char *name = ((const Column *)others->pdata[i])->name;
        reading_list(reading, "ignored", name);
        reading_warn(reading, "column \"%s\" is left out; add it to text= or item= to use it", name);
    }
    return true;
}

static bool parse_delay(const Reading *reading, Period *delay)
{
    const char *text = reading_parameter(reading, "delay");
    *delay = (Period){0};
    if (text && !period_parse(text, delay, reading->error)) {
        g_prefix_error(reading->error, "delay: ");
        return false;
    }
    bool counts_steps = reading->snapshot->timeline.counts_steps;
    return !delay->count || counts_steps == (delay->unit == PERIOD_STEPS) ||
           FAIL(reading->error, ERROR_INVALID, "delay must be %s",
                counts_steps ? "a whole number, since this dataset counts steps"
                             : "a period with a unit, such as 5w");
}

/* Of a repeated local time, the later: a document must not be seen before it was known. */
static int64_t time_at(const TimeColumn *times, size_t row)
{
    return !times->times ? NO_TIME : times->times[row] + (times->repeats ? times->repeats[row] * MINUTE : 0);
}

static bool read_times(Reading *reading, const DocumentRoles *roles)
{
    g_auto(TimeColumn) times = {0};
    g_auto(TimeColumn) abouts = {0};
    const Timeline *timeline = &reading->snapshot->timeline;
    Period delay;
    if (!time_column_read(reading, &roles->time, &times) ||
        (roles->about.count && !time_column_read(reading, &roles->about, &abouts)) ||
        !parse_delay(reading, &delay))
        return false;
    for (size_t row = 0; row < reading->sheet->rows; row++) {
        Document *document = &reading->snapshot->documents[row];
        int64_t time = time_at(&times, row), about = time_at(&abouts, row);
        if (time == NO_TIME)
            return READING_FAIL(reading, times.column, row,
                                "the document has no time; say when it became known");
        document->about = about == NO_TIME ? time : about;
        document->time = period_add(timeline, time, delay, 1);
        if (document->time > (timeline->counts_steps ? STEP_LIMIT : CALENDAR_LAST))
            return READING_FAIL(reading, times.column, row,
                                "the delay moves this time out of range; shorten it");
    }
    return true;
}

static bool read_items(Reading *reading, const Joined *item)
{
    g_auto(Groups) groups = {0};
    if (!groups_find(reading, item, &(Joined){0}, &groups))
        return false;
    for (const Group *group = groups.groups; group < groups.groups + groups.count; group++) {
        if (!account_charge(group->count * strlen(group->item), reading->error))
            return false;
        for (size_t i = 0; *group->item && i < group->count; i++)
            reading->snapshot->documents[groups.rows[group->start + i]].item = g_strdup(group->item);
    }
    return true;
}

/* Appends the cell to `*text`, on a new line if there is some already. */
static bool append_text(const Reading *reading, const Column *column, Cell cell, char **text)
{
    if (cell.type == CELL_VECTOR)
        return READING_FAIL(reading, column, cell.row, "this is a list; give text");
    cell = sheet_unguard(reading->sheet, cell);
    size_t before = *text ? strlen(*text) + 1 : 0;
    if (before + cell.length > LONGEST_TEXT)
        return READING_FAIL(reading, column, cell.row,
                            "a document's text may take at most %d bytes; split it", LONGEST_TEXT);
    if (!account_charge(cell.length, reading->error))
        return false;
    char *longer = TRY_NEW(char, before + cell.length + 1, reading->error);
    if (!longer)
        return false;
    if (before)
        *stpcpy(longer, *text) = '\n';
    memcpy(longer + before, cell.text, cell.length);
    g_free(*text);
    *text = longer;
    return true;
}

static bool read_texts(Reading *reading, const DocumentRoles *roles)
{
    Document *documents = reading->snapshot->documents;
    for (Cell cell = column_first(roles->id); cell.text; cell_next(&cell)) {
        if (cell.length > SHEET_MAX_NAME)
            return READING_FAIL(reading, roles->id, cell.row, "an id may take at most %d bytes",
                                SHEET_MAX_NAME);
        if (!append_text(reading, roles->id, cell, &documents[cell.row].id))
            return false;
    }
    for (size_t i = 0; i < roles->text.count; i++)
        for (Cell cell = column_first(roles->text.columns[i]); cell.text; cell_next(&cell))
            if (!append_text(reading, roles->text.columns[i], cell, &documents[cell.row].text))
                return false;
    return true;
}

static bool read_embeddings(Reading *reading, const Column *column)
{
    Snapshot *snapshot = reading->snapshot;
    g_auto(Output) floats = {0};
    for (Cell cell = column_first(column); cell.text; cell_next(&cell)) {
        if (cell_is_missing(cell))
            continue;
        const char *fault = embedding_cell_parse(sheet_unguard(reading->sheet, cell_trim(cell)), &floats);
        size_t width = floats.length / sizeof(float);
        if (fault)
            return READING_FAIL(reading, column, cell.row, "%s %s", cell_excerpt(cell).text, fault);
        if (width == 0)
            continue;
        if (snapshot->embedding_width && width != snapshot->embedding_width)
            return READING_FAIL(
                reading, column, cell.row,
                "this embedding has %zu numbers and those above have %zu; make them all with one model",
                width, snapshot->embedding_width);
        snapshot->embedding_width = width;
        if (!account_charge(floats.length, reading->error))
            return false;
        float *embedding = snapshot->documents[cell.row].embedding = TRY_NEW(float, width, reading->error);
        if (!embedding)
            return false;
        memcpy(embedding, floats.data, floats.length);
    }
    json_object_set_new(reading->read_as, "embedding_width",
                        json_integer((json_int_t)snapshot->embedding_width));
    return true;
}

bool reading_documents(Reading *reading)
{
    DocumentRoles roles;
    Snapshot *snapshot = reading->snapshot;
    if (reading->sheet->rows > MOST_DOCUMENTS)
        return FAIL(reading->error, ERROR_TOO_LARGE,
                    "a table may hold at most %d documents; post it in parts", MOST_DOCUMENTS);
    if (!settle_roles(reading, &roles) ||
        !account_charge(reading->sheet->rows * BYTES_PER_DOCUMENT, reading->error) ||
        !(snapshot->documents = TRY_NEW(Document, reading->sheet->rows, reading->error)))
        return false;
    snapshot->document_count = reading->sheet->rows;
    if (!read_times(reading, &roles) || !read_items(reading, &roles.item) || !read_texts(reading, &roles) ||
        !read_embeddings(reading, roles.embedding))
        return false;
    for (size_t row = 0; row < snapshot->document_count; row++)
        if (!snapshot->documents[row].text && !snapshot->documents[row].embedding)
            return READING_FAIL(
                reading, roles.embedding ? roles.embedding : roles.text.columns[0], row,
                "the document has neither text nor an embedding; give one, or remove the row");
    return true;
}
