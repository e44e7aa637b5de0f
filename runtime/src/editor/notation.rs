//! Shapes in the language server's notation. Each type that is named gets a name of its own, and
//! waits to be defined.

use std::any::{Any, TypeId};
use std::collections::{BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::spelling::{identifier, quoted};
use crate::convert::Shape;
use crate::object::Type;
use crate::script::ClassOutline;

/// The types that the language server has already, and the words of its notation.
const RESERVED: &str = "any unknown boolean number integer string table thread userdata \
                        lightuserdata fun async self file iolib oslib mathlib stringlib tablelib \
                        utf8lib debuglib packagelib coroutinelib metatable osdate _G halua";

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Data(TypeId),
    Object(*const Type),
    Entity(Option<*const Type>),
}

/// A type that has been named, and is not defined yet.
pub(super) enum Pending {
    Data(&'static str, Shape),
    Object(&'static Type),
    /// An entity that may be of any of these types.
    Entity(Vec<String>),
}

/// The types of halua's own, which are defined if they are used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Own {
    Entity,
    List,
    Map,
    View,
}

#[derive(Default)]
pub(super) struct Writer {
    pub(super) text: String,
    /// Each class with the name of its type, in the order of their names.
    pub(super) classes: Vec<(ClassOutline, String)>,
    pub(super) pending: VecDeque<(String, Pending)>,
    pub(super) used: BTreeSet<Own>,
    /// The tables that have been declared, as expressions.
    pub(super) tables: FxHashSet<String>,
    /// Whether the shape in hand is one that scripts pass to a function.
    pub(super) is_parameter: bool,
    names: FxHashMap<Key, String>,
    taken: FxHashSet<String>,
}

impl Writer {
    pub(super) fn new(mut classes: Vec<ClassOutline>) -> Self {
        let taken = RESERVED.split_whitespace().map(String::from).collect();
        let mut this = Self { taken, ..Self::default() };
        classes.sort_by(|a, b| a.name.cmp(&b.name));
        for class in classes {
            let name = this.fresh_name(&class.name);
            this.classes.push((class, name));
        }
        this
    }

    pub(super) fn line(&mut self, line: impl AsRef<str>) {
        self.text.push_str(line.as_ref());
        self.text.push('\n');
    }

    /// A type name like `wanted` that no other type has.
    pub(super) fn fresh_name(&mut self, wanted: &str) -> String {
        let stem = wanted.split('.').map(identifier).collect::<Vec<_>>().join(".");
        let mut name = stem.clone();
        for n in 2.. {
            if self.taken.insert(name.clone()) {
                break;
            }
            name = format!("{stem}_{n}");
        }
        name
    }

    fn name_of(&mut self, key: Key, wanted: &str, pending: impl FnOnce() -> Pending) -> String {
        if let Some(name) = self.names.get(&key) {
            return name.clone();
        }
        let name = self.fresh_name(wanted);
        self.names.insert(key, name.clone());
        self.pending.push_back((name.clone(), pending()));
        name
    }

    pub(super) fn object(&mut self, ty: &'static Type) -> String {
        self.name_of(Key::Object(ty), ty.name, || Pending::Object(ty))
    }

    pub(super) fn notation(&mut self, shape: &Shape) -> String {
        union(self.forms(shape, false))
    }

    /// Like `notation`, for a property that is a live view.
    pub(super) fn view_notation(&mut self, shape: &Shape) -> String {
        union(self.forms(shape, true))
    }

    /// The notation of something that is marked optional by its name, and that mark.
    pub(super) fn optional(&mut self, shape: &Shape, has_default: bool) -> (&'static str, String) {
        let mut forms = self.forms(shape, false);
        let is_optional = has_default || forms.iter().any(|form| form == "nil");
        if forms.len() > 1 {
            forms.retain(|form| form != "nil");
        }
        (if is_optional { "?" } else { "" }, union(forms))
    }

