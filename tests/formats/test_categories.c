/* Fields of categories in tables of points. */
#include "tests/formats/tables.h"

static void test_named_columns_and_fields_are_read_as_text(void **state)
{
    (void)state;
    static const TableCase cases[] = {
        {"t,y,promo\n1,5,none\n2,6,\n3,7,bogo\n", "categories=promo",
         ",promo,1,none\n,promo,3,bogo\n,y,1,5\n,y,2,6\n,y,3,7\n"},
        {"t,code\n1,007\n2,7.0\n", "categories=code", ",code,1,007\n,code,2,7.0\n"},
        {"{\"t\":[1,2,3],\"code\":[12,null,true]}", "categories=code", ",code,1,12\n,code,3,true\n"},
        {"t,region\n1,NA\n2,?\n", "categories=region&missing=?", ",region,1,NA\n"},
        {"t,c\n1,'=SUM(A1)\n2,\"a,\"\"b\"\"\"\n", "categories=c", ",c,1,'=SUM(A1)\n,c,2,\"a,\"\"b\"\"\"\n"},
        {"t,y,z,c\n1,5,6,a\n", "categories=c&value=y", ",c,1,a\n,y,1,5\n"},
        {"t,y,c\n1,5,a\n1,6,b\n", "categories=c&duplicates=sum", ",c,1,b\n,y,1,11\n"},
        {"item,field,t,value\na,\"c,d\",1,\"1,5\"\na,y,1,2.5\nb,\"c,d\",1,x\n", "categories=c,d",
         "a,\"c,d\",1,\"1,5\"\na,y,1,2.5\nb,\"c,d\",1,x\n"},
    };
    assert_tables_read(TABLE_POINTS, cases, G_N_ELEMENTS(cases));
}

static void test_refusals_name_the_remedy(void **state)
{
    (void)state;
    static const TableCase cases[] = {
        {"t,c\n1,a\n", "", "categories=c"},
        {"t,c\n1,1\n2,2\n3,XL\n", "", "categories=c"},
        {"field,t,value\ny,1,2\npromo,1,bogo\n", "", "categories=promo"},
        {"field,t,value\ny,1,2\n", "categories=value", "names fields, not columns"},
        {"t,c\n1,a\n", "categories=d", "categories= names the column \"d\""},
        {"t,c\n1,a\n", "categories=t", "already has a role"},
        {"t,c\n1,a\n1,b\n", "categories=c", "line 2 has another category"},
        {"t,a,c\n1,2,x\n", "categories=c&wide=items", "a table of its own"},
        {"[{\"t\":1,\"c\":[1,2]}]", "categories=c", "cannot be a category"},
    };
    assert_tables_refused(TABLE_POINTS, cases, G_N_ELEMENTS(cases));
}

static void test_categories_are_remembered_until_stated_otherwise(void **state)
{
    (void)state;
    g_auto(Posts) posts = {0};
    assert_string_equal(post(&posts, "t,y,c\n1,1,a\n2,1,a\n3,1,a\n4,1,a\n5,1,b\n", "columns=y,t"),
                        ",y,1,1\n,y,2,1\n,y,3,1\n,y,4,1\n,y,5,1\n");
    assert_string_equal(post(&posts, "t,y,c,note\n6,1,,x\n", "categories=c"), ",y,6,1\n");
    assert_contains(posts_read_as(&posts, "warnings"), "categories=note");
    assert_string_equal(post(&posts, "t,c\n7,01\n", ""), ",c,7,01\n");
    assert_string_equal(posts_read_as(&posts, "categories"), "[\"c\"]");
    assert_string_equal(post(&posts, "field,t,value\nc,8,02\n", ""), ",c,8,02\n");
    assert_string_equal(post(&posts, "t,y,c\n9,1,a\n", "columns=y"), ",y,9,1\n");
    assert_string_equal(post(&posts, "t,y\n9,2\n", "categories=c"), ",y,9,2\n");
    assert_string_equal(post(&posts, "field,t,value\ny,9,2\n", "categories=c"), ",y,9,2\n");
    assert_string_equal(post(&posts, "t,d\n9,01\n", "categories=d"), ",d,9,01\n");
    assert_string_equal(post(&posts, "t,d\n9,01\n", "categories="), ",d,9,1\n");
}

static void test_the_number_and_length_of_categories_are_capped(void **state)
{
    (void)state;
    g_auto(Posts) posts = {0};
    g_autoptr(GString) table = g_string_new("t,c\n");
    for (int t = 0; t < FIELD_MOST_CATEGORIES; t++)
        g_string_append_printf(table, "%d,%0*d\n", t, t ? 1 : CATEGORY_MOST_BYTES, t);
    assert_contains(post(&posts, table->str, "categories=c"), ",c,9999,9999\n");
    assert_contains(post(&posts, g_string_append(table, "10000,x\n")->str, ""), "at most 10000 categories");
    g_string_printf(table, "t,c\n1,%0*d\n", CATEGORY_MOST_BYTES + 1, 0);
    assert_contains(post(&posts, table->str, ""), "at most 256 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_named_columns_and_fields_are_read_as_text),
        cmocka_unit_test(test_refusals_name_the_remedy),
        cmocka_unit_test(test_categories_are_remembered_until_stated_otherwise),
        cmocka_unit_test(test_the_number_and_length_of_categories_are_capped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
