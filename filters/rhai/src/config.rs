//! Makes a filter from its JSON config.

use std::time::Duration;

use serde_json::{Map, Value};

use crate::abi::{self, Fields};
use crate::authorize::Rule;
use crate::edit::Editor;
use crate::engine::{self, MAX_STRING_BYTES};
use crate::log::Log;
use crate::script::{Script, Time};

/// As in proxy/cpu/budget.h.
const REQUEST_BUDGET: Duration = Duration::from_millis(20);
/// The agent lets only a trusted namespace ask for more.
const TENANT_TIMEOUT: Duration = Duration::from_millis(100);

pub struct Filter {
    pub mode: Mode,
    pub script: Script,
}

pub enum Mode {
    Request(Editor),
    Response(Editor),
    Authorize(Rule),
    Host,
}

impl Filter {
    pub fn new(config: abi::Config, json: &[u8]) -> Result<Self, String> {
        let object = serde_json::from_slice(json);
        let mut keys = Keys(object.map_err(|why| format!("not a JSON object: {why}"))?);
        keys.0.retain(|_, value| !value.is_null());

        let word = keys.string("mode")?.unwrap_or_default();
        let mode = match word.as_str() {
            "request" => Mode::Request(keys.editor(Fields::Request)?),
            "response" => Mode::Response(keys.editor(Fields::Response)?),
            "authorize" => Mode::Authorize(keys.rule()?),
            "host" => Mode::Host,
            _ => return Err("mode: must be request, response, authorize or host".into()),
        };
        let source = keys.string("script")?.ok_or("script: is required")?;
        let name = keys.string("name")?;
        let timeout = keys.timeout()?;
        if let Some(key) = keys.0.keys().next() {
            return Err(format!("{key}: unknown key for the mode {word}"));
        }

        let engine = match mode {
            Mode::Authorize(_) => &engine::FOR_RULES,
            _ => &engine::GENERAL,
        };
        let log = Log::new(config, name.unwrap_or(word));
        let time = Time { timeout, extra: extra_time(config, timeout.unwrap_or_default()) };
        let script =
            Script::new(engine, &source, time, log).map_err(|why| format!("script: {why}"))?;
        Ok(Self { mode, script })
    }
}

/// Only the administrator may let a request keep a worker for longer than its budget.
fn extra_time(config: abi::Config, timeout: Duration) -> Duration {
    if timeout <= REQUEST_BUDGET {
        return Duration::ZERO;
    }
    if timeout > TENANT_TIMEOUT || config.is_from_file() {
        return timeout;
    }
    config.report(&format!(
        "timeout: has no effect, as a request may use only {REQUEST_BUDGET:?}. Remove it, or in a \
         trusted namespace set it above {TENANT_TIMEOUT:?}"
    ));
    Duration::ZERO
}

/// The keys that have not been read yet.
struct Keys(Map<String, Value>);

impl Keys {
    fn take<T>(
        &mut self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let value = self.0.remove(key);
        value.map(|v| convert(&v).ok_or_else(|| format!("{key}: must be {expected}"))).transpose()
    }

    fn string(&mut self, key: &str) -> Result<Option<String>, String> {
        self.take(key, "a string", |value| value.as_str().map(String::from))
    }

    fn timeout(&mut self) -> Result<Option<Duration>, String> {
        let allowed = Duration::from_millis(1)..=Duration::from_secs(1);
        self.take("timeout", "a duration from 1ms to 1s", |value| {
            humantime::parse_duration(value.as_str()?).ok().filter(|time| allowed.contains(time))
        })
    }

    fn editor(&mut self, side: Fields) -> Result<Editor, String> {
        let continue_on_error = self.take("continueOnError", "true or false", Value::as_bool)?;
        let expected = format!("a whole number from 1 to {MAX_STRING_BYTES}");
        let max_body_bytes = self.take("maxBodyBytes", &expected, |value| {
            usize::try_from(value.as_u64()?).ok().filter(|n| (1..=MAX_STRING_BYTES).contains(n))
        })?;
        Ok(Editor {
            side,
            continue_on_error: continue_on_error.unwrap_or(false),
            max_body_bytes: max_body_bytes.unwrap_or(MAX_STRING_BYTES),
        })
    }

    fn rule(&mut self) -> Result<Rule, String> {
        let message = self.string("message")?;
        let as_text =
            self.take("errorFormat", "json or text", |value| match value.as_str()? {
                "json" => Some(false),
                "text" => Some(true),
                _ => None,
            })?;
        Ok(Rule {
            message: message.unwrap_or_else(|| "Denied by an authorization rule".into()),
            as_text: as_text.unwrap_or(false),
        })
    }
}
