#include "api/formats/csv_layout.h"

#include "api/formats/csv_line.h"
#include "api/formats/roles.h"
#include "api/formats/time_names.h"

#define MOST_RECORDS 64
/* Records are scanned several times over, which must not take long where they are huge. */
#define MOST_BYTES (16 << 20)

/* On a tie the first wins: a comma is the likeliest to stand inside cells. */
static const char separators[] = "\t;|,";
#define SEPARATORS (sizeof separators - 1)

typedef struct {
    size_t offset, end, line;
    size_t counts[SEPARATORS];  /* outside quotes */
    bool is_filled[SEPARATORS]; /* something follows the first of them */
    bool precedes_blank;
} Record;

static const char *scan_record(const char *at, const char *end, Record *record, size_t *line, bool *is_blank)
{
    const char *start = at;
    *is_blank = true;
    for (bool quoted = false; at < end; at++) {
        bool ends_line = *at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n'));
        *line += ends_line;
        if (ends_line && !quoted)
            return at + 1;
        /* Only a quote that opens a cell can hold a line end, so one in a title, as in 5" disks, is text. */
        if (*at == '"' &&
            (quoted || at == start || at[-1] == '"' || at[-1] == ' ' || strchr(separators, at[-1])))
            quoted = !quoted;
        const char *separator = quoted ? NULL : memchr(separators, *at, SEPARATORS);
        if (separator) {
            record->counts[separator - separators]++;
        } else if (*at != '"' && !g_ascii_isspace(*at)) {
            *is_blank = false;
            for (size_t i = 0; i < SEPARATORS; i++)
                record->is_filled[i] |= record->counts[i] > 0;
        }
    }
    return end;
}

static bool is_comment(const char *text, const Record *record)
{
    const char *at = text + record->offset;
    return at[0] == '#' && (record->end == record->offset + 1 || at[1] == '#' || g_ascii_isspace(at[1]));
}

/* Of the comments at the top only the last is kept, which may be the header. */
static size_t scan_records(const char *text, size_t size, CsvLayout start, Record *records)
{
    size_t count = 0, line = start.header_line;
    for (const char *at = text + start.header_offset; at < text + size && count < MOST_RECORDS;) {
        bool is_blank;
        records[count] = (Record){.offset = (size_t)(at - text), .line = line};
        at = scan_record(at, text + size, &records[count], &line, &is_blank);
        records[count].end = (size_t)(at - text);
        if (count == 1 && is_comment(text, &records[0]) && is_comment(text, &records[1]))
            records[0] = records[1];
        else if (!is_blank)
            count++;
        else if (count)
            records[count - 1].precedes_blank = true;
    }
    return count;
}

/* How many records have the commonest count of this separator, other than 0. */
static size_t agreement(const Record *records, size_t count, size_t separator, size_t *usual)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        size_t own = records[i].counts[separator], alike = 0;
        for (size_t k = 0; own && k < count; k++)
            alike += records[k].counts[separator] == own;
        if (alike > most) {
            most = alike;
            *usual = own;
        }
    }
    return most;
}

/* Excel's first line, sep=; which it may have saved again with quotes or padding. Gives no separator without
 * it. */
static CsvLayout stated_layout(const char *text, size_t size)
{
    const char *end = text + size, *stop = csv_line_stop(text, end), *at = text + (*text == '"');
    if (stop - at < 5 || g_ascii_strncasecmp(at, "sep=", 4) != 0 || at[4] == '"' ||
        !(g_ascii_ispunct(at[4]) || at[4] == '\t'))
        return (CsvLayout){.header_line = 1};
    return (CsvLayout){at[4], (size_t)(csv_line_after(stop, end) - text), 2};
}

static CsvLine split(const char *text, const Record *record, char separator)
{
    return csv_line_split(text + record->offset, text + record->end, separator);
}

static bool names_a_role(const CsvLine *line)
{
    bool found = false;
    for (size_t i = 0; !found && i < MIN(line->count, CSV_LINE_CELLS); i++) {
        g_autofree char *name = g_strndup(line->cells[i].text, MIN(line->cells[i].length, SHEET_MAX_NAME));
        Column column = {.name = name};
        TimeName time = time_name_of(&column);
        found = time == NAMED_DATE || time == NAMED_TIME || time == NAMED_PERIOD ||
                roles_is_named_for_item(&column);
    }
    return found;
}

