#include "tests/formats/tables.h"

static void spellings_give_one_time(void **state G_GNUC_UNUSED)
{
    static const TableCase cases[] = {
        {"time;y\n2024-01-13T18:00:00Z;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\n2024-01-13 18:00;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\n2024/1/13 6:00:00 PM;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\n2024-01-13T19:30:00.000+0130;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\n20240113T180000Z;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\n2024-01-13 18:00:00 UTC;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\n13.01.2024 18:00;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\n1/13/2024, 6:00 pm;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\n13-Jan-2024 18:00;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\nJanuary 13, 2024 18:00;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\n1705168800;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\n1705168800000;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\n1705168800000000;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\n1705168800000000999;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\n1705168800.25;1\n", "", ",y,2024-01-13T18:00:00.250Z,1\n"},
        {"time;y\n-1000000000.5;1\n", "", ",y,1938-04-24T22:13:19.500Z,1\n"},
        {"time;y\n1850-03;1\n", "", ",y,1850-03-01T00:00:00Z,1\n"},
        {"time;y\n20240113;1\n", "", ",y,2024-01-13T00:00:00Z,1\n"},
        {"date;y\n2024011318;1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"year;y\n2024;1\n", "", ",y,2024-01-01T00:00:00Z,1\n"},
        {"time;y\n60;1\n", "time_unit=s", ",y,1970-01-01T00:01:00Z,1\n"},
        {"time;y\n1705168800;1\n", "time_unit=step", ",y,1705168800,1\n"},
        {"time;y\n-3;1\n", "", ",y,-3,1\n"},
        {"time;y\n01/02/2024;1\n", "date_order=mdy", ",y,2024-01-02T00:00:00Z,1\n"},
        {"time;y\n01.02.2024;1\n", "", ",y,2024-02-01T00:00:00Z,1\n"},
        {"time;y\n2024-07-01;1\n", "timezone=Europe/Berlin", ",y,2024-07-01T00:00:00+02:00,1\n"},
        {"time;y\n2018-11-04;1\n", "timezone=America/Sao_Paulo", ",y,2018-11-04T01:00:00-02:00,1\n"},
        {"Date,Time,y\n2024-01-13,18:00:00,1\n", "", ",y,2024-01-13T18:00:00Z,1\n"},
        {"Y,M,D,H,y\n2024,1,13,18,1\n", "time=Y,M,D,H", ",y,2024-01-13T18:00:00Z,1\n"},
        {"time;y\nJuly 1st, 2020;1\n", "", ",y,2020-07-01T00:00:00Z,1\n"},
        {"time;y\n1er août 2020;1\n", "", ",y,2020-08-01T00:00:00Z,1\n"},
        {"time;y\n3. MÄRZ 2020;1\n", "", ",y,2020-03-03T00:00:00Z,1\n"},
        {"time;y\nmar. 7 juil. 2020;1\n", "", ",y,2020-07-07T00:00:00Z,1\n"},
        {"time;y\n1 de julio de 2020;1\n", "", ",y,2020-07-01T00:00:00Z,1\n"},
        {"time;y\n2020-W53-7;1\n", "", ",y,2021-01-03T00:00:00Z,1\n"},
        {"time;y\n2020Q3;1\n", "", ",y,2020-07-01T00:00:00Z,1\n"},
        {"time;y\nJul-20;1\n", "", ",y,2020-07-01T00:00:00Z,1\n"},
        {"time;y\nJan-49;1\n", "first_year=1900", ",y,1949-01-01T00:00:00Z,1\n"},
        {"time;y\n24-01-13;1\n", "date_order=ymd", ",y,2024-01-13T00:00:00Z,1\n"},
        {"time;y\n13/01/2024 24:00;1\n", "", ",y,2024-01-14T00:00:00Z,1\n"},
        {"time;y\n13/01/2024 12:05 a. m.;1\n", "", ",y,2024-01-13T00:05:00Z,1\n"},
        {"time;y\n2024-01-13 18:00 GMT+2;1\n", "", ",y,2024-01-13T16:00:00Z,1\n"},
        {"time;y\n2024-07-13 18:00 CEST;1\n", "", ",y,2024-07-13T16:00:00Z,1\n"},
        {"time;y\n2024-01-13T18:00+01:00[Europe/Paris];1\n", "", ",y,2024-01-13T17:00:00Z,1\n"},
        {"time;y\n2024-01-13 18:00 CST;1\n", "timezone=Asia/Shanghai", ",y,2024-01-13T18:00:00+08:00,1\n"},
        {"time;y\n1.705168800123e18;1\n", "", ",y,2024-01-13T18:00:00.123Z,1\n"},
        {"time;y\n45304.041667;1\n", "time_unit=serial", ",y,2024-01-13T01:00:00Z,1\n"},
        {"time;y\n2024;1\n", "time_unit=digits", ",y,2024-01-01T00:00:00Z,1\n"},
        {"time,y\n1699999999,\n1.7e+09,1\n", "", ",y,2023-11-14T22:13:20Z,1\n"},
        {"date,y\n2024011324,1\n", "", ",y,2024-01-14T00:00:00Z,1\n"},
        {"date,hour,y\n2024-01-13,1,\n2024-01-13,24,1\n", "", ",y,2024-01-14T00:00:00Z,1\n"},
        {"date,hour\n2024-01-13,8\n", "", ",hour,2024-01-13T00:00:00Z,8\n"},
        {"d,hhmm,y\n2024-01-13,15,1\n2024-01-13,930,\n", "time=d,hhmm", ",y,2024-01-13T00:15:00Z,1\n"},
        {"year,quarter,y\n2024,2,1\n", "time=year,quarter", ",y,2024-04-01T00:00:00Z,1\n"},
        {"day,label,y\n2024-01-13,2024-Q1,1\n", "", ",y,2024-01-13T00:00:00Z,1\n"},
        {"day,time\n2024-01-13,31\n", "", ",time,2024-01-13T00:00:00Z,31\n"},
    };
    assert_tables_read(TABLE_POINTS, cases, G_N_ELEMENTS(cases));
}

static void unclear_times_are_refused(void **state G_GNUC_UNUSED)
{
    static const TableCase cases[] = {
        {"time,y\n01/02/2024,0\n02/02/2024,1\n", "", "date_order="},
        {"time,y\n13/01/2024,0\n01/14/2024,1\n", "", "line 3"},
        {"time,y\n01/02/24,0\n", "", "date_order=ymd"},
        {"time;y\n01/02/2020;1\n01/03/2020;1\n01/04/2020;1\n", "", "date_order=dmy"},
        {"time;y\n24-01-13;1\n24-01-14;1\n", "", "date_order=ymd"},
        {"time;y\n20/01/01;1\n20/02/01;1\n", "", "date_order=ymd"},
        {"time;y\nDec-49;1\nJan-50;1\nFeb-50;1\n", "", "first_year="},
        {"time;y\nJul-20;1\nJul-21;1\n", "", "a day or in a year"},
        {"time;y\nJul 20;1\n", "", "a day or in a year"},
        {"time;y\n2009-10;1\n2010-11;1\n", "", "span of two years"},
        {"quarter;y\n2020-1;1\n2020-2;1\n", "", "date_order=ymd"},
        {"week;y\n202001;1\n202002;1\n", "", "time_unit=digits"},
        {"time;y\n2021-W53;1\n", "", "not a time"},
        {"time;y\n2020-Q5;1\n", "", "not a time"},
        {"time;y\n1 jui 2020;1\n", "", "not a time"},
        {"time;y\n2024-01-13-05:00;1\n", "", "not a time"},
        {"time;y\n2024-01-13 00:00 - 01:00;1\n", "", "not a time"},
        {"time;y\n2024-01-13 18:00 IST;1\n", "", "timezone="},
        {"time;y\n2024-01-13 18:00 CST;1\n", "timezone=Europe/Berlin", "abbreviation"},
        {"date;y\n45304;1\n45305;1\n", "", "time_unit=serial"},
        {"step;y\n2000;1\n2001;1\n", "", "time_unit=step"},
        {"time;y\n31536000000;1\n", "", "centuries away"},
        {"time;y\n-31536000;1\n0;1\n", "", "time_unit=s"},
        {"date;y\n2024011301;1\n2024011302;1\n2024011303;1\n2024011304;1\n2024011399;1\n", "", "line 6"},
        {"time,y\n20/01/01,0\n20/12/01,1\n", "", "date_order=ymd"},
        {"time,y\n20-Jul-01,0\n20-Jul-02,1\n", "", "date_order=ymd"},
        {"time,y\n2023-02-29,0\n", "", "not a time"},
        {"time,y\n2024-01-13 25:00,0\n", "", "not a time"},
        {"time,y\n45304,0\n", "", "time_unit=step"},
        {"time,y\n2024,0\n", "", "time_unit=step"},
        {"time,y\n0.5,0\n", "", "time_unit="},
        {"time,y\n0,0\n1.5,1\n", "time_unit=step", "not a step"},
        {"time,y\n2024011318,0\n", "", "could be an epoch"},
        {"time,y\n1.70517E+12,0\n", "", "lost digits"},
        {"time,y\n1705168800000,0\n1705168801,1\n", "", "line 3"},
        {"time,y\n1705168800,0\n5,1\n", "", "line 3"},
        {"time,y\n1705168800000,0\n", "time_unit=s", "outside the years"},
        {"time,y\n2024-01-13,0\n1705168800,1\n", "", "line 3"},
        {"time,y\n2024-01-13T18:00+01:00,0\n2024-01-13T19:00,1\n", "", "no offset"},
        {"time,y\n2024-03-31 02:30,0\n", "timezone=Europe/Berlin", "skipped"},
        {"time,y\n2024-01-13,0\n", "timezone=UTC%2B3", "not a time zone"},
        {"time,y\n2024-10-27 02:00,0\n2024-10-27 05:00,1\n2024-10-27 02:00,2\n", "timezone=Europe/Berlin",
         "came twice"},
    };
    assert_tables_refused(TABLE_POINTS, cases, G_N_ELEMENTS(cases));
}

static void a_repeated_hour_follows_the_rows(void **state G_GNUC_UNUSED)
{
    static const TableCase cases[] = {
        {"time,y\n2024-10-27 02:00,1\n2024-10-27 02:00,2\n", "timezone=Europe/Berlin",
         ",y,2024-10-27T02:00:00+02:00,1\n,y,2024-10-27T02:00:00+01:00,2\n"},
        {"time,y\n2024-10-27 03:00,\n2024-10-27 02:00,2\n2024-10-27 02:00,1\n", "timezone=Europe/Berlin",
         ",y,2024-10-27T02:00:00+02:00,1\n,y,2024-10-27T02:00:00+01:00,2\n"},
        {"time,y\n2024-10-27 02:30,1\n2024-10-27 03:00,2\n", "timezone=Europe/Berlin",
         ",y,2024-10-27T02:30:00+01:00,1\n,y,2024-10-27T03:00:00+01:00,2\n"},
        {"time,y\n2024-10-27 02:00,2\n2024-10-27 01:30,1\n", "timezone=Europe/Berlin",
         ",y,2024-10-27T01:30:00+02:00,1\n,y,2024-10-27T02:00:00+02:00,2\n"},
        {"item,time,y\na,2024-10-27 02:30,1\nb,2024-10-27 02:30,3\na,2024-10-27 02:00,2\n",
         "timezone=Europe/Berlin",
         "a,y,2024-10-27T02:30:00+02:00,1\na,y,2024-10-27T02:00:00+01:00,2\nb,y,2024-10-27T02:30:00+02:00,"
         "3\n"},
    };
    assert_tables_read(TABLE_POINTS, cases, G_N_ELEMENTS(cases));
}

static void a_dataset_keeps_its_kind_of_time(void **state G_GNUC_UNUSED)
{
    g_auto(Posts) steps = {0};
    post(&steps, "time,y\n5000,1\n", "time_unit=step");
    assert_string_equal(post(&steps, "time,y\n1705168800,1\n", ""), ",y,1705168800,1\n");
    assert_contains(post(&steps, "time,y\n2024-01-13,1\n", ""), "counts steps");

    g_auto(Posts) epochs = {0};
    post(&epochs, "time,y\n1705168800000,1\n", "");
    assert_contains(post(&epochs, "time,y\n5,1\n", ""), "too small for an epoch");
    assert_contains(post(&epochs, "time,y\n1705168800,1\n", ""), "has been in ms");
    assert_contains(post(&epochs, "time,y\n5,1\n", "time_unit=step"), "has dates and times");
}

static void a_stated_zone_holds_until_the_dataset_gets_another(void **state G_GNUC_UNUSED)
{
    g_auto(Posts) posts = {.has_times = true};
    post(&posts, "time,y\n2024-01-13 18:00,1\n", "timezone=Asia/Tokyo");
    assert_string_equal(post(&posts, "time,y\n2024-01-13 19:00,1\n", ""), ",y,2024-01-13T10:00:00Z,1\n");
    assert_succeeds(timeline_set_zone(&posts.timeline, "Europe/Berlin", &error));
    assert_string_equal(post(&posts, "time,y\n2024-01-13 19:00,1\n", ""), ",y,2024-01-13T19:00:00+01:00,1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_give_one_time),
        cmocka_unit_test(unclear_times_are_refused),
        cmocka_unit_test(a_repeated_hour_follows_the_rows),
        cmocka_unit_test(a_dataset_keeps_its_kind_of_time),
        cmocka_unit_test(a_stated_zone_holds_until_the_dataset_gets_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
