#include "tests/support/explanations.h"

json_t *nth(const json_t *object, const char *key, size_t position)
{
    json_t *element = json_array_get(json_object_get(object, key), position);
    assert_non_null(element);
    return element;
}

const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

double number_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

double number_at(const json_t *object, const char *key, size_t step)
{
    assert_true(json_is_number(nth(object, key, step)));
    return json_number_value(nth(object, key, step));
}

static void assert_sum(const json_t *entry, const char *total)
{
    const json_t *parts = json_object_get(entry, "parts"), *part;
    size_t p;
    for (size_t step = 0; step < json_array_size(json_object_get(entry, total)); step++) {
        double sum = 0, size = 0;
        json_array_foreach (parts, p, part) {
            sum += number_at(part, "values", step);
            size += fabs(number_at(part, "values", step));
        }
        assert_near(sum, number_at(entry, total, step), 1e-6 * size);
    }
    double shares = 0;
    json_array_foreach (parts, p, part) {
        shares += number_of(part, "share");
        for (size_t earlier = 1; earlier < p; earlier++)
            assert_string_not_equal(text_of(part, "name"), text_of(nth(entry, "parts", earlier), "name"));
    }
    assert_true(shares == 0 || fabs(shares - 1) < 1e-9);
    assert_null(json_object_get(nth(entry, "parts", 0), "share"));
}

void assert_parts_add_up(const json_t *entry)
{
    assert_sum(entry, "mean");
    const json_t *member;
    size_t m;
    json_array_foreach (json_object_get(entry, "members"), m, member)
        assert_sum(member, "point");
}
