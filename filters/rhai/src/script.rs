//! A compiled script, and the state of one run of it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ptr;
use std::time::{Duration, Instant};

use rhai::{AST, Dynamic, Engine, EvalAltResult, Scope};

use crate::abi::{Exchange, Level};
use crate::authorize::Principal;
use crate::headers::Headers;
use crate::log::{self, Log};
use crate::{engine, sandbox};

const MAX_SOURCE_BYTES: usize = 128 << 10;

/// The processor time that a script may use.
pub struct Time {
    /// For one run. None: whatever the request has left.
    pub timeout: Option<Duration>,
    /// What it adds to the request's budget.
    pub extra: Duration,
}

/// Immutable, so workers share it.
pub struct Script {
    engine: &'static Engine,
    ast: AST,
    names: BTreeSet<String>,
    time: Time,
    pub log: Log,
}

/// What the functions that a script calls know of the request.
#[derive(Default)]
pub struct Facts<'a> {
    pub principal: Option<&'a Principal>,
    pub headers: Option<&'a Headers>,
}

/// A result that is plain data: a clone of it shares nothing with the original.
///
/// # Safety
///
/// See `sandbox::run`. No value of Rhai's qualifies.
pub unsafe trait Plain: Clone {}

// SAFETY: it owns nothing.
unsafe impl Plain for bool {}

impl Script {
    pub fn new(
        engine: &'static Engine,
        source: &str,
        time: Time,
        log: Log,
    ) -> Result<Self, String> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(format!("is longer than {MAX_SOURCE_BYTES} bytes"));
        }
        let (ast, names) = engine::compile(engine, source)?;
        Ok(Self { engine, ast, names, time, log })
    }

    /// Whether the source has a variable or a function of this name.
    pub fn mentions(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Whether the source has this header's name as a string. `name` is in lower case.
    pub fn names_header(&self, name: &str) -> bool {
        self.names.contains(&format!("\"{name}\""))
    }

    /// Merely copying a large body into and out of fresh pages can take a whole usual budget.
    pub fn allow_for_body(&self, x: Exchange, bytes: usize) {
        const PER_KIB: Duration = Duration::from_micros(50);
        x.cpu_budget(self.time.extra + PER_KIB * (bytes >> 10) as u32);
    }

    /// Runs the script on the variables that `prepare` sets, and has `read` make sense of its
    /// result and of the variables afterwards. Both run in the sandbox, and must not call the host.
    /// An error is logged.
    pub fn run<T: Plain>(
        &self,
        x: Exchange,
        facts: Facts,
        prepare: impl Fn(&mut Scope),
        read: impl Fn(Dynamic, &Scope) -> Result<T, String>,
    ) -> Option<T> {
        let left = x.cpu_budget(self.time.extra);
        if left.is_zero() {
            return None;
        }
        let timeout = self.time.timeout.filter(|own| *own <= left);
        let run = Run {
            facts,
            lines: RefCell::default(),
            timeout: timeout.unwrap_or(left),
            started: Instant::now(),
            cpu_at_start: Cell::new(None),
        };
        let job = || {
            let mut scope = Scope::new();
            prepare(&mut scope);
            match self.engine.eval_ast_with_scope(&mut scope, &self.ast) {
                Ok(result) => read(result, &scope),
                Err(error) => Err(match error.unwrap_inner() {
                    EvalAltResult::ErrorTerminated(..) => match timeout {
                        Some(own) => format!("it ran for more than {own:?}"),
                        None => "its request ran out of processor time".into(),
                    },
                    _ => log::shorten(&error.to_string()).replace('\n', " "),
                }),
            }
        };
        CURRENT.set(ptr::from_ref(&run).cast());
        // SAFETY: the result is plain. The engine and the tree are only read, and hold no lock.
        // `prepare` and `read` cannot assign to what they capture, and `Run::log` steps outside.
        let outcome = unsafe { sandbox::run(job) };
        CURRENT.set(ptr::null());

        for (level, text) in run.lines.take() {
            self.log.write(level, &text);
        }
        outcome.map_err(String::from).flatten().map_err(|why| self.log.error(&why)).ok()
    }
}

pub struct Run<'a> {
    pub facts: Facts<'a>,
    lines: RefCell<Vec<(Level, String)>>,
    timeout: Duration,
    started: Instant,
    cpu_at_start: Cell<Option<Duration>>,
}

thread_local! {
    static CURRENT: Cell<*const Run<'static>> = const { Cell::new(ptr::null()) };
}

impl Run<'_> {
    /// For the functions that a script calls.
    pub fn with<T>(job: impl FnOnce(&Run) -> T) -> T {
        // SAFETY: `Script::run` clears the pointer before the run is gone.
        job(unsafe { CURRENT.get().as_ref() }.expect("a script is running"))
    }

    /// Keeps the line until the run is over, as the host is not to be called on this stack.
    pub fn log(&self, level: Level, text: &str) {
        sandbox::outside(|| {
            let mut lines = self.lines.borrow_mut();
            if lines.len() < 4 * log::LINES_A_SECOND {
                lines.push((level, log::shorten(text).to_owned()));
            }
        });
    }

    /// Counts processor time, so that a throttled container fails no good script. Reading that is a
    /// system call, which is why the count starts only once a run has lasted unusually long.
    pub fn is_overdue(&self) -> bool {
        const USUAL: Duration = Duration::from_micros(500);
        let elapsed = self.started.elapsed();
        match self.cpu_at_start.get() {
            Some(start) => elapsed > self.timeout && cpu_time() - start > self.timeout,
            None => {
                self.cpu_at_start.set((elapsed > USUAL).then(cpu_time));
                false
            }
        }
    }
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
