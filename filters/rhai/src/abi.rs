//! The part of filters/abi/cuttle_filter.h that this module uses, and safe handles over it. That
//! header says what each call does.

use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;
use std::sync::OnceLock;
use std::time::Duration;

pub const VERSION: u32 = 1;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Str<'a> {
    data: *const u8,
    size: usize,
    bytes: PhantomData<&'a [u8]>,
}

impl<'a> Str<'a> {
    const ABSENT: Self = Self { data: ptr::null(), size: 0, bytes: PhantomData };

    fn new(text: &'a str) -> Self {
        Self { data: text.as_ptr(), size: text.len(), bytes: PhantomData }
    }

    pub fn get(self) -> Option<&'a [u8]> {
        // SAFETY: a view is made from a slice, or by the host, for at least 'a.
        (!self.data.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.data, self.size) })
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Header<'a> {
    name: Str<'a>,
    value: Str<'a>,
}

#[repr(i32)]
#[derive(Clone, Copy)]
pub enum Verdict {
    Continue = 0,
    Pause = 1,
    Fail = 2,
}

#[repr(i32)]
#[derive(Clone, Copy)]
pub enum Fields {
    Request = 0,
    Response = 2,
}

#[repr(i32)]
#[derive(Clone, Copy)]
pub enum Property {
    Method = 0,
    Path = 1,
    Query = 2,
    Authority = 3,
    Host = 4,
    Protocol = 6,
    BackendAuthority = 13,
    PathReadings = 21,
    MethodReadings = 22,
}

#[repr(i32)]
#[derive(Clone, Copy)]
pub enum Level {
    Debug = 0,
    Info = 1,
    Warning = 2,
    Error = 3,
}

/// The filter's state: what on_resume is to go on with.
#[repr(u8)]
#[derive(Clone, Copy)]
pub enum Stage {
    Head = 0,
    HeadWithoutBody,
    CollectedBody,
}

const COUNTER: i32 = 0;

/// A `cuttle_config*`, for the length of a hook.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Config<'a>(*mut c_void, PhantomData<&'a ()>);

/// A `cuttle_exchange*`, for the length of a hook.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Exchange<'a>(*mut c_void, PhantomData<&'a ()>);

#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Metric(*mut c_void);

// SAFETY: any thread may add to a metric.
unsafe impl Sync for Metric {}

type Unused = Option<extern "C" fn()>;

/// `cuttle_host`. The signatures carry the header's lifetimes, which makes the calls safe.
#[repr(C)]
pub struct Host {
    size: u32,
    _version: u32,
    log: extern "C" fn(Level, Str),
    _resume: Unused,
    add_to_metric: extern "C" fn(Metric, i64),
    _previous: Unused,
    _validating: Unused,
    _credential: Unused,
    may_connect: extern "C" fn(Config, Str) -> bool,
    report: extern "C" fn(Config, Str),
    metric: extern "C" fn(Config, i32, Str, Str) -> Metric,
    _config_call: Unused,
    _config_timer: Unused,
    state: extern "C" fn(Exchange) -> *mut c_void,
    get: extern "C" fn(Exchange, Property) -> Str,
    set: extern "C" fn(Exchange, Property, Str) -> bool,
    status: extern "C" fn(Exchange) -> i32,
    set_status: extern "C" fn(Exchange, i32) -> bool,
    header: for<'a> extern "C" fn(Exchange<'a>, Fields, Str) -> Str<'a>,
    headers: for<'a> unsafe extern "C" fn(Exchange<'a>, Fields, *mut Header<'a>, usize) -> usize,
    add_header: extern "C" fn(Exchange, Fields, Str, Str) -> bool,
    _set_header: Unused,
    remove_header: extern "C" fn(Exchange, Fields, Str) -> bool,
    content_length: extern "C" fn(Exchange) -> i64,
    _forget_length: Unused,
    collect_body: extern "C" fn(Exchange, usize) -> bool,
    body: for<'a> extern "C" fn(Exchange<'a>, &mut bool) -> Str<'a>,
    set_body: extern "C" fn(Exchange, Str) -> bool,
    reply: unsafe extern "C" fn(Exchange, i32, *const Header, usize, Str),
    _set_backend: Unused,
    _ticket: Unused,
    _call: Unused,
    _timer: Unused,
    attribute: for<'a> extern "C" fn(Exchange<'a>, Str) -> Str<'a>,
    set_attribute: extern "C" fn(Exchange, Str, Str),
    _cancel_to_disconnect: [Unused; 11],
    should_yield: extern "C" fn(Exchange) -> bool,
    cpu_budget: extern "C" fn(Exchange, u32) -> u64,
}

/// `cuttle_filter`, with `self` as a `T`.
#[repr(C)]
pub struct Filter<T> {
    pub size: u32,
    pub version: u32,
    pub state_size: usize,
    pub on_config: extern "C" fn(Config, Str, &mut *mut T) -> bool,
    pub on_destroy: extern "C" fn(Box<T>),
    pub on_config_call_done: Unused,
    pub on_config_timer: Unused,
    pub on_request_head: extern "C" fn(&T, Exchange, bool) -> Verdict,
    pub on_request_body: Unused,
    pub on_request_trailers: Unused,
    pub on_response_head: extern "C" fn(&T, Exchange, bool) -> Verdict,
    pub on_response_body: Unused,
    pub on_response_trailers: Unused,
    pub on_resume: extern "C" fn(&T, Exchange) -> Verdict,
    pub on_call_done: Unused,
    pub on_timer: Unused,
    pub on_end: Unused,
}

