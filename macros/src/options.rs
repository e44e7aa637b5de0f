//! Parses `#[lua(...)]` and the macros' own arguments into named options.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Ident, Lit, LitStr, Meta, Path, Token, parse_quote};

use crate::report::{Report, choices};

struct Entry {
    key: Ident,
    value: Option<Expr>,
}

impl Parse for Entry {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let key = Ident::parse_any(input).map_err(|error| {
            syn::Error::new(error.span(), "expected `option` or `option = value`")
        })?;
        if !(input.is_empty() || input.peek(Token![,]) || input.peek(Token![=])) {
            return Err(input.error(format_args!("write `{key}` or `{key} = value`, then a comma")));
        }
        let value = input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?;
        Ok(Self { key, value })
    }
}

/// The options at one place. Each is taken by name; [`finish`](Self::finish) reports the rest.
pub struct Options<'r> {
    entries: Vec<Entry>,
    asked: Vec<&'static str>,
    pub report: &'r mut Report,
}

pub fn is_lua(attribute: &Attribute) -> bool {
    attribute.path().is_ident("lua")
}

impl<'r> Options<'r> {
    /// The options between a macro's parentheses.
    pub fn from_arguments(arguments: TokenStream, report: &'r mut Report) -> Self {
        let mut options = Self { entries: Vec::new(), asked: Vec::new(), report };
        options.add(arguments);
        options
    }

    /// The options of every `#[lua(...)]` among `attributes`.
    pub fn from_attributes(attributes: &[Attribute], report: &'r mut Report) -> Self {
        let mut options = Self::from_arguments(TokenStream::new(), report);
        for attribute in attributes.iter().filter(|attribute| is_lua(attribute)) {
            match &attribute.meta {
                Meta::Path(_) => {}
                Meta::List(list) => options.add(list.tokens.clone()),
                Meta::NameValue(meta) => options
                    .report
                    .error(meta, "options go in parentheses: `#[lua(name = \"...\")]`"),
            }
        }
        options
    }

    /// Like `from_attributes`, and removes them: only a derive can declare helper attributes.
    pub fn strip(attributes: &mut Vec<Attribute>, report: &'r mut Report) -> Self {
        let options = Self::from_attributes(attributes, report);
        attributes.retain(|attribute| !is_lua(attribute));
        options
    }

    fn add(&mut self, tokens: TokenStream) {
        let parsed = Punctuated::<Entry, Token![,]>::parse_terminated.parse2(tokens);
        for entry in self.report.check(parsed).into_iter().flatten() {
            if self.entries.iter().any(|earlier| earlier.key == entry.key) {
                self.report.error(&entry.key, format_args!("`{}` is given twice", entry.key));
            } else {
                self.entries.push(entry);
            }
        }
    }

    /// An option that may stand alone or have a value.
    pub fn any(&mut self, name: &'static str) -> Option<(Ident, Option<Expr>)> {
        self.asked.push(name);
        let position = self.entries.iter().position(|entry| entry.key == name)?;
        let Entry { key, value } = self.entries.remove(position);
        Some((key, value))
    }

    /// An option without a value. The result is its key, for underlining.
    pub fn flag(&mut self, name: &'static str) -> Option<Ident> {
        let (key, value) = self.any(name)?;
        if let Some(value) = value {
            self.report.error(value, format_args!("`{name}` takes no value"));
        }
        Some(key)
    }

    /// A flag that one macro gives another, and that no message lists.
    pub fn hidden_flag(&mut self, name: &'static str) -> bool {
        let is_given = self.flag(name).is_some();
        self.asked.pop();
        is_given
    }

    fn valued<T>(
        &mut self,
        name: &'static str,
        expected: &str,
        read: impl FnOnce(&Expr) -> Option<T>,
    ) -> Option<T> {
        let (key, value) = self.any(name)?;
        let mut bare = value.as_ref();
        while let Some(Expr::Group(group)) = bare {
            bare = Some(&group.expr);
        }
        let read = bare.and_then(read);
        if read.is_none() {
            let tokens = value.map_or_else(|| key.to_token_stream(), ToTokens::into_token_stream);
            self.report.error(tokens, format_args!("`{name}` takes {expected}"));
        }
        read
    }

    pub fn string(&mut self, name: &'static str) -> Option<LitStr> {
        let text =
            self.valued(name, &format!("a string: `{name} = \"...\"`"), |value| match value {
                Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.clone()),
                _ => None,
            })?;
        if text.value().is_empty() || text.value().contains('\0') {
            self.report.error(text, format_args!("`{name}` cannot be empty or hold a NUL"));
            return None;
        }
        Some(text)
    }

    /// A string option that must be one of `allowed`.
    pub fn one_of(&mut self, name: &'static str, allowed: &[&str]) -> Option<LitStr> {
        let text = self.string(name)?;
        let given = text.value();
        if allowed.contains(&given.as_str()) {
            return Some(text);
        }
        let choices = choices(given.trim_start_matches('_'), allowed);
        self.report.error(text, format_args!("`{name}` cannot be `{given}`; {choices}"));
        None
    }

    pub fn path(&mut self, name: &'static str) -> Option<Path> {
        self.valued(name, &format!("a path without quotes: `{name} = some::path`"), |value| {
            match value {
                Expr::Path(path) if path.qself.is_none() => Some(path.path.clone()),
                _ => None,
            }
        })
    }

    /// Where the runtime crate is: `::halua`, unless `crate = path` says otherwise.
    pub fn krate(&mut self) -> Path {
        self.path("crate").unwrap_or_else(|| parse_quote!(::halua))
    }

    /// Reports each option that was not asked for. `place` is what they stand on, such as "a field".
    pub fn finish(self, place: &str) -> &'r mut Report {
        for Entry { key, .. } in self.entries {
            if self.asked.is_empty() {
                self.report.error(&key, format_args!("{place} has no options"));
                continue;
            }
            let choices = choices(&key.to_string(), &self.asked);
            self.report.error(&key, format_args!("{place} has no option `{key}`; {choices}"));
        }
        self.report
    }

    /// Reports each remaining option as pointless beside `reason`.
    pub fn finish_beside(self, reason: &Ident) {
        for Entry { key, .. } in self.entries {
            self.report.error(&key, format_args!("`{key}` has no effect beside `{reason}`"));
        }
    }
}
