//! The language that scripts get: its limits, what is taken out of it and what is added.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use rhai::{AST, Array, Dynamic, Engine, EvalAltResult, ImmutableString};
use rhai::{FLOAT, INT, NativeCallContext, ParseErrorType, Position};
use serde_json::Value;

use crate::abi::Level;
use crate::closures;
use crate::script::Run;
use crate::survey::{self, Survey};

pub const MAX_STRING_BYTES: usize = 1 << 20;
// The parser looks each name up in a list of them. Rhai's own limit applies only to a run.
const MAX_VARIABLES: usize = 256;

type Outcome<T> = Result<T, Box<EvalAltResult>>;

/// For host, request and response scripts.
pub static GENERAL: LazyLock<Engine> = LazyLock::new(|| {
    let mut engine = restricted(MAX_STRING_BYTES);
    engine
        .register_fn("base64_encode", |text: &str| BASE64_STANDARD.encode(text))
        .register_fn("base64_decode", |text: &str| {
            let bytes = BASE64_STANDARD.decode(text).unwrap_or_default();
            String::from_utf8(bytes).unwrap_or_default()
        })
        .register_fn("unix_time", || {
            SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as INT
        })
        .register_fn("uuid", || uuid::Uuid::new_v4().to_string())
        .register_fn("log_debug", |text: &str| log(Level::Debug, text))
        .register_fn("log_info", |text: &str| log(Level::Info, text))
        .register_fn("log_warn", |text: &str| log(Level::Warning, text))
        // Octopus's scripts expect the string back from both.
        .register_fn("parse_json", |text: ImmutableString| text)
        .register_fn("to_json", |text: ImmutableString| text)
        .register_fn("header_values", |name: &str| -> Array {
            Run::with(|run| run.facts.headers.map(|all| all.values(name)).unwrap_or_default())
        });
    engine
});

/// For authorization rules.
pub static FOR_RULES: LazyLock<Engine> = LazyLock::new(|| {
    let mut engine = restricted(4096);
    engine
        .register_fn("parse_json", parse_json)
        .register_fn("has_role", has_role)
        .register_fn("has_scope", |scope: &str| {
            Run::with(|run| run.facts.principal.is_some_and(|who| who.has("scopes", scope)))
        })
        .register_fn("has_any_role", |roles: Array| -> Outcome<bool> {
            Ok(names(roles)?.iter().any(|role| has_role(role)))
        })
        .register_fn("has_all_roles", |roles: Array| -> Outcome<bool> {
            Ok(names(roles)?.iter().all(|role| has_role(role)))
        });
    engine
});

fn log(level: Level, text: &str) {
    Run::with(|run| run.log(level, text));
}

fn has_role(role: &str) -> bool {
    Run::with(|run| run.facts.principal.is_some_and(|who| who.has("roles", role)))
}

fn names(list: Array) -> Outcome<Vec<ImmutableString>> {
    let names = list.into_iter().map(Dynamic::into_immutable_string).collect::<Result<_, _>>();
    names.map_err(|kind| format!("a role must be a string, not {kind}").into())
}

// Cargo.toml takes out modules, and so files, and the optimizer, which would run a script's
// constant expressions with no limit.
#[expect(deprecated, reason = "Rhai marks its low-level hooks so, as they may change")]
fn restricted(max_string_bytes: usize) -> Engine {
    let mut engine = Engine::new();
    // Rhai sets up a global at its first search for an indexer. That must not be in the sandbox.
    drop(engine.run("let flag = true; flag[0]"));
    engine
        .set_max_operations(10_000)
        .set_max_expr_depths(25, 10)
        .set_max_call_levels(64)
        .set_max_string_size(max_string_bytes)
        .set_max_array_size(10_000)
        .set_max_map_size(10_000)
        // The table would be behind a lock that all workers take, and would outlast the sandbox.
        .set_max_strings_interned(0)
        .disable_symbol("eval")
        .on_print(|text| log(Level::Debug, text))
        .on_debug(|text, _, _| log(Level::Debug, text))
        .on_progress(|_| Run::with(|run| run.is_overdue()).then_some(Dynamic::UNIT))
        .on_var(closures::capture_by_value)
        .on_def_var(|running, _, context| Ok(running || declare(context.scope().len())?))
        .on_parse_token(|token, position, _| survey::note(token, position))
        .register_fn("sleep", |_: INT| -> Outcome<()> { Err("a script cannot sleep".into()) })
        .register_fn("sleep", |_: FLOAT| -> Outcome<()> { Err("a script cannot sleep".into()) })
        .register_fn("pad", pad);
    engine
}

fn declare(in_scope: usize) -> Outcome<bool> {
    if in_scope < MAX_VARIABLES {
        return Ok(true);
    }
    let why = ParseErrorType::LiteralTooLarge("The number of variables".into(), MAX_VARIABLES);
    Err(EvalAltResult::ErrorParsing(why, Position::NONE).into())
}

/// Rhai's own runs the text as a script, with new counts of operations and of calls. A rule gives
/// it claims, which a client may have chosen.
fn parse_json(text: &str) -> Outcome<Dynamic> {
    fn convert(value: Value) -> Dynamic {
        match value {
            Value::Null => Dynamic::UNIT,
            Value::Bool(flag) => flag.into(),
            Value::Number(number) => match number.as_i64() {
                Some(whole) => whole.into(),
                None => number.as_f64().map_or(Dynamic::UNIT, Dynamic::from_float),
            },
            Value::String(text) => text.into(),
            Value::Array(items) => Dynamic::from_array(items.into_iter().map(convert).collect()),
            Value::Object(members) => Dynamic::from_map(
                members.into_iter().map(|(k, v)| (k.into(), convert(v))).collect(),
            ),
        }
    }
    serde_json::from_str(text).map(convert).map_err(|why| format!("not JSON: {why}").into())
}

/// Rhai's own never returns if `padding` is empty.
fn pad(
    call: NativeCallContext,
    text: &mut ImmutableString,
    len: INT,
    padding: &str,
) -> Outcome<()> {
    let len = usize::try_from(len).unwrap_or(0);
    if len > call.engine().max_string_size() {
        let what = "Length of string".into();
        return Err(EvalAltResult::ErrorDataTooLarge(what, Position::NONE).into());
    }
    let missing = len.saturating_sub(text.chars().count());
    text.make_mut().extend(padding.chars().cycle().take(missing));
    Ok(())
}

/// Also gives the names that the source uses, but for those of members.
pub fn compile(engine: &Engine, source: &str) -> Result<(AST, BTreeSet<String>), String> {
    let ast = engine.compile(source);
    let Survey { names, excess, .. } = survey::take();
    if let Some((position, why)) = excess {
        return Err(locate(position, why));
    }
    let ast = ast.map_err(|error| locate(error.position(), error.err_type()))?;
    if let Some((position, name)) = closures::find_lost_assignment(&ast) {
        let why = format!("a closure cannot change `{name}`, which it captures. Use a for loop");
        return Err(locate(position, why));
    }
    Ok((ast, names))
}

fn locate(position: Position, why: impl Display) -> String {
    match position.line() {
        Some(line) => format!("line {line}, column {}: {why}", position.position().unwrap_or(1)),
        None => why.to_string(),
    }
}