static HOST: OnceLock<&Host> = OnceLock::new();

/// False if the host is too old.
///
/// # Safety
///
/// `host` is what `cuttle_filter_entry` was given.
pub unsafe fn adopt(host: *const Host) -> bool {
    // SAFETY: every version of the table starts with its size, and lasts for ever.
    unsafe {
        if ((*host).size as usize) < size_of::<Host>() {
            return false;
        }
        HOST.get_or_init(|| &*host);
    }
    true
}

fn host() -> &'static Host {
    HOST.get().expect("hooks run after the entry point")
}

pub fn log(level: Level, message: &str) {
    (host().log)(level, Str::new(message));
}

impl Metric {
    pub fn increment(self) {
        (host().add_to_metric)(self, 1);
    }
}

impl Config<'_> {
    pub fn report(self, message: &str) {
        (host().report)(self, Str::new(message));
    }

    /// Only what comes from the cluster is kept off loopback.
    pub fn is_from_file(self) -> bool {
        (host().may_connect)(self, Str::new("127.0.0.1"))
    }

    pub fn counter(self, name: &str, help: &str) -> Metric {
        (host().metric)(self, COUNTER, Str::new(name), Str::new(help))
    }
}

impl<'a> Exchange<'a> {
    /// Bytes that are not UTF-8 become U+FFFD.
    pub fn get(self, property: Property) -> Option<String> {
        (host().get)(self, property).get().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    /// Each method and path that a backend may take the request for, other than its own.
    pub fn other_readings(self, method: &str, path: &str) -> Vec<(String, String)> {
        let all = |own: &str, property| {
            let others = self.get(property).unwrap_or_default();
            let others = others.split_ascii_whitespace().filter(|other| *other != own);
            [own].into_iter().chain(others).map(String::from).collect::<Vec<_>>()
        };
        let paths = all(path, Property::PathReadings);
        let methods = all(method, Property::MethodReadings);
        let pairs = methods.iter().flat_map(|m| paths.iter().map(move |p| (m.clone(), p.clone())));
        pairs.skip(1).collect()
    }

    pub fn set(self, property: Property, value: Option<&str>) -> bool {
        (host().set)(self, property, value.map_or(Str::ABSENT, Str::new))
    }

    pub fn status(self) -> i32 {
        (host().status)(self)
    }

    pub fn set_status(self, status: i32) -> bool {
        (host().set_status)(self, status)
    }

    pub fn header(self, fields: Fields, name: &str) -> Option<&'a [u8]> {
        (host().header)(self, fields, Str::new(name)).get()
    }

    pub fn headers(self, fields: Fields) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        // SAFETY: the host writes no more than the capacity that it is given.
        let list = unsafe {
            let count = (host().headers)(self, fields, ptr::null_mut(), 0);
            let mut list = vec![Header { name: Str::ABSENT, value: Str::ABSENT }; count];
            (host().headers)(self, fields, list.as_mut_ptr(), count);
            list
        };
        list.into_iter().map(|h| (h.name.get().unwrap_or(b""), h.value.get().unwrap_or(b"")))
    }

    pub fn add_header(self, fields: Fields, name: &str, value: &str) -> bool {
        (host().add_header)(self, fields, Str::new(name), Str::new(value))
    }

    pub fn remove_header(self, fields: Fields, name: &str) -> bool {
        (host().remove_header)(self, fields, Str::new(name))
    }

    pub fn content_length(self) -> Option<usize> {
        (host().content_length)(self).try_into().ok()
    }

    pub fn collect_body(self, max_bytes: usize) -> Verdict {
        if (host().collect_body)(self, max_bytes) { Verdict::Pause } else { Verdict::Fail }
    }

    /// None if more is to come.
    pub fn whole_body(self) -> Option<&'a [u8]> {
        let mut whole = false;
        let body = (host().body)(self, &mut whole);
        whole.then(|| body.get().unwrap_or(b""))
    }

    pub fn set_body(self, body: &str) -> bool {
        (host().set_body)(self, Str::new(body))
    }

    /// Returns a verdict, so that a hook can end with it.
    pub fn reply(self, status: i32, content_type: Option<&str>, body: &str) -> Verdict {
        let header =
            content_type.map(|v| Header { name: Str::new("content-type"), value: Str::new(v) });
        let headers = header.as_slice();
        // SAFETY: the pointer and the count are those of one slice.
        unsafe { (host().reply)(self, status, headers.as_ptr(), headers.len(), Str::new(body)) };
        Verdict::Fail
    }

    pub fn attribute(self, name: &str) -> Option<&'a [u8]> {
        (host().attribute)(self, Str::new(name)).get()
    }

    pub fn set_attribute(self, name: &str, value: &str) {
        (host().set_attribute)(self, Str::new(name), Str::new(value));
    }

    pub fn stage(self) -> &'a Cell<Stage> {
        // SAFETY: the filter's `state_size` is that of a Stage, and zero is one of its values.
        unsafe { &*(host().state)(self).cast() }
    }

    pub fn should_yield(self) -> bool {
        (host().should_yield)(self)
    }

    pub fn cpu_budget(self, extra: Duration) -> Duration {
        Duration::from_micros((host().cpu_budget)(self, extra.as_micros() as u32))
    }
}
