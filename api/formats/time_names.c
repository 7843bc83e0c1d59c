#include "api/formats/time_names.h"

#include "api/formats/roles.h"

static const char *const *const names[NAMED_OTHERWISE] = {
    [NAMED_YEAR] = WORDS("year", "yr", "yyyy", "jahr", "année", "annee", "año", "ano", "anno", "jaar", "år",
                         "rok", "год", "年"),
    [NAMED_QUARTER] = WORDS("quarter", "qtr", "q", "quartal", "trimestre", "kwartaal"),
    [NAMED_MONTH] = WORDS("month", "mo", "monat", "mois", "mes", "mês", "mese", "maand", "месяц", "月"),
    [NAMED_WEEK] = WORDS("week", "wk", "isoweek", "woche", "kw", "semaine", "semana", "settimana"),
    [NAMED_DAY] = WORDS("day", "dy", "tag", "jour", "día", "dia", "giorno", "dag", "день", "日"),
    [NAMED_HOUR] = WORDS("hour", "hr", "stunde", "heure", "hora", "ora", "uur"),
    [NAMED_MINUTE] = WORDS("minute", "minuto"),
    [NAMED_SECOND] = WORDS("second", "sekunde"),
    [NAMED_DATE] = WORDS("date", "ds"),
    [NAMED_TIME] = WORDS("timestamp", "time", "datetime", "ts"),
    [NAMED_PERIOD] = WORDS("period", "timeperiod", "periode", "période", "periodo", "datum", "fecha",
                           "refdate", "yearmonth"),
    [NAMED_COUNTER] = WORDS("t", "step", "epoch", "unixtime"),
};

TimeName time_name_of(const Column *column)
{
    g_autofree char *lower = g_utf8_strdown(column->name, -1);
    TimeName name = 0;
    while (name < NAMED_OTHERWISE && !roles_is_named(&(Column){.name = lower}, names[name]))
        name++;
    return name;
}

bool time_name_contains(const Column *column, const char *const *words)
{
    g_autofree char *lower = g_utf8_strdown(column->name, -1);
    while (*words && !strstr(lower, *words))
        words++;
    return *words != NULL;
}
