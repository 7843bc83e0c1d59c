#include "api/formats/csv_layout.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define MOST_RECORDS 32

/* On a tie the first wins: a comma is the likeliest to stand inside cells. */
static const char separators[] = "\t;|,";
#define SEPARATORS (sizeof separators - 1)

typedef struct {
    size_t offset, line;
    size_t counts[SEPARATORS];  /* outside quotes */
    bool is_filled[SEPARATORS]; /* something follows the first of them */
    bool precedes_blank;
} Record;

static const char *scan_record(const char *at, const char *end, Record *record, size_t *line, bool *is_blank)
{
    *is_blank = true;
    for (bool quoted = false; at < end; at++) {
        bool ends_line = *at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n'));
        *line += ends_line;
        if (ends_line && !quoted)
            return at + 1;
        quoted ^= *at == '"';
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

static size_t scan_records(const char *text, size_t size, Record *records)
{
    size_t count = 0, line = 1;
    for (const char *at = text; at < text + size && count < MOST_RECORDS;) {
        bool is_blank;
        records[count] = (Record){.offset = (size_t)(at - text), .line = line};
        at = scan_record(at, text + size, &records[count], &line, &is_blank);
        if (!is_blank)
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

CsvLayout csv_layout_find(const char *text, size_t size)
{
    Record records[MOST_RECORDS];
    size_t count = scan_records(text, size, records), best = SEPARATORS - 1, most = 0, usual = 0;
    for (size_t i = 0; i < SEPARATORS; i++) {
        size_t own_usual = 0, own = agreement(records, count, i, &own_usual);
        if (own > most) {
            most = own;
            best = i;
            usual = own_usual;
        }
    }
    for (const Record *record = records; record < records + count; record++) {
        bool stands_apart = text[record->offset] == '#' || record->precedes_blank;
        bool is_title = !record->is_filled[best] || (stands_apart && record->counts[best] != usual);
        if (!is_title)
            return (CsvLayout){separators[best], record->offset, record->line};
    }
    return (CsvLayout){separators[best], 0, 1};
}
