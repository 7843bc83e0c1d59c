/* Any table, written in any dialect, reads back as the numbers that it was made from. */
#include <csv.h>
#include <stdlib.h>

#include "api/formats/sheet.h"
#include "core/base/random.h"
#include "tests/formats/tables.h"

#define MOST_ROWS 12
#define FIELDS 2
#define ABSENT INT64_MIN
#define FIRST_DAY INT64_C(1705104000) /* 2024-01-13 */
#define PICK(random, ...) \
    ((const char *[]){ \
        __VA_ARGS__})[random_below(random, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))]

static const char *const items[] = {"Köln", "a, \"b\"; c", "two\nlines", "#7", "東京"};

typedef struct {
    const char *thousands, *before, *after, *minus; /* a minus of "(" closes after the amount */
    bool is_indian;
} Spelling;

typedef struct {
    Random *random;
    const char *separator, *line_end, *decimal, *fields[FIELDS];
    Spelling spellings[FIELDS];
    bool quotes_all, trails, is_newest_first;
    GString *text;
} Dialect;

static Dialect pick_dialect(Random *random)
{
    Dialect dialect = {.random = random, .text = g_string_new(PICK(random, "", "\ufeff"))};
    dialect.separator = PICK(random, ",", ";", "\t", "|");
    dialect.line_end = PICK(random, "\n", "\r\n", "\r");
    dialect.decimal = PICK(random, ".", ",");
    dialect.fields[0] = PICK(random, "sales", "Umsatz (netto)", "Продажи");
    dialect.fields[1] = PICK(random, "PRICE", "価格", "price, net");
    dialect.quotes_all = random_below(random, 2);
    dialect.trails = random_below(random, 2);
    dialect.is_newest_first = random_below(random, 2);
    for (Spelling *spelling = dialect.spellings; spelling < dialect.spellings + FIELDS; spelling++) {
        spelling->thousands =
            PICK(random, "", *dialect.decimal == '.' ? "," : ".", " ", "\u00a0", "\u202f", "'");
        spelling->before = PICK(random, "", "", "", "$", "€ ", "EUR ", "R$");
        spelling->after = *spelling->before ? "" : PICK(random, "", "", "%", " %", "\u00a0€", " CHF", " zł");
        spelling->minus = PICK(random, "-", "\u2212", "(");
        spelling->is_indian = random_below(random, 4) == 0;
    }
    return dialect;
}

static char *spell(const Dialect *dialect, const Spelling *spelling, int64_t cents)
{
    if (cents == ABSENT)
        return g_strdup(PICK(dialect->random, "", ".", "NA", "N/A", "null", "NaN"));
    GString *text = g_string_new(cents < 0 ? spelling->minus : "");
    g_string_append(text, spelling->before);
    g_autofree char *whole = g_strdup_printf("%lld", llabs(cents) / 100);
    for (const char *at = whole; *at; at++) {
        size_t left = strlen(at + 1);
        g_string_append_c(text, *at);
        if (left >= 3 && (left - 3) % (spelling->is_indian ? 2 : 3) == 0)
            g_string_append(text, spelling->thousands);
    }
    g_string_append_printf(text, "%s%02lld%s%s", dialect->decimal, llabs(cents) % 100, spelling->after,
                           cents < 0 && *spelling->minus == '(' ? ")" : "");
    return g_string_free(text, false);
}

static void write_line(const Dialect *dialect, const char *line)
{
    if (*line)
        g_string_append_printf(dialect->text, "%s%s", line, dialect->line_end);
}

static void write_record(const Dialect *dialect, const char *const cells[FIELDS + 2])
{
    for (size_t i = 0; i < FIELDS + 2; i++) {
        g_autoptr(GString) cell = g_string_new(cells[i]);
        bool is_quoted =
            dialect->quotes_all || strpbrk(cells[i], "\"\n") || strstr(cells[i], dialect->separator);
        g_string_replace(cell, "\"", "\"\"", 0);
        g_string_append_printf(dialect->text, is_quoted ? "%s\"%s\"" : "%s%s", i ? dialect->separator : "",
                               cell->str);
    }
    g_string_append_printf(dialect->text, "%s%s", dialect->trails ? dialect->separator : "",
                           dialect->line_end);
}

/* Row r is day r / 2 of the item r % 2. */
static void write_table(const Dialect *dialect, const char *const names[2], int64_t cents[][FIELDS],
                        size_t rows)
{
    Random *random = dialect->random;
    if (random_below(random, 4) == 0)
        g_string_append_printf(dialect->text, "sep=%s%s", dialect->separator, dialect->line_end);
    write_line(dialect, PICK(random, "", "", "Monthly report", "# exported on 2024-02-01, by hand"));
    write_line(dialect, PICK(random, "", " "));
    const char *header[] = {PICK(random, "date", "DATE", "Datum", "日付"),
                            PICK(random, "item", "Series", "Unique ID"), dialect->fields[0],
                            dialect->fields[1]};
    write_record(dialect, header);
    for (size_t i = 0; i < rows; i++) {
        size_t row = dialect->is_newest_first ? rows - 1 - i : i;
        g_autofree char *date = g_strdup_printf("2024-01-%zu", 13 + row / 2);
        g_autofree char *first = spell(dialect, &dialect->spellings[0], cents[row][0]);
        g_autofree char *second = spell(dialect, &dialect->spellings[1], cents[row][1]);
        for (size_t copies = 1 + (random_below(random, 8) == 0); copies > 0; copies--)
            write_record(dialect, (const char *[]){date, names[row % 2], first, second});
        if (random_below(random, 12) == 0)
            write_record(dialect, random_below(random, 2) ? header : (const char *[]){"", "", "", ""});
        write_line(dialect, random_below(random, 6) ? "" : PICK(random, " ", "# checked"));
    }
    write_line(dialect, PICK(random, "", "", "Source: the till", "(12 rows)"));
}

