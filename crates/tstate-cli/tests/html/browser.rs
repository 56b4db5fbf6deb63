//! Headless Chromium, driven through its DevTools protocol over a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --remote-debugging-pipe --window-size=1200,900";

/// Where an element is in the window.
#[derive(Deserialize)]
pub struct Area {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
    pub width: f64,
}

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    _profile: TempDir,
}

impl Browser {
    /// `None`, with a message, if there is no Chromium on `PATH`.
    pub fn start() -> Option<Self> {
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let names = ["chromium", "chromium-browser", "google-chrome"];
        let mut candidates = std::env::split_paths(&search_path).flat_map(|place| names.map(|name| place.join(name)));
        let Some(program) = candidates.find(|program| cfg!(unix) && program.is_file()) else {
            _ = writeln!(std::io::stderr(), "skipped the browser test: there is no chromium on PATH");
            return None;
        };
        let profile = TempDir::new().unwrap();
        let is_root = Command::new("id").arg("-u").output().unwrap().stdout == b"0\n";
        // The protocol uses descriptors 3 and 4, which the standard library cannot set up.
        let mut process = Command::new("sh")
            .args(["-c", "exec \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1", "sh"])
            .arg(program)
            .args(FLAGS.split(' ').chain(is_root.then_some("--no-sandbox")))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, session: None, _profile: profile };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let session = browser.call("Target.attachToTarget", json!({"targetId": target["targetId"], "flatten": true}));
        browser.session = Some(session["sessionId"].clone());
        Some(browser)
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        let mut request = json!({"id": 1, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_mut().unwrap(), "{request}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "the browser ended during {method}");
            let mut reply: Value = serde_json::from_slice(&bytes).unwrap();
            if reply["id"] == 1 {
                assert!(reply["error"].is_null() && reply["result"]["exceptionDetails"].is_null(), "{reply}");
                return reply["result"].take();
            }
        }
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}))["result"]["value"]
            .take()
    }

    pub fn open(&mut self, path: &Path) {
        self.call("Page.navigate", json!({"url": format!("file://{}", path.display())}));
        while self.evaluate("location.protocol + document.readyState") != "file:complete" {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }

    /// The value of `property` for each element that `selector` matches.
    pub fn read(&mut self, selector: &str, property: &str) -> Vec<String> {
        let expression = format!("[...document.querySelectorAll({})].map(it => it.{property})", json!(selector));
        serde_json::from_value(self.evaluate(&expression)).unwrap()
    }

    /// The text of each match that is displayed.
    pub fn visible(&mut self, selector: &str) -> Vec<String> {
        let texts = self.read(selector, "checkVisibility() ? it.textContent : ''");
        texts.into_iter().filter(|text| !text.is_empty()).collect()
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let screen = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    /// That of the first match.
    pub fn area(&mut self, selector: &str) -> Area {
        let expression = format!("document.querySelector({}).getBoundingClientRect().toJSON()", json!(selector));
        serde_json::from_value(self.evaluate(&expression)).unwrap()
    }

    /// Clicks the middle of the first match with the mouse, so that whatever covers it would get the click.
    pub fn click(&mut self, selector: &str) {
        self.drag(selector, 0.0, 0.0);
    }

    pub fn drag(&mut self, selector: &str, right: f64, down: f64) {
        let area = self.area(selector);
        for (kind, moved) in [("mousePressed", 0.0), ("mouseMoved", 1.0), ("mouseReleased", 1.0)] {
            let x = area.left.midpoint(area.right) + moved * right;
            let y = area.top.midpoint(area.bottom) + moved * down;
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Spreads two fingers on the first match, from 40 pixels apart to 80.
    pub fn pinch(&mut self, selector: &str) {
        let area = self.area(selector);
        let finger = |id: u8, offset: f64| json!({"id": id, "x": area.left + offset, "y": area.top + 100.0});
        for (kind, reach) in [("touchStart", 20.0), ("touchMove", 40.0)] {
            let fingers = [finger(0, 100.0 - reach), finger(1, 100.0 + reach)];
            self.call("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": fingers}));
        }
        self.call("Input.dispatchTouchEvent", json!({"type": "touchEnd", "touchPoints": []}));
    }

    pub fn press_down_arrow(&mut self) {
        for kind in ["rawKeyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({"type": kind, "key": "ArrowDown", "windowsVirtualKeyCode": 40}));
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Waiting closes the pipe, at which Chromium quits.
        _ = self.process.wait();
    }
}
