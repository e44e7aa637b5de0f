//! Collects every mistake, so that one build shows them all.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub struct Report(Vec<syn::Error>);

impl Report {
    /// Notes a mistake, underlining `tokens`.
    pub fn error(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    /// The value, or `None` with the error noted.
    pub fn check<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    /// Runs `body`, and gives its value only if it noted no mistake.
    pub fn if_clean<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let before = self.0.len();
        let value = body(self);
        (self.0.len() == before).then_some(value)
    }

    pub fn into_tokens(self) -> TokenStream {
        self.0.iter().map(syn::Error::to_compile_error).collect()
    }
}

/// A suggestion if one of `names` is close to `given`, and else the whole list.
pub fn choices(given: &str, names: &[&str]) -> String {
    let closest = names.iter().min_by_key(|name| strsim::osa_distance(given, name));
    match closest {
        Some(name) if strsim::osa_distance(given, name) <= name.len() / 3 + 1 => {
            format!("did you mean `{name}`?")
        }
        _ => format!("expected one of `{}`", names.join("`, `")),
    }
}
