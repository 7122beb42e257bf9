//! The mode `host`: names a backend for the `convention` filter.

use rhai::{Dynamic, Map, Scope};

use crate::abi::{Exchange, Property, Verdict};
use crate::script::{Facts, Plain, Script};

/// Unchecked, as `convention` checks every target. Empty if the script declines.
#[derive(Clone, Default)]
struct Target {
    namespace: String,
    service: String,
    port: String,
}

// SAFETY: a clone of a String is a copy.
unsafe impl Plain for Target {}

impl Target {
    fn read(result: Dynamic) -> Option<Self> {
        let mut map = result.try_cast::<Map>()?;
        let port = map.get("port").and_then(|port| port.as_int().ok());
        Some(Self {
            namespace: map.remove("namespace")?.into_string().ok()?,
            service: map.remove("service")?.into_string().ok()?,
            port: port.map(|port| port.to_string()).unwrap_or_default(),
        })
    }
}

pub fn resolve(script: &Script, x: Exchange) -> Verdict {
    let host = x.get(Property::Host).unwrap_or_default();
    let prepare = |scope: &mut Scope| {
        scope.push_dynamic("host", host.as_str().into());
    };
    let read = |result, _: &Scope| Ok(Target::read(result).unwrap_or_default());
    let target = script.run(x, Facts::default(), prepare, read).unwrap_or_default();
    x.set_attribute("convention.namespace", &target.namespace);
    x.set_attribute("convention.service", &target.service);
    x.set_attribute("convention.port", &target.port);
    Verdict::Continue
}
