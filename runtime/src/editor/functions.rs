//! Declarations of functions, methods and operators.

use super::notation::Writer;
use super::spelling::{comment, default_remark, identifier, is_name, member};
use crate::convert::{Shape, Takes};
use crate::describe::{Function, Parameter};

/// The operators that `@operator` knows.
const OPERATORS: &str = "add sub mul div idiv mod pow band bor bxor shl shr concat unm bnot len";

pub(super) struct Signature {
    doc: &'static str,
    /// The parameters that scripts fill.
    params: Vec<Parameter>,
    results: Shape,
    lenient: bool,
}

impl Signature {
    pub(super) fn new((mut params, results): (Vec<Parameter>, Shape)) -> Self {
        params.retain(|param| param.takes != Takes::Nothing);
        Self { doc: "", params, results, lenient: false }
    }

    pub(super) fn of(function: &Function) -> Self {
        let bare = Self::new(((function.params)(), (function.note.shape)()));
        Self { doc: function.note.doc, lenient: function.lenient, ..bare }
    }

    /// Leaves out the object that a method is called on.
    fn without_receiver(mut self) -> Self {
        self.params.drain(..self.params.len().min(1));
        self
    }
}

/// A parameter, spelled.
struct Declared {
    name: String,
    mark: &'static str,
    notation: String,
    remark: String,
}

impl Writer {
    pub(super) fn function(&mut self, table: &str, name: &str, signature: &Signature) {
        let params = self.annotate(signature, &[]).join(", ");
        match member(table, name) {
            path if path.contains('[') => self.line(format!("{path} = function({params}) end")),
            path => self.line(format!("function {path}({params}) end")),
        }
    }

    /// A method of the type `class`, whose table is `local`.
    pub(super) fn method(&mut self, class: &str, local: &str, method: &Function) {
        let signature = Signature::of(method).without_receiver();
        let mut params = self.annotate(&signature, &["self"]);
        if is_name(method.name) {
            self.line(format!("function {local}:{}({}) end", method.name, params.join(", ")));
        } else {
            params.insert(0, "self".to_owned());
            self.line(format!("---@param self {class}"));
            let path = member(local, method.name);
            self.line(format!("{path} = function({}) end", params.join(", ")));
        }
    }

    /// The line that a metamethod adds to the definition of `class`, if the notation has one.
    pub(super) fn operator(&mut self, class: &str, operator: &Function) -> Option<String> {
        let (name, signature) = (operator.name.trim_start_matches('_'), Signature::of(operator));
        if name == "call" {
            return Some(self.overload(signature.without_receiver()));
        }
        let is_known = OPERATORS.split(' ').any(|known| known == name);
        if !is_known && name != "index" && name != "newindex" {
            return None;
        }
        let operands: Vec<_> = signature.params.iter().map(|p| self.notation(&p.shape())).collect();
        let result = signature.results.spread().into_iter().next().unwrap_or_else(Shape::nil);
        let result = self.notation(&result);
        Some(match (name, &*operands) {
            ("index", [_, key]) => format!("---@field [{key}] {result}"),
            ("newindex", [_, key, value]) => format!("---@field [{key}] {value}"),
            ("index" | "newindex", _) => "---@field [any] any".to_owned(),
            ("unm" | "bnot" | "len", _) => format!("---@operator {name}: {result}"),
            // The language server tries both orders.
            (_, [left, right]) if right == class => {
                format!("---@operator {name}({left}): {result}")
            }
            (_, [_, right]) => format!("---@operator {name}({right}): {result}"),
            _ => format!("---@operator {name}(any): any"),
        })
    }

    /// The line that makes a type callable.
    pub(super) fn overload(&mut self, signature: Signature) -> String {
        let params = self.declare(&signature, &[]).into_iter();
        let params = params.map(|p| format!("{}{}: {}", p.name, p.mark, p.notation));
        let params = params.collect::<Vec<_>>().join(", ");
        format!("---@overload fun({params}){}", self.results(signature.results))
    }

    /// Writes what goes above a function, and returns the names of its parameters.
    fn annotate(&mut self, signature: &Signature, taken: &[&str]) -> Vec<String> {
        self.line("");
        self.text += &comment(signature.doc);
        let params = self.declare(signature, taken);
        for Declared { name, mark, notation, remark } in &params {
            self.line(format!("---@param {name}{mark} {notation}{remark}"));
        }
        for result in signature.results.clone().spread() {
            let notation = match result {
                Shape::Rest(each) => self.notation(&each) + " ...",
                _ => self.notation(&result),
            };
            self.line(format!("---@return {notation}"));
        }
        params.into_iter().map(|param| param.name).collect()
    }

    fn declare(&mut self, signature: &Signature, taken: &[&str]) -> Vec<Declared> {
        self.is_parameter = true;
        let mut all: Vec<Declared> = Vec::new();
        let mut rest = signature.lenient.then_some(Shape::Any);
        for (n, param) in (1..).zip(&signature.params) {
            let shape = param.shape();
            if param.takes == Takes::Rest {
                rest = Some(if let Shape::Rest(each) = shape { *each } else { Shape::Any });
                break;
            }
            let mut name = match param.name {
                "" => format!("arg{n}"),
                name => identifier(name),
            };
            while name == "_ENV" || taken.contains(&&*name) || all.iter().any(|p| p.name == name) {
                name.push('_');
            }
            let (mark, notation) = self.optional(&shape, param.default.is_some());
            all.push(Declared { name, mark, notation, remark: default_remark(param.default) });
        }
        all.extend(rest.map(|each| Declared {
            name: "...".to_owned(),
            mark: "",
            notation: self.notation(&each),
            remark: String::new(),
        }));
        self.is_parameter = false;
        all
    }
}
