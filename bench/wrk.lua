-- wrk's side of wrk.py. With no arguments it repeats the URL; with "pause" it rests a millisecond after each reply.
-- With "cycle POINTS ITEM SECOND" it posts an hourly point of the item to POINTS, from that time on, then gets the URL,
-- and counts a forecast as wrong unless it starts an hour after that point.
local threads = {}
wrong = 0

function setup(thread)
    table.insert(threads, thread)
end

local function stamp(second)
    return os.date("!%Y-%m-%dT%H:%M:%SZ", second)
end

local function cycle(points, item, second)
    local posted, forecast = false, wrk.format()
    function request()
        if posted then
            return forecast
        end
        local value = 100 + 20 * math.sin(second / 86400 * 2 * math.pi) + 6 * (math.random() - 0.5)
        local body = string.format('[{"item":"%s","time":"%s","value":%.2f}]', item, stamp(second), value)
        return wrk.format("POST", points, { ["Content-Type"] = "application/json" }, body)
    end
    function response(_, _, body)
        if posted then
            second = second + 3600
            wrong = wrong + (body:find('"time":["' .. stamp(second), 1, true) and 0 or 1)
        end
        posted = not posted
    end
end

function init(arguments)
    if arguments[1] == "cycle" then
        cycle(arguments[2], arguments[3], tonumber(arguments[4]))
    elseif arguments[1] == "pause" then
        function delay()
            return 1
        end
    end
end

function done(summary, latency)
    local errors = summary.errors
    local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout + threads[1]:get("wrong")
    print(failed, summary.requests, summary.duration, latency:percentile(50), latency:percentile(99), latency.max)
end
