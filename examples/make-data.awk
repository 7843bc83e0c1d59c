# Writes made-up example data into the folder `to`: three years of daily sales for three shops, and on most
# evenings a headline in plain text. Some topics move the next day's sales, and others do not.
function noise() { return sqrt(-2 * log(1 - rand())) * cos(6.2832 * rand()) }

function one_of(choices,    parts, count) {
    count = split(choices, parts, "|")
    return parts[1 + int(count * rand())]
}

function headline(topic) {
    return one_of(subjects[topic]) " " one_of("expected|confirmed|announced|likely") " " \
        one_of("tomorrow|for tomorrow|in the old town|across the city")
}

BEGIN {
    srand(1)
    split("harbour market station", shops, " ")
    split("120 200 160", sizes, " ")
    split("1.3 0.9 0.8 0.85 0.9 1 1.25", weekday, " ")
    split("31 28 31 30 31 30 31 31 30 31 30 31", days_in, " ")
    subjects[2] = "Transport strike|Bus strike|Strike by tram drivers|Rail strike|Taxi drivers' strike|General strike"
    subjects[3] = "Street festival|Food festival|Festival of lights|Music festival|Film festival|Big summer festival"
    subjects[4] = "Storm|Heavy storm|Storm with hail|Severe storm|Storm and floods|Coastal storm"
    subjects[5] = "Council meeting|Library survey|New bicycle racks|School concert|Road survey|Vote on parking"
    split("1 0.6 1.4 0.8 1", effects, " ") # the first topic is an evening without news

    print "date,item,sales" > (to "/sales.csv")
    topic = 1
    for (year = 2023; year <= 2025; year++)
        for (month = 1; month <= 12; month++)
            for (day = 1; day <= days_in[month] + (month == 2 && year % 4 == 0); day++) {
                date = sprintf("%d-%02d-%02d", year, month, day)
                for (s = 1; s <= 3; s++) {
                    sales = sizes[s] * weekday[count % 7 + 1] * effects[topic] * (1 + 0.04 * noise())
                    printf "%s,%s,%d\n", date, shops[s], sales > (to "/sales.csv")
                }
                count++
                # The last evening's headline is left for the user to post.
                topic = rand() < 0.4 ? 1 : 2 + int(4 * rand())
                if (topic > 1 && date != "2025-12-31")
                    printf "{\"time\": \"%sT18:00:00Z\", \"text\": \"%s\"}\n", date, headline(topic) > (to "/news.ndjson")
            }
}
