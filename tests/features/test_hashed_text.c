#include "core/features/hashed_text.h"
#include "tests/support/check.h"

static double cosine(const char *one, const char *other)
{
    float a[HASHED_TEXT_WIDTH], b[HASHED_TEXT_WIDTH];
    hashed_text_embed(one, a);
    hashed_text_embed(other, b);
    double sum = 0;
    for (size_t i = 0; i < HASHED_TEXT_WIDTH; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Stored models depend on this figure, which a separate implementation gave. */
static void test_the_vectors_never_change(void **state G_GNUC_UNUSED)
{
    float embedding[HASHED_TEXT_WIDTH];
    hashed_text_embed("Straße, STRASSE up罢工!", embedding);
    double digest = 0;
    for (size_t i = 0; i < HASHED_TEXT_WIDTH; i++)
        digest += embedding[i] * sin((double)i + 1);
    assert_near(digest, -0.18936, 1e-4);
    assert_string_equal(HASHED_TEXT_NAME, "builtin:hashed-1");
}

static void test_spellings_of_one_text_agree(void **state G_GNUC_UNUSED)
{
    assert_near(cosine("Café OPEC", "cafe\u0301 ＯＰ\u00adＥＣ."), 1, 1e-5);
    assert_near(cosine("ЗАБАСТОВКА", "забастовка"), 1, 1e-5);
    const char *odd[] = {"", "?!", "\xff\xfe", "🚀"};
    for (size_t i = 0; i < G_N_ELEMENTS(odd); i++)
        assert_near(cosine(odd[i], odd[i]), 1, 1e-5);
}

static void test_a_keyword_shows_in_any_script(void **state G_GNUC_UNUSED)
{
    assert_between(cosine("strike", "Dock workers call a strike for Monday"), 0.25, 0.6);
    assert_between(cosine("罢工", "码头工人宣布周一罢工"), 0.25, 0.6);
    assert_between(cosine("น้ำท่วม", "เกิดน้ำท่วมหนักในกรุงเทพ"), 0.25, 0.8);
    assert_between(cosine("strike", "strikes"), 0.1, 0.5);
}

static void test_names_do_not_collide(void **state G_GNUC_UNUSED)
{
    for (int i = 0; i < 1000; i++) {
        g_autofree char *one = g_strdup_printf("sku%d", i), *other = g_strdup_printf("sku%d", i + 1);
        assert_between(cosine(one, other), -0.5, 0.7);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_vectors_never_change), cmocka_unit_test(test_spellings_of_one_text_agree),
        cmocka_unit_test(test_a_keyword_shows_in_any_script), cmocka_unit_test(test_names_do_not_collide)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
