//! Names what the chosen Lua can do, so that tests ask for an ability and not for a version.

const ABILITIES: [(&str, &[&str]); 8] = [
    // Numbers have an integer subtype, with `//` and the bitwise operators.
    ("integers", &["lua53", "lua54", "lua55"]),
    // `table.insert` and its kin go through metamethods.
    ("table_metamethods", &["lua53", "lua54", "lua55"]),
    // `pairs` and `ipairs` go through metamethods.
    ("pairs_metamethods", &["lua52", "lua53", "lua54", "lua55"]),
    // `#` on a table goes through `__len`.
    ("table_len", &["lua52", "lua53", "lua54", "lua55", "luau"]),
    // A script can give a table a finalizer.
    ("finalizers", &["lua52", "lua53", "lua54", "lua55"]),
    // The host can ask for a function's parameters.
    ("parameter_names", &["lua52", "lua53", "lua54", "lua55"]),
    // `local x <close>`.
    ("to_be_closed", &["lua54", "lua55"]),
    // halua reads Lua's memory, unless that is turned off.
    ("direct_slots", &["lua54", "lua55"]),
];

fn main() {
    let is_on = |feature: &str| {
        std::env::var_os(format!("CARGO_FEATURE_{}", feature.to_uppercase())).is_some()
    };
    let is_chosen = |lua: &str| is_on(lua) || (lua == "lua54" && is_on("system"));
    println!("cargo::rerun-if-changed=build.rs");
    for (ability, luas) in ABILITIES {
        println!("cargo::rustc-check-cfg=cfg({ability})");
        let is_off = ability == "direct_slots" && (is_on("c_api") || is_on("system"));
        if luas.iter().any(|lua| is_chosen(lua)) && !is_off {
            println!("cargo::rustc-cfg={ability}");
        }
    }
}
