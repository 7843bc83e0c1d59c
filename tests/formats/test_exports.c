/* Tables as other programs write them. */
#include "core/series/spelling.h"
#include "tests/formats/tables.h"

#define ROWS "2024-01-13,1.5\n2024-01-14,2000\n"
#define CLEAN ",y,2024-01-13T00:00:00Z,1.5\n,y,2024-01-14T00:00:00Z,2000\n"

static const char *post_cell(Posts *posts, const char *cell)
{
    g_autofree char *body = g_strdup_printf("t;y\n0;%s\n", cell);
    return post(posts, body, "columns=y");
}

static void amounts_read_as_their_numbers(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"12%", "12"},
        {"-12,5\u00a0%", "-12.5"},
        {"%12", "12"},
        {"-$5", "-5"},
        {"$-5", "-5"},
        {"($5.00)", "-5"},
        {"$ (1,234.50)", "-1234.5"},
        {"\u22125,25 €", "-5.25"},
        {"5,25-", "-5.25"},
        {"EUR 1.234,5", "1234.5"},
        {"7USD", "7"},
        {"R$ 3,10", "3.1"},
        {"CHF 1'234.5", "1234.5"},
        {"$.50", "0.5"},
        {"Rs.50", "50"},
        {"₹12,34,567.5", "1234567.5"},
        {"1\u202f234\u202f567 kr", "1234567"},
        {"$ -", "0"},
        {"100円", "100"},
        {"－１２．６", "-12.6"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Posts) posts = {0};
        g_autofree char *expected = g_strdup_printf(",y,0,%s\n", cases[i][1]);
        assert_string_equal(post_cell(&posts, cases[i][0]), expected);
    }
}

static void what_only_looks_like_an_amount_is_refused(void **state G_GNUC_UNUSED)
{
    static const char *const cells[] = {
        "$5M", "5 M€", "5K$", "PEN12",   "SKU 12",     "--5",          "(-5)",      "(5",  "$5%",
        "5,-", "-",    "$",   "1,23,45", "123,45,678", "1,234,56,789", "1 234'567", "5-6", "<5%"};
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        g_auto(Posts) posts = {0};
        assert_contains(post_cell(&posts, cells[i]), "error: line 2, column \"y\"");
    }
    static const TableCase cases[] = {
        {"t,y\n0,$5\n1,€6\n", "", "line 3, column \"y\": \"€6\" is not in the unit of \"$5\" on line 2"},
        {"t,y\n0,0.5\n1,12%\n", "", "line 2, column \"y\": \"0.5\" is not in the unit"},
        {"t\ty\n0\t1.234 €\n", "", "decimal="},
    };
    assert_tables_refused(TABLE_POINTS, cases, G_N_ELEMENTS(cases));
}

static void units_are_reported(void **state G_GNUC_UNUSED)
{
    g_auto(Posts) posts = {0};
    assert_string_equal(post(&posts, "t,y\n0,12%\n1,0\n2,-1\n", "missing=-1"), ",y,0,12\n,y,1,0\n");
    assert_string_equal(posts_read_as(&posts, "units"),
                        "{\"y\":{\"stripped\":\"%\",\"example\":\"12%\",\"reads_as\":12.0}}");
}

static void a_change_of_unit_must_be_stated(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][3] = {
        {"12%", "0.12", "is not in %,"}, {"0.12", "12%", "is not in plain numbers,"},
        {"$5", "€5", "is not in $,"},    {"12%", "0", ",y,0,0\n"},
        {"$5", "6", ",y,0,6\n"},         {"5", "$6", ",y,0,6\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Posts) posts = {0};
        post_cell(&posts, cases[i][0]);
        assert_contains(post_cell(&posts, cases[i][1]), cases[i][2]);
        assert_string_equal(post(&posts, "t,y\n1,£7\n", "units=any"), ",y,1,7\n");
        assert_string_equal(post_cell(&posts, "8%"), ",y,0,8\n");
    }
}

