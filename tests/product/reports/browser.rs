//! The pages in headless Chromium, served from this process so that every request is seen.

use super::hostile::{HOSTILE, reports, with_run_of};
use super::{assert_has, real_run, unzip, with_five_outcomes};
use crate::runner::Need;
use crate::support::Sandbox;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc;

const NARROW: u32 = 340;
const WIDE: u32 = 1200;

/// The page may run no script, so a frame around it takes the measures.
const FRAME: &str = r#"<!doctype html><link rel="icon" href="data:,"><pre id="seen"></pre>
<iframe src="/page" height="800" onload="measure(this)"></iframe>
<script>
function measure(frame) {
  const page = frame.contentDocument, root = page.documentElement;
  const all = selector => [...page.querySelectorAll(selector)];
  const style = (element, part) => frame.contentWindow.getComputedStyle(element, part);
  all("details").forEach(details => details.open = true);
  const overflow = WIDTHS.map(width => (frame.width = width, root.scrollWidth - root.clientWidth));
  const seen = {
    overflow, title: page.title, text: page.body.innerText,
    active: all("script, img, iframe, object, [onerror]").length,
    drawn: all("svg circle").filter(dot => dot.getBoundingClientRect().width > 0).length,
    marks: [...new Set(all(".outcome").map(one => style(one, "::before").content))].length,
  };
  const bytes = [...new TextEncoder().encode(JSON.stringify(seen))];
  document.getElementById("seen").textContent = bytes.map(byte => byte.toString(16).padStart(2, "0")).join("");
}
</script>"#;

/// Answers one request, and reports its path.
fn serve(mut stream: TcpStream, page: &str, requests: &mpsc::Sender<String>) {
    let head: Vec<String> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return };
    _ = requests.send(path.into());
    let body = if path == "/page" { page.into() } else { FRAME.replace("WIDTHS", &format!("[{NARROW}, {WIDE}]")) };
    _ = write!(stream, "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\nContent-Length: {}\r\n\r\n{body}", body.len());
}

/// What the browser made of a page, once it is known to ask for nothing and to fit.
#[track_caller]
fn render(page: &str) -> serde_json::Value {
    Need::Chromium.assert_declared();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, requests)) = (listener.local_addr().unwrap(), mpsc::channel());
    let page = page.to_string();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            // A browser opens connections that it never uses.
            let (page, sender) = (page.clone(), sender.clone());
            std::thread::spawn(move || serve(stream, &page, &sender));
        }
    });
    let profile = tempfile::tempdir().unwrap();
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]);
    // As root it does not start otherwise.
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", profile.path().display()));
    chromium.args(["--enable-logging=stderr", "--dump-dom", &format!("http://{address}/")]);
    let output = chromium.output().unwrap();

    let [dom, log] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let seen = dom.split_once("id=\"seen\">").and_then(|(_, rest)| rest.split_once('<'));
    let seen: serde_json::Value = seen
        .and_then(|(digits, _)| serde_json::from_slice(&hex::decode(digits).ok()?).ok())
        .unwrap_or_else(|| panic!("the page was not measured:\n{dom}\n{log}"));
    assert_eq!(requests.try_iter().collect::<Vec<_>>(), ["/", "/page"]);
    assert!(!log.contains("Content Security Policy"), "the page tried what its policy forbids:\n{log}");
    assert_eq!(seen["overflow"], serde_json::json!([0, 0]), "pixels too wide, at {NARROW} and {WIDE}");
    assert_eq!(seen["active"], 0);
    seen
}

#[test]
#[needs(Chromium)]
fn a_real_run_and_its_bundle_draw_their_plots() {
    let (sandbox, run) = (Sandbox::bare(), real_run());
    sandbox.run(&format!("bundle serial-sha256 {run} --out b.zip")).exits(0);
    let bundled = unzip(&sandbox, "b.zip").remove("serial-sha256/report.html").unwrap();
    for page in [sandbox.run(&format!("show {run} --format html")).stdout, bundled] {
        let seen = render(&page);
        assert!(seen["drawn"] != 0 && seen["drawn"] == page.matches("<circle").count(), "{}", seen["drawn"]);
        assert_has(seen["text"].as_str().unwrap(), &["NVIDIA H100", "many.hash.rate"]);
    }
}

#[test]
#[needs(Cc, Nvrtc, Chromium)]
fn each_outcome_has_a_word_and_a_mark_of_its_own() {
    let sandbox = with_five_outcomes();
    let seen = render(&sandbox.run("show run --format html").stdout);
    assert_eq!(seen["marks"], 5);
    for outcome in ["reproduced", "absent", "inconclusive", "skipped", "error"] {
        assert_has(seen["text"].as_str().unwrap(), &[&format!("observed {outcome}")]);
    }
}

#[test]
#[needs(Cc, Nvrtc, Chromium)]
fn hostile_text_is_shown_and_never_run() {
    let sandbox = with_run_of(HOSTILE);
    for page in reports(&sandbox, "html", "report.html") {
        assert_has(&page, &["http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';"]);
        let seen = render(&page);
        assert_has(seen["title"].as_str().unwrap(), &[HOSTILE]);
        assert!(seen["text"].as_str().unwrap().matches(HOSTILE).count() >= 7, "{}", seen["text"]);
    }
}
