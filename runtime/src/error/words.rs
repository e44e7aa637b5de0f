//! Phrases that many messages share.

use bstr::ByteSlice;

/// Joins path steps, given innermost first, and elides the middle of a long path.
pub(crate) fn path(steps: &[String]) -> String {
    const ENDS: usize = 5;
    let mut steps: Vec<&str> = steps.iter().rev().map(String::as_str).collect();
    if steps.len() > 2 * ENDS + 1 {
        steps.splice(ENDS..steps.len() - ENDS, [" ... "]);
    }
    steps.concat().trim_start_matches('.').to_owned()
}

/// A script's string as a message shows it: quoted, escaped, and cut when long.
pub(crate) fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let shown = format!("{:?}", text[..text.len().min(SHOWN)].as_bstr());
    let more = if text.len() > SHOWN { "..." } else { "" };
    format!("'{}{more}'", &shown[1..shown.len() - 1])
}

/// A message cut to at `most` so many characters.
pub(crate) fn shortened(message: &str, most: usize) -> String {
    match message.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &message[..end]),
        None => message.to_owned(),
    }
}

/// Whether Lua reads `name` as one identifier.
pub(crate) fn is_identifier(name: &[u8]) -> bool {
    const KEYWORDS: &str = "and break do else elseif end false for function goto if in local nil \
                            not or repeat return then true until while";
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !KEYWORDS.split(' ').any(|keyword| keyword.as_bytes() == name)
}

/// `; did you mean 'x'?` if one of `names` is close to `given`, or else nothing.
pub(crate) fn suggestion<'a>(given: &[u8], names: impl IntoIterator<Item = &'a str>) -> String {
    let given = given[..given.len().min(64)].to_str_lossy().to_lowercase();
    names
        .into_iter()
        .map(|name| (strsim::osa_distance(&given, &name.to_lowercase()), name))
        .filter(|&(distance, name)| distance <= (name.len() + 1) / 3 && distance < name.len())
        .min_by_key(|&(distance, _)| distance)
        .map_or_else(String::new, |(_, name)| format!("; did you mean '{name}'?"))
}

/// The end of a message about an unknown name: the valid `names`, and the closest of them.
pub(crate) fn choices(given: &[u8], names: &[&str]) -> String {
    let list: Vec<String> = names.iter().map(|name| format!("'{name}'")).collect();
    match list.len() {
        0 => "expected none".to_owned(),
        1 => format!("expected {}", list[0]),
        _ => format!("expected one of {}{}", list.join(", "), suggestion(given, names.to_vec())),
    }
}

/// A Rust type's name without its module paths.
pub(crate) fn rust_name<T: ?Sized>() -> String {
    std::any::type_name::<T>()
        .split_inclusive(|c: char| !(c.is_alphanumeric() || c == '_' || c == ':'))
        .filter_map(|part| part.rsplit("::").next())
        .collect()
}
