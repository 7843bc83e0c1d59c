#include <zlib.h>

#include "api/formats/recall.h"
#include "core/base/random.h"
#include "tests/formats/tables.h"

#define CLEAN ",y,2024-01-13T00:00:00Z,1.5\n,y,2024-01-14T00:00:00Z,2000\n"

static void every_format_reads_alike(void **state G_GNUC_UNUSED)
{
    static const TableCase cases[] = {
        {"ds,y\n2024-01-13,1.5\n2024-01-14,2000\n", "", CLEAN},
        {"\ufeffds,y\r\n2024-01-13,1.5\r\n2024-01-14,2e3", "", CLEAN},
        {"ds,y\r2024-01-13,1.5\r2024-01-14,2000\r", "", CLEAN},
        {"ds\ty\n2024-01-14\t2000\n\n\t\n2024-01-13\t1.5\n", "", CLEAN},
        {"\"ds\";\"y\";;\n\"2024-01-13\";\"1,5\";;\n\"2024-01-14\";\"2.000\";;\n;;;\n", "", CLEAN},
        {"Sales report\n\n ds , y \n 2024-01-13 , 1.5 \n2024-01-14,\"2,000\"\n", "", CLEAN},
        {"# from 2024, daily, net\nds,y\n2024-01-13,1.5\n2024-01-14,2000\n", "", CLEAN},
        {"ds,y\n2024-01-12,NA\n2024-01-13,1.5\n2024-01-13,1.5\n2024-01-14,2000\n2024-01-15,\n2024-01-16,"
         "null\n2024-01-17,NaN\n2024-01-18,.\n",
         "", CLEAN},
        {",y\n2024-01-13,1.5\n2024-01-14,2000\n", "", CLEAN},
        {",ds,y\n0,2024-01-13,1.5\n1,2024-01-14,2000\n", "", CLEAN},
        {"ds,note,y\n2024-01-13,\"a \"\"b\"\",\nc\",1.5\n2024-01-14,,2000\n", "", CLEAN},
        {"[{\"ds\":\"2024-01-13\",\"y\":1.5},{\"y\":\"2000\",\"ds\":\"2024-01-14\"},{\"ds\":\"2024-01-15\","
         "\"y\":null}]",
         "", CLEAN},
        {" {\"ds\":[\"2024-01-13\",\"2024-01-14\",\"2024-01-15\"],\"y\":[1.5,2000,null]}", "", CLEAN},
        {"{\"ds\":\"2024-01-13\",\"y\":1.5}\n\n{\"ds\":\"2024-01-14\",\"y\":2000}\n", "", CLEAN},
        {"item,field,time,value\n,y,2024-01-13,1.5\n,y,2024-01-14,2000\n", "", CLEAN},
    };
    assert_tables_read(TABLE_POINTS, cases, G_N_ELEMENTS(cases));
}

static void columns_get_their_roles(void **state G_GNUC_UNUSED)
{
    static const TableCase cases[] = {
        {"t,b,a\n0,1,true\n", "", ",a,0,1\n,b,0,1\n"},
        {"Unique ID,t,value\n007,0,1\nNA,0,2\n", "", "007,value,0,1\nNA,value,0,2\n"},
        {"{\"series\":12,\"t\":0,\"y\":1}", "", "12,y,0,1\n"},
        {"t,host,cpu\n0,web,1\n", "", "web,cpu,0,1\n"},
        {"t,store_id,region,y\n0,4,north,1\n", "", "4/north,y,0,1\n"},
        {"t,a,b,y\n0,x/y,z,1\n0,x,y/z,2\n", "item=a,b", "x/y\\/z,y,0,2\nx\\/y/z,y,0,1\n"},
        {"series,minute,what,level\n1,7,HR,80\n1,7,GCS,15\n",
         "time=minute&time_unit=step&field=what&value=level", "1,GCS,7,15\n1,HR,7,80\n"},
        {"t,metric,value\n0,5,6\n", "", ",metric,0,5\n,value,0,6\n"},
        {"t,a,b\n0,1,2\n", "wide=items", "a,value,0,1\nb,value,0,2\n"},
        {"t,\"a, b\",c\n0,1,oops\n1,2,3\n", "columns=a, b", ",\"a, b\",0,1\n,\"a, b\",1,2\n"},
        {"t,y\n0,-200.0\n1,off\n2,3\n", "missing=-200,off", ",y,2,3\n"},
        {"t,y\n0,1\n0,4\n", "", ",y,0,2.5\n"},
        {"t,y\n1,9\n0,1\n0,4\n", "duplicates=last", ",y,0,4\n,y,1,9\n"},
        {"t,y\n0,2\n0,2\n", "duplicates=sum", ",y,0,4\n"},
        {"t;a;b\n0;1.234;0,5\n", "", ",a,0,1234\n,b,0,0.5\n"},
        {"t,y\n0,\"1,234\"\n", "decimal=,", ",y,0,1.234\n"},
        {"[]", "", ""},
    };
    assert_tables_read(TABLE_POINTS, cases, G_N_ELEMENTS(cases));
}

