//! The mode `authorize`: lets a request pass only if the script yields `true`.

use rhai::{Dynamic, Map, Scope};
use serde_json::{Value, json};

use crate::abi::{Exchange, Property, Verdict};
use crate::script::{Facts, Script};

/// As filters/common/principal.h writes it.
pub struct Principal(Value);

impl Principal {
    fn read(x: Exchange) -> Option<Self> {
        serde_json::from_slice(x.attribute("principal")?).ok().filter(Value::is_object).map(Self)
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &str> {
        self.0[key].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn has(&self, list: &str, item: &str) -> bool {
        self.list(list).any(|held| held == item)
    }

    fn to_map(&self) -> Map {
        let text = |value: &Value| Dynamic::from(value.as_str().unwrap_or("").to_owned());
        let attributes = self.0["attributes"].as_object().into_iter().flatten();
        let attributes: Map = attributes.map(|(key, value)| (key.into(), text(value))).collect();
        let list = |key| Dynamic::from_array(self.list(key).map(Into::into).collect());
        Map::from([
            ("id".into(), text(&self.0["id"])),
            ("name".into(), text(&self.0["name"])),
            ("roles".into(), list("roles")),
            ("scopes".into(), list("scopes")),
            ("attributes".into(), attributes.into()),
        ])
    }
}

pub struct Rule {
    pub message: String,
    pub as_text: bool,
}

impl Rule {
    pub fn check(&self, script: &Script, x: Exchange) -> Verdict {
        if x.attribute("auth.skipped") == Some(b"true") {
            return Verdict::Continue;
        }
        // An empty principal would pass a rule such as `!has_role("banned")`.
        let Some(principal) = Principal::read(x) else {
            let message = "Authentication required";
            let body = json!({"error": "unauthorized", "message": message, "provider": ""});
            return self.refuse(x, 401, &body);
        };
        let method = x.get(Property::Method).unwrap_or_default();
        let path = x.get(Property::Path).unwrap_or_default();
        let allows = |method: &str, path: &str| {
            let prepare = |scope: &mut Scope| {
                if script.mentions("principal") {
                    scope.push("principal", principal.to_map());
                }
                let request = [("method", method), ("path", path)];
                scope.push("request", Map::from(request.map(|(k, v)| (k.into(), v.into()))));
            };
            let read = |result: Dynamic, _: &Scope| {
                result.as_bool().map_err(|kind| format!("it must yield true or false, not {kind}"))
            };
            let facts = Facts { principal: Some(&principal), ..Facts::default() };
            script.run(x, facts, prepare, read) == Some(true)
        };
        let allows_others = || x.other_readings(&method, &path).iter().all(|(m, p)| allows(m, p));
        if allows(&method, &path) && (!script.mentions("request") || allows_others()) {
            return Verdict::Continue;
        }
        let body = json!({
            "error": "forbidden",
            "message": self.message,
            "provider": principal.0["provider"],
            "principal_roles": principal.0["roles"],
            "principal_scopes": principal.0["scopes"],
        });
        self.refuse(x, 403, &body)
    }

    fn refuse(&self, x: Exchange, status: i32, body: &Value) -> Verdict {
        if self.as_text {
            let message = body["message"].as_str().unwrap_or("");
            x.reply(status, Some("text/plain; charset=utf-8"), message)
        } else {
            x.reply(status, Some("application/json"), &body.to_string())
        }
    }
}