    /// The alternatives that make up a shape.
    pub(super) fn forms(&mut self, shape: &Shape, is_view: bool) -> Vec<String> {
        match shape {
            Shape::Any => vec!["any".to_owned()],
            Shape::Named(name) => vec![(*name).to_owned()],
            Shape::Text(text) => vec![quoted(text)],
            Shape::Integer(n) => vec![n.to_string()],
            Shape::Optional(inner) => [self.forms(inner, is_view), vec!["nil".to_owned()]].concat(),
            Shape::Union(all) => all.iter().flat_map(|one| self.forms(one, is_view)).collect(),
            Shape::List(element) | Shape::Rest(element) => {
                let forms = self.forms(element, is_view);
                let list = match &*forms {
                    [only] => format!("{only}[]"),
                    _ => format!("({})[]", forms.join("|")),
                };
                self.with_view(list, is_view, Own::List, &union(forms))
            }
            Shape::Map(key, value) => {
                let both = format!("{}, {}", self.notation(key), union(self.forms(value, is_view)));
                self.with_view(format!("table<{both}>"), is_view, Own::Map, &both)
            }
            Shape::Tuple(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.notation(part)).collect();
                vec![format!("[{}]", parts.join(", "))]
            }
            Shape::Function(args, results) => {
                let was_parameter = std::mem::take(&mut self.is_parameter);
                let args = Shape::clone(args).spread();
                let args = (1..).zip(&args).map(|(n, arg)| match arg {
                    Shape::Rest(each) => format!("...: {}", self.notation(each)),
                    _ => format!("arg{n}: {}", self.notation(arg)),
                });
                let args = args.collect::<Vec<_>>().join(", ");
                self.is_parameter = was_parameter;
                vec![format!("(fun({args}){})", self.results(Shape::clone(results)))]
            }
            &Shape::Data { name, id, doc, form } => {
                let name = self.name_of(Key::Data(id), name, || Pending::Data(doc, form()));
                let is_view = is_view && matches!(form(), Shape::Record(_));
                self.with_view(name.clone(), is_view, Own::View, &name)
            }
            Shape::Record(_) | Shape::Choice(_) => unreachable!("only a data type has a form"),
            Shape::Object(_, ty) => vec![self.object(descriptor(*ty))],
            Shape::Scripted(_, ty) => self.entity(ty.map(descriptor)),
        }
    }

    /// The results at the end of a `fun(...)`.
    pub(super) fn results(&mut self, results: Shape) -> String {
        let results = results.spread().into_iter().map(|result| match result {
            Shape::Rest(each) => format!("...: {}", self.notation(&each)),
            _ => self.notation(&result),
        });
        let results = results.collect::<Vec<_>>().join(", ");
        if results.is_empty() { results } else { format!(": {results}") }
    }

    /// `plain`, and if it is a view, the type that has the view's methods.
    fn with_view(&mut self, plain: String, is_view: bool, own: Own, of: &str) -> Vec<String> {
        if !is_view {
            return vec![plain];
        }
        self.used.insert(own);
        vec![plain, format!("{}<{of}>", own.name())]
    }

    /// An entity or a class, given the type of its data if that is fixed.
    fn entity(&mut self, data: Option<&'static Type>) -> Vec<String> {
        self.used.insert(Own::Entity);
        let fits = |ty: &Type| data.is_none_or(|data| std::ptr::eq(ty, data));
        let classes = self.classes.iter().filter(|(class, _)| fits(class.ty));
        let mut classes: Vec<_> = classes.map(|(_, name)| name.clone()).collect();
        if self.is_parameter && data.is_none() {
            return vec![Own::Entity.name().to_owned()];
        }
        let object = data.map(|ty| self.object(ty));
        if self.is_parameter {
            return if classes.is_empty() { Vec::from_iter(object) } else { classes };
        }
        // On a union, a method could be called only if every class had it. So this type inherits
        // from them all, and `table` lets any of them be assigned to it.
        let wanted = object.as_ref().map_or("halua.AnyEntity".into(), |ty| format!("{ty}.Entity"));
        classes.extend(object.into_iter().chain([Own::Entity.name().to_owned()]));
        let key = Key::Entity(data.map(std::ptr::from_ref));
        vec![self.name_of(key, &wanted, || Pending::Entity(classes)), "table".to_owned()]
    }
}

impl Own {
    fn name(self) -> &'static str {
        match self {
            Self::Entity => "halua.Entity",
            Self::List => "halua.List",
            Self::Map => "halua.Map",
            Self::View => "halua.View",
        }
    }
}

fn descriptor(ty: &'static dyn Any) -> &'static Type {
    ty.downcast_ref().expect("an object's shape holds its type")
}

fn union(all: Vec<String>) -> String {
    let mut forms: Vec<&str> = Vec::new();
    for form in &all {
        if !forms.contains(&&**form) {
            forms.push(form);
        }
    }
    forms.sort_by_key(|&form| form == "nil");
    match forms[..] {
        [only, "nil"] => format!("{only}?"),
        _ => forms.join("|"),
    }
}
