#include "api/formats/groups.h"

#include "core/base/account.h"
#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/text_hash.h"

#define MOST_GROUPS 2000000
#define BYTES_BESIDE_KEY 48
/* No UTF-8 text has this byte, so it can stand between the item and the field in a key. */
#define KEY_BREAK '\xff'

typedef struct {
    const char *text;
    size_t length;
} Spelt;

/* Tables are mostly sorted by series or by time. Either way, a group is followed by the one that followed it
 * last, which spares the search. */
typedef struct {
    uint32_t successor;
    Spelt cells[]; /* of the group's first row */
} Trail;

typedef struct {
    Reading *reading;
    Column *columns[2 * READING_MAX_JOINED]; /* the item's, then the field's */
    Cell cursors[2 * READING_MAX_JOINED];
    size_t item_count, count;
    Output key;
    Output groups; /* of Group, each with its key for an item */
    Output trails; /* a Trail for each */
    GStringChunk *keys;
    GHashTable *numbers; /* by key, counted from 1; empty while the keys ascend */
    size_t last_length;
    bool breaks_text_order, breaks_number_order;
} Grouper;

void groups_clear(Groups *groups)
{
    g_clear_pointer(&groups->names, g_string_chunk_free);
    g_free(groups->groups);
    g_free(groups->rows);
}

static inline size_t trail_size(const Grouper *grouper)
{
    return sizeof(Trail) + grouper->count * sizeof(Spelt);
}

static inline Trail *trail_of(const Grouper *grouper, size_t group)
{
    return (Trail *)(grouper->trails.data + group * trail_size(grouper));
}

static bool add_trail(Grouper *grouper, size_t row, uint32_t group)
{
    Trail *trail = (Trail *)output_reserve(&grouper->trails, trail_size(grouper));
    if (!trail)
        return false;
    grouper->trails.length += trail_size(grouper);
    trail->successor = group;
    for (size_t i = 0; i < grouper->count; i++) {
        Cell cell = cell_seek(&grouper->cursors[i], row);
        trail->cells[i] = (Spelt){cell.text, cell.length};
    }
    return true;
}

static inline bool row_belongs_to(Grouper *grouper, size_t row, uint32_t group)
{
    const Spelt *spelt = trail_of(grouper, group)->cells;
    for (size_t i = 0; i < grouper->count; i++) {
        Cell *cursor = &grouper->cursors[i];
        while (cursor->row < row)
            cell_next(cursor);
        size_t length = cursor->row == row ? cursor->length : 0;
        if (length != spelt[i].length || (length && memcmp(cursor->text, spelt[i].text, length) != 0))
            return false;
    }
    return true;
}

static bool append_name(Grouper *grouper, size_t row, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        Cell cell = sheet_unguard(grouper->reading->sheet, cell_seek(&grouper->cursors[i], row));
        if (cell.type == CELL_VECTOR || cell.length > SHEET_MAX_NAME)
            return READING_FAIL(grouper->reading, grouper->columns[i], cell.row,
                                "%s cannot be a name; use text of at most %d bytes", cell_excerpt(cell).text,
                                SHEET_MAX_NAME);
        if (to - from == 1) {
            output_bytes(&grouper->key, cell.text, cell.length);
            continue;
        }
        output_text(&grouper->key, i > from ? "/" : "");
        /* Escaped, so that different cells never join into one name. */
        for (size_t k = 0; k < cell.length; k++) {
            if (cell.text[k] == '/' || cell.text[k] == '\\')
                output_char(&grouper->key, '\\');
            output_char(&grouper->key, cell.text[k]);
        }
    }
    return true;
}

/* Whether this key and all before it ascend, as texts do or as the numbers in "s9" and "s10" do. Then it is
 * new, and a table that is sorted by its items needs no search at all. */
static bool still_ascends(Grouper *grouper, const Output *key)
{
    if (grouper->breaks_text_order && grouper->breaks_number_order)
        return false;
    const Group *groups = (const Group *)grouper->groups.data;
    size_t count = grouper->groups.length / sizeof(Group);
    int order = count ? strcmp(key->data, groups[count - 1].item) : 1;
    grouper->breaks_text_order |= order <= 0;
    grouper->breaks_number_order |= (COMPARE(key->length, grouper->last_length) ?: order) <= 0;
    grouper->last_length = key->length;
    if (!grouper->breaks_text_order || !grouper->breaks_number_order)
        return true;
    for (size_t g = 0; g < count; g++)
        g_hash_table_insert(grouper->numbers, groups[g].item, GSIZE_TO_POINTER(g + 1));
    return false;
}

