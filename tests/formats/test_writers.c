#include "api/formats/forecast_body.h"
#include "api/formats/listing.h"
#include "api/formats/output.h"
#include "tests/support/check.h"

static void assert_text(GBytes *bytes, const char *expected)
{
    assert_string_equal(g_bytes_get_data(bytes, NULL), expected);
    assert_int_equal(g_bytes_get_size(bytes), strlen(expected));
    g_bytes_unref(bytes);
}

static GBytes *example(Format format)
{
    ForecastEntry entry = {.field = "=y",
                           .steps = 2,
                           .times = (int64_t[]){5, 6},
                           .mean = (double[]){1.0 / 3, 1e12 + 100.25},
                           .quantiles = (double[]){1, 2, 3, 4},
                           .samples = (double[]){7, 8},
                           .probability = (double[]){0.25, 0.5},
                           .probability_by = (double[]){0.25, 0.75},
                           .first_crossing = 1,
                           .history_count = 2,
                           .history_times = (int64_t[]){3, 4},
                           .history_values = (double[]){NAN, 0.1},
                           .fallback = "linear",
                           .ended = true};
    Forecast forecast = {.timeline = {.counts_steps = true}, .frequency = "1", .entries = &entry, .count = 1};
    ForecastQuery query = {.levels = (double[]){0.07, 0.975},
                           .level_count = 2,
                           .samples = 1,
                           .history = 2,
                           .above = 3,
                           .below = NAN};
    return forecast_body(&forecast, &query, &(ForecastSource){"m", 3, .kind = "air"}, format, NULL);
}

static void a_forecast_has_three_forms(void **state G_GNUC_UNUSED)
{
    assert_text(
        example(FORMAT_JSON),
        "{\"model\":\"m\",\"version\":3,\"kind\":\"air\",\"frequency\":\"1\",\"forecasts\":["
        "{\"item\":null,\"field\":\"=y\",\"time\":[5,6],\"mean\":[0.3333333333,1000000000100.25],"
        "\"quantiles\":{\"0.07\":[1,2],\"0.975\":[3,4]},\"samples\":[[7,8]],"
        "\"probability\":[0.25,0.5],\"probability_by\":[0.25,0.75],\"first_crossing\":6,"
        "\"history\":{\"time\":[3,4],\"value\":[null,0.1]},\"fallback\":\"linear\",\"ended\":true}]}\n");
    assert_text(example(FORMAT_CSV),
                "item,field,time,actual,mean,p7,p97.5,probability,probability_by,sample_1\n"
                ",'=y,3,,,,,,,\n"
                ",'=y,4,0.1,,,,,,\n"
                ",'=y,5,,0.3333333333,1,3,0.25,0.25,7\n"
                ",'=y,6,,1000000000100.25,2,4,0.5,0.75,8\n");
    g_autoptr(GBytes) rows = example(FORMAT_ROWS);
    json_auto_t *parsed = json_loads(g_bytes_get_data(rows, NULL), 0, NULL);
    assert_int_equal(json_array_size(parsed), 4);
    assert_true(json_is_null(json_object_get(json_array_get(parsed, 1), "mean")));
    assert_near(json_number_value(json_object_get(json_array_get(parsed, 3), "p97.5")), 4, 0);
}

static void independent_groups_of_samples_are_told(void **state G_GNUC_UNUSED)
{
    ForecastQuery query = {.above = NAN, .below = NAN};
    Forecast forecast = {.frequency = "1", .sample_groups = 3};
    assert_text(forecast_body(&forecast, &query, &(ForecastSource){.kind = "tactis"}, FORMAT_JSON, NULL),
                "{\"kind\":\"tactis\",\"frequency\":\"1\",\"sample_groups\":3,\"forecasts\":[]}\n");
}

static void documents_are_listed_with_their_text_intact(void **state G_GNUC_UNUSED)
{
    Document document = {.text = "a\"\\\n\t\x01é", .embedding = (float[]){0.1F, -2}};
    g_autoptr(GBytes) listing = listing_documents(
        &(Snapshot){.documents = &document, .document_count = 1, .embedding_width = 2}, FORMAT_JSON, NULL);
    json_auto_t *parsed = json_loads(g_bytes_get_data(listing, NULL), 0, NULL);
    assert_string_equal(json_string_value(json_object_get(json_array_get(parsed, 0), "text")), document.text);
    assert_contains(g_bytes_get_data(listing, NULL), "\"embedding\":[0.1,-2]");
    assert_text(listing_points(&(Snapshot){0}, FORMAT_JSON, NULL), "[]\n");
}

static void running_out_of_room_is_an_error(void **state G_GNUC_UNUSED)
{
    Output output = {0};
    output_text(&output, "before");
    assert_null(output_reserve(&output, SIZE_MAX / 2));
    output_exact(&output, 1);
    assert_fails(output_finish(&output, &error), ERROR_TOO_LARGE, "no room");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_forecast_has_three_forms),
        cmocka_unit_test(independent_groups_of_samples_are_told),
        cmocka_unit_test(documents_are_listed_with_their_text_intact),
        cmocka_unit_test(running_out_of_room_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
