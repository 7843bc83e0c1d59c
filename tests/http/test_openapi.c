/* Holds openapi.yaml to the route table. It reads the file by its layout: paths at an indent of two, methods
 * at four, and each parameter either as `- name:` followed by `in:`, or as a $ref whose key is its name. */
#include "api/routes.h"
#include "tests/support/http.h"

static char *read_reference(void)
{
    char *text;
    assert_succeeds(g_file_get_contents(SOURCE_DIR "/openapi.yaml", &text, NULL, &error));
    return text;
}

/* The pattern's first group; NULL if it does not match. */
static char *capture(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* Both sides are sets of "GET /path", "GET /path ?parameter" and "GET /path is open". */
static GHashTable *facts_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void add_params(GHashTable *facts, const Route *route, const char *const *names)
{
    for (; names && *names; names++)
        g_hash_table_add(facts, g_strdup_printf("%s %s ?%s", route->method, route->path, *names));
}

static GHashTable *facts_of_routes(void)
{
    GHashTable *facts = facts_new();
    for (const Route *route = routes; route < routes + route_count; route++) {
        g_hash_table_add(facts, g_strdup_printf("%s %s", route->method, route->path));
        add_params(facts, route, route->endpoint->params);
        add_params(facts, route, route->endpoint->repeatable);
        if (route->open)
            g_hash_table_add(facts, g_strdup_printf("%s %s is open", route->method, route->path));
    }
    return facts;
}

static char *query_parameter_at(char *const *line)
{
    if (line[1] && g_str_has_suffix(line[1], " in: query"))
        return capture("^ {8}- name: ([\\w.]+)$", *line);
    return capture("^ {8}- \\$ref: \"#/components/parameters/(\\w+)\"$", *line);
}

static GHashTable *facts_of_reference(void)
{
    g_autofree char *text = read_reference(), *path = NULL, *operation = NULL;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GHashTable *facts = facts_new();
    for (char **line = lines; *line && !g_str_equal(*line, "components:"); line++) {
        g_autofree char *new_path = capture("^  (/\\S*):$", *line);
        g_autofree char *method = capture("^    (get|put|post|delete|patch):$", *line);
        g_autofree char *parameter = query_parameter_at(line);
        if (new_path) {
            g_free(path);
            path = g_steal_pointer(&new_path);
        } else if (method) {
            g_autofree char *upper = g_ascii_strup(method, -1);
            g_free(operation);
            operation = g_strdup_printf("%s %s", upper, path);
            g_hash_table_add(facts, g_strdup(operation));
        } else if (parameter) {
            g_hash_table_add(facts, g_strdup_printf("%s ?%s", operation, parameter));
        } else if (g_str_equal(*line, "      security: []")) {
            g_hash_table_add(facts, g_strdup_printf("%s is open", operation));
        }
    }
    return facts;
}

static size_t report_missing(GHashTable *facts, GHashTable *from, const char *where)
{
    size_t missing = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, facts);
    for (void *fact; g_hash_table_iter_next(&each, &fact, NULL);) {
        if (!g_hash_table_contains(from, fact)) {
            print_error("%s lacks %s\n", where, (char *)fact);
            missing++;
        }
    }
    return missing;
}

static void test_the_reference_has_exactly_the_routes_and_their_parameters(void **state G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) built = facts_of_routes(), described = facts_of_reference();
    size_t missing = report_missing(built, described, "openapi.yaml");
    assert_int_equal(missing + report_missing(described, built, "the route table"), 0);
}

static void test_the_daemon_serves_the_reference_of_its_own_release(void **state)
{
    g_autofree char *served = http_text(*state, 200, "GET", "/openapi.yaml", NULL), *text = read_reference();
    assert_true(g_str_equal(served, text));
    assert_contains(served, "\n  version: " PACKAGE_VERSION "\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_reference_has_exactly_the_routes_and_their_parameters),
        DAEMON_TEST(test_the_daemon_serves_the_reference_of_its_own_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