static bool find_group(Grouper *grouper, size_t row, uint32_t *number)
{
    Output *key = &grouper->key;
    key->length = 0;
    if (!append_name(grouper, row, 0, grouper->item_count))
        return false;
    output_char(key, KEY_BREAK);
    if (!append_name(grouper, row, grouper->item_count, grouper->count))
        return false;
    output_char(key, '\0');
    bool searches = !key->failed && !still_ascends(grouper, key);
    size_t found = searches ? GPOINTER_TO_SIZE(g_hash_table_lookup(grouper->numbers, key->data)) : 0;
    if (!found) {
        found = grouper->groups.length / sizeof(Group) + 1;
        if (key->failed || found > MOST_GROUPS || !account_charge(key->length + BYTES_BESIDE_KEY, NULL) ||
            !output_reserve(&grouper->groups, sizeof(Group)) || !add_trail(grouper, row, (uint32_t)found - 1))
            return FAIL(grouper->reading->error, ERROR_TOO_LARGE,
                        "the table names too many series, as the limit is %d; post it in parts", MOST_GROUPS);
        Group group = {.item = g_string_chunk_insert_len(grouper->keys, key->data, (gssize)key->length - 1)};
        output_bytes(&grouper->groups, &group, sizeof group);
        if (searches)
            g_hash_table_insert(grouper->numbers, group.item, GSIZE_TO_POINTER(found));
    }
    *number = (uint32_t)found - 1;
    return true;
}

static bool number_rows(Grouper *grouper, uint32_t *numbers)
{
    for (size_t i = 0; i < grouper->count; i++)
        grouper->cursors[i] = column_first(grouper->columns[i]);
    if (grouper->reading->sheet->rows && !find_group(grouper, 0, &numbers[0]))
        return false;
    for (size_t row = 1; row < grouper->reading->sheet->rows; row++) {
        numbers[row] = trail_of(grouper, numbers[row - 1])->successor;
        if (row_belongs_to(grouper, row, numbers[row]))
            continue;
        if (!find_group(grouper, row, &numbers[row]))
            return false;
        trail_of(grouper, numbers[row - 1])->successor = numbers[row];
    }
    return true;
}

static void gather(Groups *groups, const uint32_t *numbers, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        groups->groups[numbers[row]].count++;
    size_t start = 0;
    for (Group *group = groups->groups; group < groups->groups + groups->count; group++) {
        char *field = strchr(group->item, KEY_BREAK);
        *field = '\0';
        group->field = field + 1;
        group->start = start;
        start += group->count;
        group->count = 0;
    }
    for (size_t row = 0; row < rows; row++) {
        Group *group = &groups->groups[numbers[row]];
        groups->rows[group->start + group->count++] = (uint32_t)row;
    }
}

bool groups_find(Reading *reading, const Joined *item, const Joined *field, Groups *groups)
{
    Grouper grouper = {.reading = reading, .item_count = item->count, .count = item->count + field->count};
    memcpy(grouper.columns, item->columns, item->count * sizeof *item->columns);
    memcpy(grouper.columns + item->count, field->columns, field->count * sizeof *field->columns);
    g_autofree uint32_t *numbers = TRY_NEW(uint32_t, reading->sheet->rows, reading->error);
    groups->rows = TRY_NEW(uint32_t, reading->sheet->rows, reading->error);
    grouper.numbers = g_hash_table_new(string_hash, g_str_equal);
    grouper.keys = groups->names = g_string_chunk_new(4096);
    bool done = numbers && groups->rows && number_rows(&grouper, numbers);
    g_hash_table_unref(grouper.numbers);
    output_clear(&grouper.key);
    output_clear(&grouper.trails);
    groups->groups = (Group *)grouper.groups.data;
    groups->count = done ? grouper.groups.length / sizeof(Group) : 0;
    if (done)
        gather(groups, numbers, reading->sheet->rows);
    return done;
}
