/* Holds openapi.yaml to the route table, the kinds and the keys of a spec. It reads the file by its layout:
 * paths at an indent of two, methods at four, and each parameter either as `- name:` followed by `in:`, or as
 * a $ref whose key is its name. */
#include "api/routes.h"
#include "core/compose/kinds.h"
#include "core/compose/spec.h"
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
        if (route->needs == RIGHT_OPEN)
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

static void assert_same_facts(GHashTable *built, GHashTable *described)
{
    size_t missing = report_missing(built, described, "openapi.yaml");
    assert_int_equal(missing + report_missing(described, built, "the code"), 0);
}

static void test_the_reference_has_exactly_the_routes_and_their_parameters(void **state G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) built = facts_of_routes(), described = facts_of_reference();
    assert_same_facts(built, described);
}

/* The first group of each match. */
static GHashTable *facts_matching(const char *pattern, const char *text)
{
    assert_non_null(text);
    GHashTable *facts = facts_new();
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_hash_table_add(facts, g_match_info_fetch(match, 1));
    return facts;
}

static char *read_spec_properties(void)
{
    g_autofree char *text = read_reference();
    return capture("(?s)\\n {4}Spec:.*? properties:(.*?)\\n {4}\\w", text);
}

/* The code lists them when it refuses another. */
static GHashTable *keys_of_a_spec(void)
{
    json_auto_t *wrong = json_pack("{si}", "?", 0);
    g_autoptr(GError) error = NULL;
    assert_null(spec_parse(wrong, &error));
    g_autofree char *list = capture("its keys are (.*)", error->message);
    return facts_matching("(\\w+)", list);
}

static void test_the_reference_has_exactly_the_kinds(void **state G_GNUC_UNUSED)
{
    g_autofree char *properties = read_spec_properties();
    g_autofree char *list = capture("\\n {8}kind:\\s+enum: \\[([^]]*)", properties);
    g_autoptr(GHashTable) built = facts_new(), described = facts_matching("(\\w+)", list);
    for (size_t k = 0; k < model_kind_count; k++)
        g_hash_table_add(built, g_strdup(model_kinds[k]->name));
    assert_same_facts(built, described);
}

static void test_the_reference_has_exactly_the_keys_of_a_spec(void **state G_GNUC_UNUSED)
{
    g_autofree char *properties = read_spec_properties();
    g_autoptr(GHashTable) built = keys_of_a_spec(), described = facts_matching("\\n {8}(\\w+):", properties);
    assert_same_facts(built, described);
}

static void test_the_forecast_of_a_table_takes_every_key_that_needs_no_dataset(void **state G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) keys = keys_of_a_spec(), routed = facts_of_routes(), wanted = facts_new();
    g_autoptr(GList) names = g_hash_table_get_keys(keys);
    for (const GList *name = names; name; name = name->next)
        if (!g_strv_contains(WORDS("dataset", "where", "task", "label", "ignore", "retrain", "documents",
                                   "issue_lag", "params"),
                             name->data))
            g_hash_table_add(wanted, g_strconcat("POST /v1/forecast ?", name->data, NULL));
    assert_int_equal(report_missing(wanted, routed, "the route table"), 0);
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
        cmocka_unit_test(test_the_reference_has_exactly_the_kinds),
        cmocka_unit_test(test_the_reference_has_exactly_the_keys_of_a_spec),
        cmocka_unit_test(test_the_forecast_of_a_table_takes_every_key_that_needs_no_dataset),
        DAEMON_TEST(test_the_daemon_serves_the_reference_of_its_own_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
