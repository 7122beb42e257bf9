//! The modes `request` and `response`: a script edits a message by assigning to variables.

use rhai::{Dynamic, INT, ImmutableString, Map, Scope};

use crate::abi::{Exchange, Fields, Property, Stage, Verdict};
use crate::headers::{self, Headers};
use crate::script::{Facts, Plain, Script};

pub struct Editor {
    pub side: Fields,
    pub continue_on_error: bool,
    pub max_body_bytes: usize,
}

impl Editor {
    pub fn edit(&self, script: &Script, x: Exchange) -> Verdict {
        match x.stage().get() {
            Stage::HeadWithoutBody => self.run(script, x, Some("")),
            Stage::Head => self.on_head(script, x),
            Stage::CollectedBody => self.on_body(script, x),
        }
    }

    fn on_head(&self, script: &Script, x: Exchange) -> Verdict {
        if !script.mentions("body") || self.is_stream(x) {
            self.run(script, x, None)
        } else if x.content_length().is_some_and(|length| length > self.max_body_bytes) {
            self.too_large(script, x)
        } else {
            x.stage().set(Stage::CollectedBody);
            x.collect_body(self.max_body_bytes)
        }
    }

    fn on_body(&self, script: &Script, x: Exchange) -> Verdict {
        match x.whole_body().filter(|body| body.len() <= self.max_body_bytes) {
            Some(body) => {
                script.allow_for_body(x, body.len());
                self.run(script, x, str::from_utf8(body).ok())
            }
            None => self.too_large(script, x),
        }
    }

    /// Whether the body may never end, or only once the other side has seen some of it.
    fn is_stream(&self, x: Exchange) -> bool {
        let kind = x.header(self.side, "content-type").unwrap_or(b"").to_ascii_lowercase();
        (kind.starts_with(b"application/grpc") || kind.starts_with(b"text/event-stream"))
            && x.content_length().is_none()
    }

    fn too_large(&self, script: &Script, x: Exchange) -> Verdict {
        let limit = self.max_body_bytes;
        if matches!(self.side, Fields::Request) && !self.continue_on_error {
            return x.reply(413, Some("text/plain; charset=utf-8"), "Request body too large");
        }
        script.log.error(&format!("the body is longer than maxBodyBytes, which is {limit}"));
        self.after_error()
    }

    fn after_error(&self) -> Verdict {
        if self.continue_on_error { Verdict::Continue } else { Verdict::Fail }
    }

    fn run(&self, script: &Script, x: Exchange, body: Option<&str>) -> Verdict {
        let wants_headers = script.mentions("headers") || script.mentions("header_values");
        let mut headers = wants_headers.then(|| Headers::read(x, self.side));
        if let (Some(headers), Fields::Request) = (&mut headers, self.side)
            && !headers.drop_lookalikes(x, script)
        {
            return self.after_error();
        }
        let mut message = Message { start: Start::read(x, self.side), headers, body };
        let Some(edits) = message.run(script, x) else {
            return self.after_error();
        };
        if edits.stop {
            return x.reply(200, None, "");
        }
        // A script that guards /admin would let /admin%2Fx pass, so it is tried on each reading.
        for start in message.start.other_readings(script, x) {
            message.start = start;
            match message.run(script, x) {
                None if self.continue_on_error => {}
                None => return Verdict::Fail,
                Some(other) if other.stop => return x.reply(200, None, ""),
                Some(other) if other.path.is_some() && edits.path.is_none() => {
                    return x.reply(400, Some("text/plain; charset=utf-8"), "Ambiguous request");
                }
                Some(_) => {}
            }
        }
        match edits.apply(x, self.side) {
            Ok(()) => Verdict::Continue,
            // Other edits may have been made, so the message cannot go on as it was.
            Err(what) => {
                script.log.error(&format!("the new value of `{what}` is not allowed"));
                Verdict::Fail
            }
        }
    }
}

/// What comes before the header fields.
enum Start {
    Request { method: String, path: String, query: Option<String>, version: String },
    Response { status: INT },
}

impl Start {
    fn read(x: Exchange, side: Fields) -> Self {
        match side {
            Fields::Request => Self::Request {
                method: x.get(Property::Method).unwrap_or_default(),
                path: x.get(Property::Path).unwrap_or_default(),
                query: x.get(Property::Query),
                version: x.get(Property::Protocol).unwrap_or_default(),
            },
            Fields::Response => Self::Response { status: x.status().into() },
        }
    }

    /// What else a backend may take a request for, if the script can tell the difference.
    fn other_readings(&self, script: &Script, x: Exchange) -> Vec<Self> {
        match self {
            Self::Request { method, path, query, version }
                if script.mentions("uri") || script.mentions("method") =>
            {
                let start = |(method, path)| Self::Request {
                    method,
                    path,
                    query: query.clone(),
                    version: version.clone(),
                };
                x.other_readings(method, path).into_iter().map(start).collect()
            }
            _ => Vec::new(),
        }
    }
}