/* A full tier of group names looks like a header over its units, unless only the lower names the time or
 * item. */
static bool is_under_tier(const char *text, const Record *record, char separator, const CsvLine *upper)
{
    CsvLine line = split(text, record, separator);
    Cell corner = upper->cells[0];
    g_autofree char *name = g_strndup(corner.text, MIN(corner.length, SHEET_MAX_NAME));
    Column column = {.name = name};
    return !line.figures && line.count == upper->count && line.filled >= upper->filled &&
           names_a_role(&line) && !names_a_role(upper) && time_name_of(&column) == NAMED_OTHERWISE &&
           !roles_is_named_for_subject(&column) && split(text, record + 1, separator).figures;
}

/* Titles may have several cells, as "Station,Berlin" has, or a tier that groups the columns. The header is
 * then a later record of words that has more cells filled than any of them, and stands over figures. */
static const Record *look_past_titles(const char *text, const Record *first, const Record *end,
                                      size_t separator, size_t usual)
{
    CsvLine line = split(text, first, separators[separator]);
    /* Where blank lines part all rows, one under the first says nothing. */
    bool is_remark = is_comment(text, first) ||
                     (first->precedes_blank && first + 1 < end && !first[1].precedes_blank && line.figures);
    if (first + 2 < end && is_under_tier(text, first + 1, separators[separator], &line))
        return first + 1;
    if (!is_remark && line.filled > usual)
        return first;
    size_t most = is_remark ? 0 : line.filled;
    for (const Record *record = first + 1; record + 1 < end; record++) {
        line = split(text, record, separators[separator]);
        if (!line.figures && line.filled > most && record->counts[separator] == usual &&
            split(text, record + 1, separators[separator]).figures)
            return record;
        if (line.filled >= usual && line.figures && record->counts[separator] == usual)
            break;
        most = MAX(most, line.filled);
    }
    return first;
}

/* Whether it parts a record of words over figures, and half or more of the records from there on alike. */
static bool parts_a_table(const char *text, const Record *records, size_t count, size_t separator,
                          size_t usual)
{
    size_t header = 0, alike = 0;
    while (header < count && records[header].counts[separator] != usual)
        header++;
    const Record *row = NULL;
    for (size_t i = count; i-- > header + 1;)
        if (records[i].counts[separator] == usual) {
            row = &records[i];
            alike++;
        }
    return row && 2 * (alike + 1) >= count - header &&
           !split(text, &records[header], separators[separator]).figures &&
           split(text, row, separators[separator]).figures;
}

/* Decimal commas in every row and a comma in a title would outvote the real separator, were it only counted.
 */
static size_t choose_separator(const char *text, const Record *records, size_t count, char stated,
                               size_t *usual)
{
    size_t best = SEPARATORS - 1, most = 0;
    for (size_t i = 0; i < SEPARATORS; i++) {
        size_t own_usual = 0, own = agreement(records, count, i, &own_usual);
        if (stated ? separators[i] == stated
                   : own > most && !(most && parts_a_table(text, records, count, best, *usual))) {
            most = own;
            best = i;
            *usual = own_usual;
        }
    }
    return best;
}

CsvLayout csv_layout_find(const char *text, size_t size)
{
    size = MIN(size, MOST_BYTES);
    CsvLayout start = stated_layout(text, size);
    if (start.separator && !strchr(separators, start.separator))
        return start;
    Record records[MOST_RECORDS];
    size_t count = scan_records(text, size, start, records), usual = 0;
    size_t best = choose_separator(text, records, count, start.separator, &usual);
    for (const Record *record = records; record < records + count; record++) {
        bool stands_apart = text[record->offset] == '#' || record->precedes_blank;
        bool is_title = !record->is_filled[best] || (stands_apart && record->counts[best] != usual);
        if (!is_title) {
            const Record *header = look_past_titles(text, record, records + count, best, usual);
            return (CsvLayout){separators[best], header->offset, header->line};
        }
    }
    return (CsvLayout){separators[best], start.header_offset, start.header_line};
}
