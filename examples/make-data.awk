# Writes made-up example data into the folder `to`: three years of daily sales for three shops, and an evening
# headline for each day that moves the next day's sales. Each topic has a made-up embedding; real ones come from
# a model such as all-MiniLM-L6-v2.
function noise() { return sqrt(-2 * log(1 - rand())) * cos(6.2832 * rand()) }

BEGIN {
    srand(1)
    split("harbour market station", shops, " ")
    split("120 200 160", sizes, " ")
    split("1.3 0.9 0.8 0.85 0.9 1 1.25", weekday, " ")
    split("31 28 31 30 31 30 31 31 30 31 30 31", days_in, " ")
    split("A quiet day expected|Transport strike tomorrow|Street festival tomorrow|Storm warning for tomorrow", headlines, "|")
    split("[1,0,0,0] [0,1,0,0] [0,0,1,0] [0,0,0,1]", embeddings, " ")
    split("1 0.6 1.4 0.8", effects, " ")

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
                topic = rand() < 0.6 ? 1 : 2 + int(3 * rand())
                if (date != "2025-12-31")
                    printf "{\"time\": \"%sT18:00:00Z\", \"text\": \"%s\", \"embedding\": %s}\n",
                        date, headlines[topic], embeddings[topic] > (to "/news.ndjson")
            }
}