struct Message<'a> {
    start: Start,
    /// None if the script has no use for them.
    headers: Option<Headers>,
    body: Option<&'a str>,
}

fn variable<T: Clone + 'static>(scope: &Scope, name: &str, kind: &str) -> Result<T, String> {
    let value = scope.get(name).and_then(|value| value.flatten_clone().try_cast());
    value.ok_or_else(|| format!("`{name}` must be {kind}"))
}

impl Message<'_> {
    /// Changes nothing yet. None if the script fails.
    fn run(&self, script: &Script, x: Exchange) -> Option<Edits> {
        let facts = Facts { headers: self.headers.as_ref(), ..Facts::default() };
        let prepare = |scope: &mut Scope| self.declare(script, scope);
        script.run(x, facts, prepare, |result, scope| self.edits(&result, scope))
    }

    fn declare(&self, script: &Script, scope: &mut Scope) {
        match &self.start {
            Start::Request { method, path, query, version } => {
                let uri = query.as_ref().map_or(path.clone(), |query| format!("{path}?{query}"));
                scope.push("method", method.clone()).push("uri", uri);
                scope.push("version", version.clone()).push("path_params", Map::new());
                if script.mentions("query") {
                    let pairs = form_urlencoded::parse(query.as_deref().unwrap_or("").as_bytes());
                    let map = pairs.map(|(name, value)| ((*name).into(), (*value).into()));
                    scope.push("query", map.collect::<Map>());
                }
            }
            Start::Response { status } => {
                scope.push("status", *status);
            }
        }
        if let Some(headers) = &self.headers {
            scope.push("headers", headers.to_map());
        }
        scope.push_dynamic("body", self.body.map_or(Dynamic::UNIT, Into::into));
    }

    fn edits(&self, result: &Dynamic, scope: &Scope) -> Result<Edits, String> {
        let text = |name| variable::<ImmutableString>(scope, name, "a string");
        let mut edits = Edits::default();
        match &self.start {
            Start::Request { .. } if result.as_bool() == Ok(false) => {
                return Ok(Edits { stop: true, ..edits });
            }
            Start::Request { method, path, query, .. } => {
                let new_method = text("method")?;
                if !headers::is_token(&new_method) {
                    return Err("`method` is not the name of a method".into());
                }
                edits.method = (new_method != *method).then(|| new_method.to_string());

                let uri = text("uri")?;
                let (new_path, new_query) =
                    uri.split_once('?').map_or((uri.as_str(), None), |(p, q)| (p, Some(q)));
                edits.path = (new_path != path).then(|| new_path.to_owned());
                edits.query = (new_query != query.as_deref()).then(|| new_query.map(String::from));
                if edits.path.as_ref().is_some_and(|path| !path.starts_with('/'))
                    || uri.bytes().any(|c| c.is_ascii_control() || c == b' ')
                {
                    return Err("`uri` must start with / and have no space in it".into());
                }
            }
            Start::Response { status } => match variable(scope, "status", "an integer")? {
                new if new == *status => {}
                new @ 200..=599 => edits.status = Some(new as i32),
                _ => return Err("`status` must be from 200 to 599".into()),
            },
        }
        if let Some(headers) = &self.headers {
            edits.headers = headers.changes(&variable(scope, "headers", "a map")?)?;
        }
        if !scope.get("body").is_some_and(Dynamic::is_unit) {
            let body = text("body")?;
            edits.body = (Some(body.as_str()) != self.body).then(|| body.to_string());
        }
        Ok(edits)
    }
}

/// What a script has changed.
#[derive(Clone, Default)]
struct Edits {
    stop: bool,
    method: Option<String>,
    path: Option<String>,
    /// `Some(None)` removes it.
    query: Option<Option<String>>,
    status: Option<i32>,
    headers: Vec<headers::Change>,
    body: Option<String>,
}

// SAFETY: a clone of a String or a Vec is a copy.
unsafe impl Plain for Edits {}

impl Edits {
    /// The error is the variable whose value the host has refused.
    fn apply(&self, x: Exchange, side: Fields) -> Result<(), &'static str> {
        let check = |name, done: bool| if done { Ok(()) } else { Err(name) };
        let set = |property, new: &Option<String>| new.is_none() || x.set(property, new.as_deref());
        check("method", set(Property::Method, &self.method))?;
        check("uri", set(Property::Path, &self.path))?;
        check("uri", self.query.as_ref().is_none_or(|q| x.set(Property::Query, q.as_deref())))?;
        check("status", self.status.is_none_or(|status| x.set_status(status)))?;
        check("headers", headers::apply(x, side, &self.headers))?;
        check("body", self.body.as_ref().is_none_or(|body| x.set_body(body)))
    }
}