static void what_could_be_misread_is_refused(void **state G_GNUC_UNUSED)
{
    static const TableCase cases[] = {
        {"ds,y\n20/01/01,1\n21/01/01,2\n", "", "date_order=ymd"},
        {"ds,y\n20.12.31,1\n21.12.31,2\n", "", "date_order=ymd"},
        {"ds\ty\n13.01.2024\t1.234\n14.01.2024\t987\n", "", "line 2, column \"y\": \"1.234\" could have"},
        {"Country,1960,1961\nAruba,1,2\n", "", "line 1, column 3: times such as \"1961\""},
    };
    assert_tables_refused(TABLE_POINTS, cases, G_N_ELEMENTS(cases));
}

static void attributes_may_have_a_tier_and_a_total(void **state G_GNUC_UNUSED)
{
    g_auto(Posts) posts = {.kind = TABLE_ATTRIBUTES};
    assert_string_equal(post(&posts, "Details,Values\nitem,size\nA,1\nTotal,1\n", ""),
                        "A,size,1\nTotal,size,1\n");
    assert_contains(posts_read_as(&posts, "warnings"), "line 4");
}

static void lines_that_are_no_rows_are_left_out(void **state G_GNUC_UNUSED)
{
    static const TableCase cases[] = {
        {"sep=;\nds;y\n2024-01-13;1,5\n2024-01-14;2000\n", "", CLEAN},
        {"sep=^\r\nds^y\r\n2024-01-13^1.5\r\n2024-01-14^2000\r\n", "", CLEAN},
        {"# made by hand, 5\" wide\n# daily, net\nds,y\n" ROWS, "", CLEAN},
        {"ds,y\n# first\n2024-01-13,1.5\n# 2024-01-12,9\n2024-01-14,2000\n#end\n", "", CLEAN},
        {"ds,y\n2024-01-13,1.5\n\ufeffds,y\n2024-01-14,2000\n", "", CLEAN},
        {"ds,y\n" ROWS "Total,2001.5\n\nSource: the till, 2024\n", "", CLEAN},
        {"ds,y\n" ROWS "(2 rows)\n", "", CLEAN},
        {"```csv\nds,y\n" ROWS "```\n", "", CLEAN},
        {"ds,y\n,kg\n" ROWS, "", CLEAN},
        {"Details,Values\nds,y\n" ROWS, "", CLEAN},
        {"Tag,y\ndate,kg\n" ROWS, "", CLEAN},
        {"+--+--+\n| ds | y |\n+--+--+\n| 2024-01-13 | 1.5 |\n| 2024-01-14 | 2000 |\n+--+--+\n", "", CLEAN},
        {"ds,y\n2024-01-11,..\n2024-01-12,#NV\n" ROWS, "", CLEAN},
        {"ds\ty\n13.01.24\t1.5\n14.01.24\t2000\n", "", CLEAN},
        {"entity_id,state,t\nhall,1,0\nroof,2,1\n", "", "hall,state,0,1\nroof,state,1,2\n"},
        {"Price,y\nTicker,ACME\nDate,\n" ROWS, "", CLEAN},
        {"Station,Berlin\nHeight,34\n\nds,y,z\n2024-01-13,1.5,\n2024-01-14,2000,\n", "", CLEAN},
        {"Sales, net\nin 2024, daily\nds;y\n2024-01-13;1,5\n2024-01-14;2000,0\n", "", CLEAN},
        {"item,t,y\n#12,0,1\n# 3,0,2\nTotal,0,3\n", "", "# 3,y,0,2\n#12,y,0,1\nTotal,y,0,3\n"},
        {"ДАТА,ЦЕНА\n2024-01-13,1\n", "time=дата", ",ЦЕНА,2024-01-13T00:00:00Z,1\n"},
    };
    assert_tables_read(TABLE_POINTS, cases, G_N_ELEMENTS(cases));
    g_auto(Posts) posts = {0};
    post(&posts, "ds,y\n# a\n" ROWS "Total,2001.5\n", "");
    assert_string_equal(posts_read_as(&posts, "skipped_lines"), "[2,5]");
    assert_contains(posts_read_as(&posts, "warnings"), "line 5");
}

