#!/usr/bin/env python3
"""Uses an HTML report in Chromium as a person would: browser.py DYNPASS [SCREENSHOT-FOLDER].

It speaks WebDriver to Debian's chromedriver, and needs nothing else.
"""
import base64
import json
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request

ROOT = pathlib.Path(__file__).parent.parent
HOSTILE = "</script><b>"
BRANCHY = """func.func @"NAME"(%x: i32, %c: i1) -> i32 {
  %a = arith.muli %x, %x : i32
  cf.cond_br %c, ^loop(%a : i32), ^exit(%x : i32)
^loop(%i: i32):
  %b = arith.muli %x, %x : i32
  %next = arith.addi %i, %b : i32
  cf.cond_br %c, ^loop(%next : i32), ^exit(%next : i32)
^exit(%r: i32):
  return %r : i32
}
"""


class Browser:
    def __init__(self, port):
        self.url, self.opener = f"http://127.0.0.1:{port}/session", urllib.request.build_opener(urllib.request.ProxyHandler({}))
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", "--window-size=1300,1000"]
        options = {"binary": shutil.which("chromium"), "args": flags + ["--no-sandbox"] * (os.geteuid() == 0)}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
        self.url += "/" + self.call("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]

    def call(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        with self.opener.open(urllib.request.Request(self.url + path, data, method=method), timeout=120) as answer:
            return json.load(answer)["value"]

    def find(self, xpath):
        return ["/element/" + next(iter(found.values())) for found in self.call("/elements", {"using": "xpath", "value": xpath})]

    def texts(self, xpath):
        return [self.call(found + "/text").strip() for found in self.find(xpath)]

    def pick(self, function, step):
        (search,) = self.find("//input[@id='search']")
        self.call(search + "/clear", {})
        self.call(search + "/value", {"text": function})
        self.call(self.find("//button[@class='function']")[0] + "/click", {})
        self.call(self.find(f"//*[@id='steps']/button[contains(., '{step}')]")[0] + "/click", {})

    def screenshot(self, name):
        for folder in sys.argv[2:]:
            (pathlib.Path(folder) / f"{name}.png").write_bytes(base64.b64decode(self.call("/screenshot")))


def visit(browser, page):
    """Yields each claim about the page, with whether it holds."""
    browser.call("/url", {"url": page.as_uri()})
    browser.screenshot("overview")
    yield "the list is paged", 0 < len(browser.find("//button[@class='function']")) <= 300
    browser.pick("f1999", "cse")
    yield "the diff shows what cse removed", browser.texts("//*[@class='removed']") == ["-   %2 = arith.muli %arg0, %arg0 : i32"]
    yield "the control-flow graph is drawn", len(browser.find("//*[local-name()='rect']")) == 3
    browser.pick(HOSTILE, "cse")
    browser.screenshot("diff")
    yield "a name is shown as text", browser.texts("//h2") == [HOSTILE] and not browser.find("//main//b")
    browser.pick("kernel", "fusion")
    browser.screenshot("fusion")
    yield "the dependence graph is drawn", len(browser.find("//*[@class='edge']")) > 0
    yield "the console is empty", browser.call("/se/log", {"type": "browser"}) == []


with tempfile.TemporaryDirectory() as temporary:
    source, page = pathlib.Path(temporary, "many.mlir"), pathlib.Path(temporary, "report.html")
    names = [HOSTILE] + [f"f{number}" for number in range(2000)]
    source.write_text((ROOT / "examples/kernel.mlir").read_text() + "".join(BRANCHY.replace("NAME", name) for name in names))
    subprocess.run([sys.argv[1], "run", source, "--passes=cse,reachability,fusion", "--report", page, "-o", os.devnull], check=True)
    with subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            browser = Browser(next(port for line in driver.stdout for port in re.findall(r"successfully on port (\d+)", line)))
            try:
                claims = list(visit(browser, page))
            finally:
                browser.call("", method="DELETE")
        finally:
            driver.terminate()
failed = [claim for claim, holds in claims if not holds]
print("".join(f"not so: {claim}\n" for claim in failed) + f"browser: {len(claims) - len(failed)} passed, {len(failed)} failed")
sys.exit(1 if failed else 0)
