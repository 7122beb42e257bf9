//! One script's log, which traffic cannot flood.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::abi::{self, Level, Metric};

/// For each level, so that chatter hides no error.
pub const LINES_A_SECOND: usize = 10;
const MAX_LINE_BYTES: usize = 1024;

pub struct Log {
    name: String,
    errors: Metric,
    windows: [Mutex<Window>; 4],
}

struct Window {
    start: Instant,
    lines: usize,
}

pub fn shorten(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_LINE_BYTES)]
}

impl Log {
    pub fn new(config: abi::Config, name: String) -> Self {
        Self {
            name,
            errors: config.counter("errors_total", "Runs of a script that ended in an error."),
            windows: std::array::from_fn(|_| {
                Mutex::new(Window { start: Instant::now(), lines: 0 })
            }),
        }
    }

    pub fn write(&self, level: Level, text: &str) {
        let Ok(mut window) = self.windows[level as usize].lock() else { return };
        let mut dropped = 0;
        if window.start.elapsed() >= Duration::from_secs(1) {
            dropped = window.lines.saturating_sub(LINES_A_SECOND);
            *window = Window { start: Instant::now(), lines: 0 };
        }
        window.lines += 1;
        if window.lines > LINES_A_SECOND {
            return;
        }
        drop(window);

        let mut line = format!("script {}: {}", shorten(&self.name), shorten(text));
        if dropped > 0 {
            line += &format!(" ({dropped} earlier lines were dropped)");
        }
        abi::log(level, &line);
    }

    pub fn error(&self, why: &str) {
        self.errors.increment();
        self.write(Level::Error, why);
    }
}