static void a_damaged_row_is_no_footer(void **state G_GNUC_UNUSED)
{
    static const TableCase cases[] = {
        {"ds,y\n" ROWS "2024-01-1", "", "line 4"},
        {"ds,y\n" ROWS "today,5\n", "", "line 4"},
        {"ds,y\n" ROWS "\ntoday,5\n", "", "line 5"},
        {"ds,y\ntoday,5\n" ROWS, "", "line 2"},
        {"item,ds,y\nnorth,2024-01-13,1\nnort", "", "line 3"},
        {"ds,y\n2024-01-12,1\nsome words\n" ROWS, "", "line 3"},
    };
    assert_tables_refused(TABLE_POINTS, cases, G_N_ELEMENTS(cases));
    g_auto(Posts) posts = {.kind = TABLE_ATTRIBUTES};
    assert_contains(post(&posts, "item,since,size\na,,XL\nb,2020-01-01,42\n", "categories=size"),
                    "a,size,XL");
}

static void descriptive_columns_name_the_item(void **state G_GNUC_UNUSED)
{
    g_auto(Posts) posts = {0};
    static const char sdmx[] =
        "STRUCTURE,STRUCTURE_NAME,sex,Sex,geo,Place,TIME_PERIOD,Time,OBS_VALUE\n"
        "dataflow,Pay,F,Women,DE,Germany,2020,,1\ndataflow,Pay,F,Women,IE,Ireland,2020,,2\n";
    for (int again = 0; again < 2; again++)
        assert_string_equal(post(&posts, sdmx, ""),
                            "F/DE,OBS_VALUE,2020-01-01T00:00:00Z,1\nF/IE,OBS_VALUE,2020-01-01T00:00:00Z,2\n");
    g_auto(Posts) other = {0};
    assert_contains(
        post(&other,
             "ds,kind,a,label,b,y\n2024-01-13,k,p,P,u,1\n2024-01-13,k,q,Q,u,2\n2024-01-13,k,q,Q,v,3\n", ""),
        "item=a,b");
}

static void the_shortcut_for_dates_agrees_with_their_spelling(void **state G_GNUC_UNUSED)
{
    static const char *const dates[] = {"01.02.2024", "1/2/2024",   "13-02-1969",
                                        "2/29/2023",  "01.02/2024", "1.2.20245"};
    static const char *const clocks[] = {"",       " 7:05",  " 12:30:01 AM", "T18:00:00,5+02:00",
                                         " 24:00", " 25:00", " 9:00 UTC"};
    size_t taken = 0;
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(dates); i++)
        for (size_t k = 0; k < G_N_ELEMENTS(clocks); k++) {
            g_autofree char *text = g_strconcat(dates[i / 2], clocks[k], NULL);
            DateStyle style = {.order = i % 2 ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST};
            Stamp quick, spelt;
            if (!stamp_parse_year_last(text, strlen(text), i % 2, &quick))
                continue;
            taken++;
            assert_true(spelling_parse(text, strlen(text), style, &spelt, &(Spelling){0}));
            assert_memory_equal(&quick, &spelt, sizeof quick);
        }
    assert_int_equal(taken, 5 * 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amounts_read_as_their_numbers),
        cmocka_unit_test(what_only_looks_like_an_amount_is_refused),
        cmocka_unit_test(units_are_reported),
        cmocka_unit_test(a_change_of_unit_must_be_stated),
        cmocka_unit_test(what_could_be_misread_is_refused),
        cmocka_unit_test(attributes_may_have_a_tier_and_a_total),
        cmocka_unit_test(the_shortcut_for_dates_agrees_with_their_spelling),
        cmocka_unit_test(lines_that_are_no_rows_are_left_out),
        cmocka_unit_test(a_damaged_row_is_no_footer),
        cmocka_unit_test(descriptive_columns_name_the_item),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
