//! The filter module `rhai`: the hooks, which hand each request to the script's mode.
//! docs/guides/scripts.md is the manual.

mod abi;
mod authorize;
mod closures;
mod config;
mod edit;
mod engine;
mod headers;
mod host;
mod log;
mod sandbox;
mod script;
mod survey;

use std::panic::{AssertUnwindSafe, catch_unwind};

use abi::{Exchange, Stage, Verdict};
use config::{Filter, Mode};

/// No panic may cross the ABI.
fn guard<T>(otherwise: T, hook: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(hook)).unwrap_or_else(|_| {
        abi::log(abi::Level::Error, "the rhai module failed in a hook");
        otherwise
    })
}

extern "C" fn on_config(config: abi::Config, json: abi::Str, out: &mut *mut Filter) -> bool {
    guard(false, || {
        Filter::new(config, json.get().unwrap_or(b""))
            .map(|filter| *out = Box::into_raw(Box::new(filter)))
            .map_err(|why| config.report(&why))
            .is_ok()
    })
}

extern "C" fn on_destroy(filter: Box<Filter>) {
    guard((), || drop(filter));
}

extern "C" fn on_request_head(filter: &Filter, x: Exchange, end: bool) -> Verdict {
    if matches!(filter.mode, Mode::Response(_)) { Verdict::Continue } else { begin(filter, x, end) }
}

extern "C" fn on_response_head(filter: &Filter, x: Exchange, end: bool) -> Verdict {
    if matches!(filter.mode, Mode::Response(_)) { begin(filter, x, end) } else { Verdict::Continue }
}

fn begin(filter: &Filter, x: Exchange, end: bool) -> Verdict {
    x.stage().set(if end { Stage::HeadWithoutBody } else { Stage::Head });
    on_resume(filter, x)
}

extern "C" fn on_resume(filter: &Filter, x: Exchange) -> Verdict {
    if x.should_yield() {
        return Verdict::Pause;
    }
    guard(Verdict::Fail, || match &filter.mode {
        Mode::Request(editor) | Mode::Response(editor) => editor.edit(&filter.script, x),
        Mode::Authorize(rule) => rule.check(&filter.script, x),
        Mode::Host => host::resolve(&filter.script, x),
    })
}

static FILTER: abi::Filter<Filter> = abi::Filter {
    size: size_of::<abi::Filter<Filter>>() as u32,
    version: abi::VERSION,
    state_size: size_of::<Stage>(),
    on_config,
    on_destroy,
    on_config_call_done: None,
    on_config_timer: None,
    on_request_head,
    on_request_body: None,
    on_request_trailers: None,
    on_response_head,
    on_response_body: None,
    on_response_trailers: None,
    on_resume,
    on_call_done: None,
    on_timer: None,
    on_end: None,
};

// Workers share a filter, which the compiler cannot see through the ABI.
const _: fn(&Filter) -> &dyn Sync = |filter| filter;

#[unsafe(no_mangle)]
unsafe extern "C" fn cuttle_filter_entry(
    host: *const abi::Host,
) -> Option<&'static abi::Filter<Filter>> {
    // A script can make Rhai panic with every request. That is logged within the script's limit.
    std::panic::set_hook(Box::new(|_| {}));
    // SAFETY: this is the entry point.
    unsafe { abi::adopt(host) }.then_some(&FILTER)
}
