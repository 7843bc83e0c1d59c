#include "core/series/date_words.h"

#include <glib.h>
#include <string.h>

#define LONGEST_WORD 16

/* Each word of a list has a space on both sides. */
static const char *const months[] = {
    " january januar jänner janvier enero gennaio janeiro januari ",
    " february februar février fevrier febrero febbraio fevereiro februari ",
    " march märz maerz mrz mars marzo março maart mrt ",
    " april avril abril aprile ",
    " may mai mayo maggio maio mei maj ",
    " june juni juin junio giugno junho ",
    " july juli juillet julio luglio julho ",
    " august août aout agosto augustus augusti ",
    " september septembre septiembre settembre setembro ",
    " october oktober octobre octubre ottobre outubro ",
    " november novembre noviembre novembro ",
    " december dezember décembre decembre diciembre dicembre dezembro ",
};

static const char weekdays[] =
    " monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag freitag "
    "samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miércoles jueves "
    "viernes sábado domingo lunedì martedì mercoledì giovedì venerdì sabato domenica maandag dinsdag "
    "woensdag donderdag vrijdag zaterdag zondag ";

static const struct {
    DateWord kind;
    const char *words;
} whole_words[] = {
    {DATE_WORD_QUARTER, " q t k qtr quarter quartal trimestre "},
    {DATE_WORD_WEEK, " w wk week cw kw "},
    {DATE_WORD_MONTH, " m "},
    {DATE_WORD_HALF, " h s "},
    {DATE_WORD_DAY, " d "},
    {DATE_WORD_FILLER, " st nd rd th er º of de del at um à 年 月 日 년 월 일 "},
};

DateWord date_word_find(const char *word, size_t length, int *month)
{
    char key[2 * LONGEST_WORD + 3] = " ", *end = key + 1;
    if (length > LONGEST_WORD || !g_utf8_validate_len(word, length, NULL))
        return DATE_WORD_UNKNOWN;
    for (const char *at = word; at < word + length; at = g_utf8_next_char(at))
        end += g_unichar_to_utf8(g_unichar_tolower(g_utf8_get_char(at)), end);
    int matches = 0;
    for (int i = 0; length >= 3 && i < 12; i++) {
        if (strstr(months[i], key)) {
            *month = i + 1;
            matches++;
        }
    }
    if (matches)
        return matches == 1 ? DATE_WORD_MONTH_NAME : DATE_WORD_UNKNOWN;
    if (length >= 2 && strstr(weekdays, key))
        return DATE_WORD_FILLER;
    *end = ' ';
    for (size_t i = 0; i < G_N_ELEMENTS(whole_words); i++)
        if (strstr(whole_words[i].words, key))
            return whole_words[i].kind;
    return DATE_WORD_UNKNOWN;
}

const char *date_word_offset(const char *word, size_t length)
{
    static const char *const zones[][2] = {
        {"Z", "Z"},        {"UT", "Z"},       {"UTC", "Z"},      {"GMT", "Z"},      {"WET", "Z"},
        {"WEST", "+0100"}, {"CET", "+0100"},  {"CEST", "+0200"}, {"MEZ", "+0100"},  {"MESZ", "+0200"},
        {"EET", "+0200"},  {"EEST", "+0300"}, {"EST", "-0500"},  {"EDT", "-0400"},  {"MST", "-0700"},
        {"MDT", "-0600"},  {"PST", "-0800"},  {"PDT", "-0700"},  {"JST", "+0900"},  {"HKT", "+0800"},
        {"SGT", "+0800"},  {"AEST", "+1000"}, {"AEDT", "+1100"}, {"NZST", "+1200"}, {"NZDT", "+1300"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++)
        if (strlen(zones[i][0]) == length && g_ascii_strncasecmp(word, zones[i][0], length) == 0)
            return zones[i][1];
    return NULL;
}