static void faults_are_located(void **state G_GNUC_UNUSED)
{
    static const TableCase cases[] = {
        {"", "", "empty"},
        {"ds,y2024-01-13,1", "", "--data-binary"},
        {"ds,y\n", "", "no rows"},
        {"2024-01-13,1\n2024-01-14,2\n", "", "give the table a header"},
        {"t,y,y\n0,1,2\n", "", "line 1, column 3: two columns are named \"y\""},
        {"t,y\n0,1,5\n", "", "line 2, column 3"},
        {"t,a,b\n0,1\n", "", "line 2, column \"b\": the row ends"},
        {"t,y\n0,\"1\n1,2\n", "", "line 2, column 2: a double quote is never closed"},
        {"t,y\n0,1\"\n", "", "line 2, column 2: a double quote is out of place"},
        {"t,n,y\r\n0,\"a\r\nb\",1\r\n\r\n1,c,oops\r\n", "", "line 5, column \"y\": \"oops\" is not a number"},
        {"t,a,y\n0,1,OFF\n1,1,OFF\n2,1,OFF\n3,1,OFF\n4,1,OFF\n5,1,OFF\n6,1,3\n", "",
         "\"OFF\" is not a number"},
        {"t,a,y\n0,1,5 kg\n", "", "\"5 kg\" is not a plain"},
        {"t,a,y\n0,1,inf\n", "", "finite"},
        {"t,y\n0,1e999\n", "", "too large"},
        {"t,y\n0,1\n1,0x10\n", "", "not a number"},
        {"t,y\n0,\"1,234\"\n", "", "decimal="},
        {"t;y\n0;1.234\n", "", "decimal="},
        {"t;y\n0;1,5\n1;2.5\n", "", "line 3"},
        {"t,y\n0,1\n,2\n", "", "line 3, column \"t\": the row has a value but no time"},
        {"t,y\n0,a\n", "", "no other column holds numbers"},
        {"ds,y\n2024-01-13,1\n2024-01-13,2\n", "", "duplicates="},
        {"t,pump,y\n0,a,1\n0,b,2\n", "", "item=pump"},
        {"t,y\n0,1e308\n0,1e308\n", "duplicates=sum", "add up"},
        {"t,store,y\n0,1,5\n0,2,6\n", "", "item=store"},
        {"{}", "", "empty"},
        {"a,b\n1,2\n", "", "time="},
        {"start,end,y\n2024-01-13,2024-01-14,1\n", "", "time="},
        {"t,y\n0,1\n", "item=shop", "names the column \"shop\""},
        {"t,y\n0,1\n", "wide=yes", "wide must be"},
        {"t,y\n0,\xff\n", "", "line 2, character 3"},
        {"{\"t\":0,\"y\":1}\n\n{\"t\":1,\"y\":\"x\"}", "", "line 3, column \"y\""},
        {"[{\"t\":0,\"y\":1},{\"t\":1,\"y\":[2]}]", "", "row 2, column \"y\""},
        {"[{\"t\":0,\"y\":1,\"y\":2}]", "", "twice"},
        {"[{\"t\":0,\"y\":{\"a\":1}}]", "", "flat"},
        {"[[0,1]]", "", "must be an object"},
        {"{\"t\":[0,1],\"y\":[1]}", "", "as long"},
        {"[{\"t\":0,\n\"y\":NaN}]", "", "line 2, column 5"},
        {"[{\"t\":0,\"y\":1}", "", "not valid"},
        {"{\"t\":0,\"y\":1,\"item\":\"a\\u0000\"}", "", "NUL"},
    };
    assert_tables_refused(TABLE_POINTS, cases, G_N_ELEMENTS(cases));
}

