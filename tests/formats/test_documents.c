#include "tests/formats/tables.h"

static void documents_are_read(void **state G_GNUC_UNUSED)
{
    static const TableCase cases[] = {
        {"{\"embedding\":[1,2],\"time\":3}", "", ",,3,3,,AACAPwAAAEA=\n"},
        {"{\"embedding\":[[1,2]],\"time\":[3]}", "", ",,3,3,,AACAPwAAAEA=\n"},
        {"time,embedding\n3,AACAPwAAAEA=\n", "", ",,3,3,,AACAPwAAAEA=\n"},
        {"time,embedding\n3,\"[1.0, 2]\"\n", "", ",,3,3,,AACAPwAAAEA=\n"},
        {"[{\"id\":7,\"item\":\"a\",\"time\":3,\"about\":9,\"text\":\"NA\"},{\"time\":4,\"text\":\"b\"}]", "",
         "7,a,3,9,NA,\n,,4,4,b,\n"},
        {"date,text\n2024-01-06,a\n", "delay=1w", ",,2024-01-13T00:00:00Z,2024-01-06T00:00:00Z,a,\n"},
        {"t,title,body\n0,a,b\n", "text=title,body", ",,0,0,\"a\nb\",\n"},
        {"time,text\n2024-10-27 02:30,a\n", "timezone=Europe/Berlin",
         ",,2024-10-27T02:30:00+01:00,2024-10-27T02:30:00+01:00,a,\n"},
    };
    assert_tables_read(TABLE_DOCUMENTS, cases, G_N_ELEMENTS(cases));
}

static void faulty_documents_are_refused(void **state G_GNUC_UNUSED)
{
    static const TableCase cases[] = {
        {"t,title\n0,a\n", "", "text="},
        {"t,text\n0,a\n1,\n", "", "line 3, column \"text\": the document has neither"},
        {"t,text\n0,a\n,b\n", "", "no time"},
        {"{\"t\":0,\"embedding\":[1]}\n{\"t\":1,\"embedding\":[1,2]}", "",
         "line 2, column \"embedding\": this embedding has 2 numbers"},
        {"{\"t\":0,\"embedding\":[1e39]}", "", "finite"},
        {"{\"t\":0,\"embedding\":[1,null]}", "", "only numbers"},
        {"t,embedding\n0,AACA*w==\n", "", "not an embedding"},
        {"t,embedding\n0,AACA\n", "", "not an embedding"},
        {"t,embedding\n0,AADAfw==\n", "", "finite"},
        {"t,embedding\n0,\"[1,,2]\"\n", "", "not an embedding"},
        {"t,text\n0,a\n", "delay=5w", "whole number"},
        {"date,text\n2024-01-13,a\n", "delay=5", "unit"},
        {"t,about,text\n0,2024-01-13,a\n", "", "counts steps"},
    };
    assert_tables_refused(TABLE_DOCUMENTS, cases, G_N_ELEMENTS(cases));
}

static void attributes_are_numbers_or_categories(void **state G_GNUC_UNUSED)
{
    static const TableCase cases[] = {
        {"item,size,kind,zip\nb,1.5,NA,01234\na,,bar,99000\n", "",
         "a,kind,bar\na,zip,99000\nb,size,1.5\nb,zip,01234\n"},
        {"store,region\nx,EU\ny,NA\n", "", "x,region,EU\ny,region,NA\n"},
        {"k,size\na,1\nb,2\nc,XL\n", "item=k&categories=size", "a,size,1\nb,size,2\nc,size,XL\n"},
        {"item,name,value\na,size,1.50\na,kind,bar\n", "", "a,kind,bar\na,size,1.5\n"},
    };
    assert_tables_read(TABLE_ATTRIBUTES, cases, G_N_ELEMENTS(cases));
}

static void faulty_attributes_are_refused(void **state G_GNUC_UNUSED)
{
    static const TableCase cases[] = {
        {"a,b\n1,2\n", "", "item="},
        {"item,size\na,1\na,2\n", "", "one row for each item"},
        {"item,size\na,1\nb,2\nc,XL\n", "", "categories=size"},
    };
    assert_tables_refused(TABLE_ATTRIBUTES, cases, G_N_ELEMENTS(cases));
}

static void a_column_of_categories_stays_one(void **state G_GNUC_UNUSED)
{
    g_auto(Posts) posts = {.kind = TABLE_ATTRIBUTES};
    post(&posts, "item,zip\na,01234\n", "");
    post(&posts, "item,zip\nb,99000\n", "");
    assert_string_equal(posts.table->snapshot->attributes[0].category, "99000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(documents_are_read),
        cmocka_unit_test(faulty_documents_are_refused),
        cmocka_unit_test(attributes_are_numbers_or_categories),
        cmocka_unit_test(faulty_attributes_are_refused),
        cmocka_unit_test(a_column_of_categories_stays_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
