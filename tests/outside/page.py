#!/usr/bin/env python3
"""Uses the web page in Debian's Chromium, against real daemons."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import page_daemon as data
from page_daemon import MARKUP
from playwright.sync_api import expect, sync_playwright

TOKEN = "a-token-for-the-browser-test"
# The browser is to reach nothing but the daemon.
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# Either the day or the month could come first.
AMBIGUOUS = "date,sales\n" + "".join(f"01/{m:02}/{y},{100 + m}\n" for y in (2022, 2023, 2024) for m in range(1, 13))
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""

LOAD = """([tag, src]) => new Promise((resolve) => {
    const report = (event) => resolve(event.type);
    document.body.append(Object.assign(document.createElement(tag), { src, onload: report, onerror: report }));
})"""
SUBMIT = """(action) => {
    document.body.appendChild(Object.assign(document.createElement("form"), { action, method: "POST" })).submit();
}"""


def setUpModule() -> None:
    global browser, daemon
    expect.set_options(timeout=30000)
    playwright = unittest.enterModuleContext(sync_playwright())
    browser = unittest.enterModuleContext(playwright.chromium.launch(executable_path="/usr/bin/chromium", args=FLAGS))
    daemon = unittest.enterModuleContext(data.running())
    for add in (data.add_shops, data.add_sensors, data.add_hosts, data.add_loans):
        add(daemon)


class PageTest(unittest.TestCase):
    def setUp(self) -> None:
        self.origin, self.errors, self.requests, self.refusals = daemon.url, [], [], []
        # Far from UTC, where a date shown on the browser's clock would be a day off.
        self.context = self.enterContext(browser.new_context(timezone_id="America/Los_Angeles"))
        self.page = self.context.new_page()
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.main, self.readout = self.page.locator("main"), self.page.locator(".readout").first

    def tearDown(self) -> None:
        """Chromium logs each refused call as an error, so a test lists the statuses that it provokes."""
        self.assertEqual([re.sub(r".*status of (\d+).*", r"\1", error) for error in self.errors], self.refusals)
        self.assertEqual([url for url in self.requests if not url.startswith(f"{self.origin}/")], [])
        self.assertEqual(self.main.locator("img").count(), 0)

    def open(self, view: str) -> None:
        self.page.goto(f"{self.origin}/#/{view}")

    def click(self, name: str, role: str = "button") -> None:
        self.main.get_by_role(role, name=name, exact=True).first.click()

    def sees(self, *texts: str) -> None:
        for text in texts:
            expect(self.main).to_contain_text(text)

    def press(self, *keys: str) -> None:
        expect(self.page.locator(".plot .line").first).to_be_attached()
        self.page.locator(".plot").first.focus()
        for key in keys:
            self.page.keyboard.press(key)

    def pick(self, words: str, name: str) -> None:
        self.page.get_by_role("combobox", name="Series").fill(words)
        expect(self.page.locator(".picker [role=option]")).to_have_text([name])
        self.page.keyboard.press("Enter")
        expect(self.page.get_by_role("application", name=name)).to_be_visible()

    def run_curl(self, folder: str = ".") -> dict:
        line = self.page.locator(".curl pre").inner_text().splitlines()[0]
        environment = os.environ | {"FORECASTD_TOKEN": TOKEN, "no_proxy": "*"}
        return json.loads(subprocess.run(["sh", "-c", line], cwd=folder, env=environment, capture_output=True).stdout)

    def test_browsers_get_the_page_and_programs_the_calls(self) -> None:
        headers = self.page.goto(self.origin).headers
        self.assertIn("default-src 'none'", headers["content-security-policy"])
        self.assertNotIn("unsafe", headers["content-security-policy"])
        self.assertEqual(headers["x-content-type-options"], "nosniff")
        self.sees("Drop a CSV")
        self.assertIn("GET    /v1/models\n", self.page.evaluate("fetch('/').then((reply) => reply.text())"))

    def test_a_refused_file_is_mended_forecast_and_kept(self) -> None:
        self.refusals = ["400"]
        folder = self.enterContext(tempfile.TemporaryDirectory())
        file = Path(folder, "it's $(my) sales.csv")
        file.write_text(AMBIGUOUS)
        self.open("")
        self.page.locator("#file").set_input_files(file)
        self.sees("could have the day or the month first")
        self.page.get_by_label("date_order").select_option("dmy")
        self.click("Forecast")
        self.sees("How it was read", "36 rows of CSV", "1mo")
        self.press("End")
        expect(self.readout).to_contain_text("2025-12-01")
        self.assertEqual(self.run_curl(folder)["forecasts"][0]["time"][-1], "2025-12-01T00:00:00Z")

        self.page.get_by_label("Name").fill("shops")
        self.click("Keep")
        self.sees("is already called")
        self.assertEqual(daemon.call("GET", "datasets/shops")["points"], 3 * data.DAYS)
        self.page.get_by_label("Name").fill("kept")
        self.click("Keep")
        expect(self.page).to_have_title("kept · forecastd")
        self.press("Home")
        expect(self.readout).to_have_text("2022-01-01Actual: 101")
        self.assertEqual(daemon.call("GET", "datasets/kept")["frequency"], "1mo")

    def test_a_dropped_file_does_not_inherit_the_parameters_of_another(self) -> None:
        self.refusals = ["400"]
        self.open("?date_order=dmy")
        self.sees("Drop a CSV")
        self.page.evaluate(DROP, ["first.csv", AMBIGUOUS])
        self.sees("How it was read")
        self.page.evaluate(DROP, ["second.csv", AMBIGUOUS])
        self.sees("could have the day or the month first")

    def test_warnings_are_folded_and_offer_their_parameter(self) -> None:
        rows = [f"{data.day(d)}" + f",{-200 if d % 9 == 4 else 10 + d % 7}" * 5 for d in range(200)]
        self.open("?kind=seasonal_naive")
        self.sees("Drop a CSV")
        self.page.evaluate(DROP, ["gaps.csv", "\n".join(["date,a,b,c,d,e", *rows])])
        self.sees("3 more warnings")
        self.page.get_by_role("textbox", name="missing").fill("-200")
        self.click("Forecast")
        expect(self.main.locator(".warning")).to_have_count(0)
        self.sees("How it was read")

    def test_the_chart_reads_out_and_zooms(self) -> None:
        self.open("models/shops/forecast?item=market&field=sales")
        median = daemon.call("GET", "models/shops/forecast?item=market")["forecasts"][0]["quantiles"]["0.5"][0]
        self.press("ArrowRight", "ArrowRight")
        expect(self.readout).to_contain_text(f"{data.day(data.DAYS)}Median: {median:.6g}")
        self.press(*["ArrowLeft"] * (data.DAYS - data.ANOMALY_DAY))
        expect(self.readout).to_contain_text("Anomaly: above")
        self.press("Home", "PageDown")
        expect(self.readout).to_contain_text(re.compile("Rail strike|Council meets <img"))

        marks = self.page.locator(".plot .mark.document")
        self.press("0")
        everything = marks.count()
        self.assertEqual(everything, daemon.call("GET", "datasets/shops")["documents"])
        box = self.page.locator(".plot").bounding_box()
        self.page.mouse.move(box["x"] + 300, box["y"] + 50)
        expect(self.readout).to_contain_text(re.compile(r"2024-0[345]-\d\dActual"))
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + 500, box["y"] + 50)
        self.page.mouse.up()
        self.assertTrue(0 < marks.count() < everything / 2)
        self.click("Show all")
        expect(marks).to_have_count(everything)

    def test_markup_stays_text_in_the_page_its_url_and_curl(self) -> None:
        self.open("models/shops")
        self.pick("onerror", f"{MARKUP} · sales")
        self.click("Try a headline", "link")
        self.page.get_by_label("Headline", exact=True).fill(f"{data.STRIKE} {MARKUP}")
        self.click("Try it")
        self.sees("Largest effect")
        self.page.reload()
        expect(self.page.get_by_label("Headline", exact=True)).to_have_value(f"{data.STRIKE} {MARKUP}")
        self.assertEqual(self.run_curl()["forecasts"][0]["item"], MARKUP)

    def test_a_headline_moves_the_forecast(self) -> None:
        self.open(f"models/shops/headline?item=market&field=sales&text={data.STRIKE}")
        self.sees("Mean without the headline")
        effect = self.run_curl()["forecasts"][0]["documents"]["effect"][0]
        self.assertLess(effect, -40)
        self.sees(f"Largest effect{effect:.4g}")

    def test_one_of_thousands_of_series_is_found(self) -> None:
        self.open("models/hosts")
        self.page.get_by_role("combobox", name="Series").click()
        self.sees("At least 450 more")
        self.assertEqual([url for url in self.requests if "offset=" in url], [])
        self.pick("load 2987", "host-2987 · load")
        self.press("Home")
        expect(self.readout).to_have_text("step 0Actual: 2,987")

    def test_a_long_series_opens_at_its_newest_points(self) -> None:
        daemon.post("long", "points", [{"step": s, "y": s} for s in range(30000)] + [{"step": 99000, "z": 0}])
        self.open("datasets/long")
        self.sees("step 19000 to step 29999")
        self.click("Show earlier ones", "link")
        self.sees("step 0 to step 19000")

    def test_a_chart_names_its_dates_and_clock(self) -> None:
        hours = [{"time": f"2024-03-31T{h:02}:30:00Z", "y": h} for h in range(5)]
        daemon.call("POST", "datasets/hours/points?timezone=Europe/Berlin", hours)
        self.open("datasets/hours")
        self.sees("2024-03-31 01:30 UTC+01:00 to 2024-03-31 06:30 UTC+02:00")

    def test_live_accuracy_and_explanations(self) -> None:
        overall = daemon.call("GET", "models/shops/accuracy")["overall"]
        self.open("models/shops/accuracy")
        self.sees(f"Mean absolute error{overall['mae']:.4g}", f"{data.day(data.ANOMALY_DAY)}market · sales")
        self.sees(f"{overall['replayed']:,} of them were made afterwards")
        self.click("Explanation", "link")
        self.sees("What the forecast is made of", "They are used", data.STRIKE)
        self.open("models/sensors/explain")
        links = daemon.call("GET", "models/sensors/explain")["graph"]
        self.assertTrue(links)
        expect(self.page.locator(".graph .link")).to_have_count(len(links))
        self.page.locator(".graph a", has_text="outlet").press("Enter")
        expect(self.page.get_by_role("combobox", name="Series")).to_have_value("outlet")

    def test_drift_is_flagged(self) -> None:
        rows = [{"step": s, "y": (1 if s < 300 else 10) * (s * s % 17 - 8)} for s in range(400)]
        daemon.post("drifting", "points", rows[:300])
        daemon.train("drifting", kind="seasonal_naive", horizon=1, params={"season": 1})
        daemon.await_scores("drifting")
        daemon.post("drifting", "points", rows[300:])
        daemon.await_scores("drifting")
        self.open("models/drifting/accuracy")
        self.sees("The model has drifted", "Bands now stretched by")

    def test_rollback_and_unpin(self) -> None:
        daemon.train("rolled", dataset="sensors", kind="seasonal_naive", horizon=2)
        daemon.train("rolled", dataset="sensors", kind="linear", horizon=2)
        self.open("models/rolled/versions")
        self.sees("Report of version 2", "Seasonal naive")
        for button, next_button, pinned in (("Roll back to 1", "Unpin", True), ("Unpin", "Pin", False)):
            self.click(button)
            expect(self.page.get_by_role("button", name=next_button, exact=True)).to_be_focused()
            model = daemon.call("GET", "models/rolled")
            self.assertEqual((model["active_version"], model["pinned"]), (1, pinned))

    def test_a_job_shows_its_progress_and_is_cancelled(self) -> None:
        spec = {"dataset": "sensors", "kind": "tactis", "horizon": 24, "params": {"steps": 50000}}
        self.open("jobs")
        self.sees("succeeded")
        job = daemon.call("PUT", "models/slow", spec)["job"]["id"]
        self.addCleanup(daemon.call, "DELETE", "models/slow")
        expect(self.main).to_contain_text(re.compile(r"\d+%, about [\d.]+ (s|min) left"))
        self.click("Cancel")
        self.sees("cancelled")
        self.assertEqual(daemon.call("GET", f"jobs/{job}")["state"], "cancelled")

    def test_outcomes(self) -> None:
        self.open("models/loans")
        self.sees("Predicted defaulted", "likely to be 1")
        self.click(MARKUP, "link")
        self.sees("Contribution", "debt0.95+")

    def test_views_fit_a_narrow_screen(self) -> None:
        self.page.set_viewport_size({"width": 360, "height": 700})
        views = {"datasets": "hosts", "datasets/shops": "Its models", "models": "classify defaulted"}
        views |= {"models/shops": "Median", "models/shops/versions": "Report of version"}
        for view, text in views.items():
            self.open(view)
            self.sees(text)
            self.assertLessEqual(self.page.evaluate("document.documentElement.scrollWidth"), 360, view)

    def test_an_empty_daemon_with_a_token(self) -> None:
        self.origin, self.refusals = self.enterContext(data.running(TOKEN)).url, ["401"] * 3
        self.open("models")
        for attempt, text in (("wrong", "That token is wrong"), (TOKEN, "There are no models yet")):
            expect(self.page.get_by_label("Token")).to_be_focused()
            self.page.keyboard.type(f"{attempt}\n")
            self.sees(text)
        self.page.reload()
        self.sees("There are no models yet")
        self.assertEqual(self.run_curl(), [])
        self.assertNotIn(TOKEN, str([self.page.content(), self.requests, self.context.storage_state()]))
        self.page.get_by_role("button", name="Forget the token").click()
        self.sees("needs its token")

    def test_a_read_token_shows_all_and_changes_nothing(self) -> None:
        guarded = self.enterContext(data.running(TOKEN))
        self.origin, self.refusals = guarded.url, ["401", "403"]
        guarded.post("few", "points", [{"step": s, "y": s % 5} for s in range(40)])
        guarded.train("few", kind="seasonal_naive", horizon=2)
        self.open("models/few")
        expect(self.page.get_by_label("Token")).to_be_focused()
        self.page.keyboard.type(f"{data.READ_TOKEN}\n")
        self.sees("Median")
        self.click("Train now")
        self.sees("needs a write token", "Median")
        self.assertEqual(len(guarded.call("GET", "jobs")), 1)

    def test_a_page_of_another_origin_gets_nothing(self) -> None:
        """The page is on another port of loopback."""
        stranger = self.context.new_page()
        site = self.enterContext(data.other_site())
        stranger.goto(site)
        chart, points = (
            f"{daemon.url}/v1/{path}" for path in ("models/shops/forecast?format=svg", "datasets/x/points")
        )
        self.assertEqual(stranger.evaluate(LOAD, ["img", chart]), "error")
        self.assertEqual(stranger.evaluate("url => fetch(url).then(() => 'read', () => 'refused')", chart), "refused")
        stranger.evaluate("url => fetch(url, {method: 'POST', mode: 'no-cors', body: 'step,y\\n1,1'})", points)
        self.assertNotIn("x", [dataset["name"] for dataset in daemon.call("GET", "datasets")])
        stranger.evaluate(LOAD, ["iframe", f"{daemon.url}/"])
        self.assertEqual(stranger.frames[1].locator(".top nav").count(), 0)
        for script, url, status in (
            (f"url => ({LOAD})(['iframe', url])", chart, 403),
            (SUBMIT, points, 403),
            ("url => { location = url }", f"{daemon.url}/v1/backup", 403),
            ("url => { location = url }", chart, 200),
        ):
            stranger = self.context.new_page()
            stranger.goto(site)
            with stranger.expect_response(url) as reply:
                stranger.evaluate(script, url)
            self.assertEqual(reply.value.status, status, url)


if __name__ == "__main__":
    unittest.main()