static void a_later_row_reads_as_the_first_table_did(void **state G_GNUC_UNUSED)
{
    g_auto(Posts) posts = {0};
    post(&posts, "when;k;y;z\n13/01/2024;1;2,5;7\n", "item=k&missing=-1&columns=y&duplicates=sum");
    assert_string_equal(post(&posts, "when;k;y;z\n01/02/2024;2;1.234;7\n", ""),
                        "2,y,2024-02-01T00:00:00Z,1234\n");
    assert_null(posts.table->memory);
    assert_string_equal(post(&posts, "when;k;y\n01/02/2024;2;-1\n01/02/2024;2;3\n01/02/2024;2;4\n", ""),
                        "2,y,2024-02-01T00:00:00Z,7\n");
    assert_contains(post(&posts, "when;k;y;w\n01/02/2024;2;ERR;1\n", ""), "\"ERR\" is not a number");
    assert_contains(post(&posts, "when;k;y\n01/13/2024;2;1\n", ""), "date_order=");
    assert_contains(post(&posts, "when,k,y\n01/02/2024,2,1.234\n", ""), "decimal=");
    assert_string_equal(post(&posts, "date,holiday\n2024-01-13,1\n", ""),
                        ",holiday,2024-01-13T00:00:00Z,1\n");

    g_auto(Posts) wide = {0};
    post(&wide, "t,a\n0,1\n", "wide=items");
    assert_string_equal(post(&wide, "t,a,b\n1,2,3\n", ""), "a,value,1,2\nb,value,1,3\n");
}

static void the_reply_tells_how_a_table_was_read(void **state G_GNUC_UNUSED)
{
    g_auto(Posts) posts = {0};
    post(&posts, "t,note,y\n0,a,-999\n1,b,1\n2,c,2\n3,d,3\n3,d,4\n", "");
    assert_string_equal(posts_read_as(&posts, "fields"), "[\"y\"]");
    assert_string_equal(posts_read_as(&posts, "ignored"), "[\"note\"]");
    assert_string_equal(posts_read_as(&posts, "time_unit"), "\"step\"");
    assert_string_equal(posts_read_as(&posts, "duplicates"), "1");
    assert_contains(posts_read_as(&posts, "warnings"), "missing=-999");
}

static size_t gzip(const char *text, unsigned char *packed, size_t room)
{
    z_stream stream = {
        .next_in = (Bytef *)text, .avail_in = strlen(text), .next_out = packed, .avail_out = room};
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return stream.total_out;
}

static void gzip_is_read_whole_and_within_a_limit(void **state G_GNUC_UNUSED)
{
    g_auto(Posts) posts = {0};
    unsigned char packed[1 << 15];
    size_t size = gzip("ds,y\n2024-01-13,1.5\n", packed, sizeof packed);
    size += gzip("2024-01-14,2000\n", packed + size, sizeof packed - size);
    assert_string_equal(post_bytes(&posts, packed, size, ""), CLEAN);
    assert_contains(post_bytes(&posts, packed, size - 1, ""), "cut short");
    g_autofree char *blank = g_strnfill(2 << 20, '\n');
    assert_contains(post_bytes(&posts, packed, gzip(blank, packed, sizeof packed), ""), "too large");
    /* Far more text than its size suggests, and exactly the limit. */
    static const char rows[] = "ds,y\n2024-01-13,1.5\n2024-01-14,2000\n";
    size = gzip(rows, packed, sizeof packed);
    for (size_t cut = 2; cut < size; cut++)
        assert_contains(post_bytes(&posts, packed, cut, ""), "cut short");
    blank[(1 << 20) - strlen(rows)] = '\0';
    size += gzip(blank, packed + size, sizeof packed - size);
    assert_string_equal(post_bytes(&posts, packed, size, ""), CLEAN);
}