static bool holds(const Snapshot *snapshot, const char *item, const char *field, size_t day, int64_t cents)
{
    const Series *series = snapshot_find(snapshot, item, field);
    for (size_t i = 0; series && i < series->count; i++)
        if (series->times[i] == (FIRST_DAY + (int64_t)day * 86400) * G_USEC_PER_SEC)
            return series->values[i] == (double)cents / 100;
    return cents == ABSENT;
}

static int64_t pick_cents(Random *random)
{
    if (random_below(random, 6) == 0)
        return ABSENT;
    int64_t size = (int64_t)random_below(random, (size_t)1 << (1 + random_below(random, 40)));
    return random_below(random, 3) ? size : -size;
}

static void any_table_in_any_dialect_reads_back(void **state G_GNUC_UNUSED)
{
    for (uint64_t seed = 0; seed < 4000; seed++) {
        Random random = random_stream(8, seed);
        size_t rows = 1 + random_below(&random, MOST_ROWS),
               name = random_below(&random, G_N_ELEMENTS(items) - 1);
        int64_t cents[MOST_ROWS][FIELDS];
        size_t present = 0;
        for (size_t i = 0; i < rows * FIELDS; i++)
            present += (cents[i / FIELDS][i % FIELDS] = pick_cents(&random)) != ABSENT;
        Dialect dialect = pick_dialect(&random);
        g_autoptr(GString) text = dialect.text;
        write_table(&dialect, items + name, cents, rows);
        g_auto(Posts) posts = {0};
        post(&posts, text->str, "");
        bool is_same = posts.table && snapshot_point_count(posts.table->snapshot) == present;
        for (size_t i = 0; is_same && i < rows * FIELDS; i++)
            is_same = holds(posts.table->snapshot, items[name + i / FIELDS % 2], dialect.fields[i % FIELDS],
                            i / FIELDS / 2, cents[i / FIELDS][i % FIELDS]);
        if (!is_same)
            fail_msg("%s\ngave\n%s", g_strescape(text->str, "\n\""), posts.text);
    }
}

static void note_cell(void *text, size_t length, void *cells)
{
    g_string_append_printf(cells, "%.*s|", (int)length, length ? (char *)text : "");
}

static void cells_are_cut_as_libcsv_cuts_them(void **state G_GNUC_UNUSED)
{
    for (uint64_t seed = 0; seed < 4000; seed++) {
        Random random = random_stream(9, seed);
        g_autoptr(GString) text = g_string_new("item,b,c\n");
        g_autoptr(GString) expected = g_string_new("");
        g_autoptr(GString) got = g_string_new("");
        size_t header = text->len;
        for (size_t i = 0; i < 6; i++)
            g_string_append_printf(text, "%s%s",
                                   i == 0   ? "1"
                                   : i == 3 ? PICK(&random, "2", "\"2\"")
                                            : PICK(&random, "", "7", " 7 ", "1234567", "12345678",
                                                   "12345678901234567", "\"\"", "\" 7 \"", "\"7,7\"",
                                                   " \"7\" ", "\"7\"\"7\"", "\"7\n7\"", "7\"7", "\"7\"7"),
                                   i % 3 < 2 ? ","
                                   : i == 2  ? PICK(&random, "\n", "\r\n")
                                             : PICK(&random, "\n", ""));
        struct csv_parser parser;
        csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
        size_t length = text->len - header;
        bool is_valid = csv_parse(&parser, text->str + header, length, note_cell, NULL, expected) == length &&
                        csv_fini(&parser, note_cell, NULL, expected) == 0;
        csv_free(&parser);
        g_autoptr(Sheet) sheet = sheet_new();
        sheet->is_timeless = true;
        assert_int_equal(sheet_read_csv(sheet, text->str, text->len, NULL), is_valid);
        for (size_t i = 0; is_valid && i < 6; i++) {
            Cell cursor = column_first(sheet_column(sheet, i % 3)), cell = cell_seek(&cursor, i / 3);
            note_cell((void *)cell.text, cell.length, got);
        }
        if (is_valid)
            assert_string_equal(got->str, expected->str);
    }
}

static void a_stray_byte_is_found_wherever_it_stands(void **state G_GNUC_UNUSED)
{
    char body[800];
    Output unused = {0};
    Cell text;
    for (size_t at = 0; at + 4 < sizeof body; at++) {
        memset(body, 'a', sizeof body);
        g_utf8_strncpy(body + at, "\U0001f600", 1);
        body[at + 4] = 'a';
        assert_true(sheet_body_text(body, sizeof body, sizeof body, NULL, &unused, &text, NULL));
        memset(body + at, 'a', 4);
        body[at] = "\0\x80\xf0"[at % 3];
        g_autoptr(GError) error = NULL;
        g_autofree char *place = g_strdup_printf("character %zu:", at + 1);
        assert_false(sheet_body_text(body, sizeof body, sizeof body, NULL, &unused, &text, &error));
        assert_non_null(strstr(error->message, place));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_table_in_any_dialect_reads_back),
        cmocka_unit_test(cells_are_cut_as_libcsv_cuts_them),
        cmocka_unit_test(a_stray_byte_is_found_wherever_it_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