static void a_listing_posts_back_as_it_was(void **state G_GNUC_UNUSED)
{
    g_auto(Posts) posts = {0};
    g_autofree char *rows = g_strdup(
        post(&posts,
             "{\"item\":[\"=1+1\",\"'-a\",\" "
             "b,\\\"\\n\",\"\"],\"time\":[1e9,1e9,1e9,1e9],\"@y\":[0.1,1e-300,-0.30000000000000004,5e300]}",
             ""));
    assert_contains(rows, "'=1+1,'@y,2001-09-09T01:46:40Z,0.1\n");
    for (Format format = FORMAT_JSON; format <= FORMAT_CSV; format++) {
        g_auto(Posts) again = {0};
        g_autoptr(GBytes) listing = listing_points(posts.table->snapshot, format, NULL);
        assert_string_equal(post(&again, g_bytes_get_data(listing, NULL), ""), rows);
    }
}

static void assert_well_formed(const Snapshot *snapshot)
{
    for (const Series *series = snapshot->series; series < snapshot->series + snapshot->series_count;
         series++) {
        assert_true(series->count > 0 && g_utf8_validate(series->item, -1, NULL));
        assert_ptr_equal(snapshot_find(snapshot, series->item, series->field), series);
        for (size_t i = 0; i < series->count; i++)
            assert_true(isfinite(series->values[i]) && (i == 0 || series->times[i - 1] < series->times[i]));
    }
}

static void damaged_tables_are_refused_or_well_formed(void **state G_GNUC_UNUSED)
{
    static const char *const tables[] = {
        "item,time,y,text\n\"a\",2024-10-27 02:30,1.5,é\nb,2024-10-27 02:30,\"1,5\",NA\n",
        "date;time;item;y;embedding\n13/01/2024;18:00;a;1.234,5;AACAPw==\n1 Feb 2024;6:00 PM;b;-2;[1]\n",
        ("[{\"time\":1704067200.5,\"item\":\"\\u00e9\",\"y\":true,\"text\":\"a\"},{\"time\":1.8e9,"
         "\"embedding\":[1,2]}]"),
        "{\"time\":[0,1],\"item\":[\"a\",7],\"y\":[null,2],\"embedding\":[[1],[2]]}",
    };
    static const char alphabet[] = "\"\n\r,;:.-/ 019e[]{}\\'Z";
    Random random = {1};
    for (size_t round = 0; round < 20000; round++) {
        g_auto(Posts) posts = {.kind = round % 3};
        g_autoptr(GString) body = g_string_new(tables[round % 4]);
        for (size_t edits = random_below(&random, 4); edits > 0; edits--) {
            size_t at = random_below(&random, body->len), erased = random_below(&random, 3);
            g_string_erase(body, at, MIN(erased, body->len - at));
            g_string_insert_len(body, at, alphabet + random_below(&random, sizeof alphabet),
                                random_below(&random, 2));
        }
        post_bytes(&posts, body->str, round % 7 ? body->len : random_below(&random, body->len),
                   round % 5 ? "" : "timezone=Europe/Berlin");
        if (posts.table)
            assert_well_formed(posts.table->snapshot);
    }
}

static void a_role_is_remembered_in_any_letter_case(void **state G_GNUC_UNUSED)
{
    g_auto(Posts) posts = {0};
    post(&posts, "t,store,sku,y\n0,1,2,5\n", "item=store,sku");
    assert_string_equal(post(&posts, "T,Store,SKU,y\n1,1,2,6\n", ""), "1/2,y,1,6\n");
}

static void only_the_notes_that_a_table_can_ask_for_are_parsed(void **state G_GNUC_UNUSED)
{
    const char *names[] = {"a", "b\"}", "é", "columns"};
    for (unsigned present = 0; present < 16; present++) {
        g_autoptr(Sheet) sheet = sheet_new();
        json_auto_t *all = json_object(), *kept = json_object();
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
            json_t *notes = json_pack("{ss}", i == 2 ? "holds" : "as", "holds");
            json_object_set_new(all, names[i], notes);
            if (present >> i & 1)
                assert_non_null(sheet_add_column(sheet, names[i], strlen(names[i]), NULL));
            if (present >> i & 1 || i == 2)
                json_object_set(kept, names[i], notes);
        }
        const char *form = "{s{s[[s]] sO s[[s]]} s{sO}}";
        json_auto_t *whole =
            json_pack(form, "points", "time", "t", "columns", all, "item", "i", "documents", "columns", all);
        json_auto_t *expected = json_pack(form, "points", "time", "t", "columns", kept, "item", "i",
                                          "documents", "columns", kept);
        g_autofree char *text =
            json_dumps(whole, present % 3 ? JSON_COMPACT : JSON_INDENT(1) | JSON_ENSURE_ASCII);
        size_t left_out;
        json_auto_t *recalled = recall_for_sheet(text, "points", sheet, &left_out);
        assert_true(json_equal(recalled, expected));
        assert_int_equal(left_out, json_object_size(all) - json_object_size(kept));
    }
}

/* Cells of every length, some padded, empty or quoted; and items whose times are alike, or nearly. */
static void a_wide_table_reads_as_its_cells_one_by_one(void **state G_GNUC_UNUSED)
{
    static const char *const around[][2] = {{"", ""},  {"", ""},   {"", ""},
                                            {" ", ""}, {"", "\t"}, {"\"", "\""}};
    Random random = {7};
    for (size_t round = 0; round < 50; round++) {
        g_autoptr(GString) wide = g_string_new("step,item,a,b,c\n"),
                           cells = g_string_new("step,item,field,value\n");
        for (size_t row = 0; row < 60; row++) {
            size_t step = 2 * (row % 6) + (random_below(&random, 20) == 0), item = row / 6;
            g_string_append_printf(wide, "%zu,i%zu", step, item);
            for (int field = 'a'; field <= 'c'; field++) {
                const char *const *pair = around[random_below(&random, round % 2 ? G_N_ELEMENTS(around) : 1)];
                size_t value = random_below(&random, 100000);
                g_string_append_c(wide, ',');
                if (random_below(&random, 30) == 0)
                    continue;
                g_string_append_printf(wide, "%s%0*zu.5%s", pair[0], (int)random_below(&random, 36), value,
                                       pair[1]);
                g_string_append_printf(cells, "\"%zu\",i%zu,%c,%zu.5\n", step, item, field, value);
            }
            g_string_append_c(wide, '\n');
        }
        g_auto(Posts) one = {0}, other = {0};
        assert_string_equal(post(&one, wide->str, ""), post(&other, cells->str, ""));
        assert_non_null(one.table);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_reads_alike),
        cmocka_unit_test(columns_get_their_roles),
        cmocka_unit_test(faults_are_located),
        cmocka_unit_test(a_later_row_reads_as_the_first_table_did),
        cmocka_unit_test(the_reply_tells_how_a_table_was_read),
        cmocka_unit_test(gzip_is_read_whole_and_within_a_limit),
        cmocka_unit_test(a_listing_posts_back_as_it_was),
        cmocka_unit_test(damaged_tables_are_refused_or_well_formed),
        cmocka_unit_test(a_role_is_remembered_in_any_letter_case),
        cmocka_unit_test(only_the_notes_that_a_table_can_ask_for_are_parsed),
        cmocka_unit_test(a_wide_table_reads_as_its_cells_one_by_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
