//! Definitions of the types that declarations have named.

use super::notation::{Own, Pending, Writer};
use super::spelling::{comment, default_remark, field_key, identifier, member, remark};
use crate::convert::{Part, Shape};
use crate::describe::by_name;
use crate::object::{Outline, Source};

impl Writer {
    /// Defines each type that has been named, and each that those name in turn.
    pub(super) fn reached_types(&mut self) {
        while let Some((name, pending)) = self.pending.pop_front() {
            self.line("");
            match pending {
                Pending::Object(ty) => self.object_type(&name, Outline::of(ty)),
                Pending::Entity(parents) => {
                    self.line("--- An entity whose class is known only when the script runs.");
                    self.line(format!("---@class {name}: {}", parents.join(", ")));
                }
                Pending::Data(doc, form) => {
                    self.text += &comment(doc);
                    self.data_type(&name, form);
                }
            }
        }
        for own in std::mem::take(&mut self.used) {
            self.line("");
            self.text += match own {
                Own::Entity => include_str!("own/entity.lua"),
                Own::List => include_str!("own/list.lua"),
                Own::Map => include_str!("own/map.lua"),
                Own::View => include_str!("own/view.lua"),
            };
        }
    }

    fn data_type(&mut self, name: &str, form: Shape) {
        match form {
            Shape::Record(fields) => {
                self.line(format!("---@class {name}"));
                for Part { name, doc, shape, default } in fields {
                    let (mark, notation) = self.optional(&shape, default.is_some());
                    let (key, remark) = (field_key(name), default_remark(default));
                    self.text += &comment(doc);
                    self.line(format!("---@field {key}{mark} {notation}{remark}"));
                }
            }
            Shape::Choice(variants) if variants.is_empty() => {
                self.line(format!("---@class {name}"))
            }
            Shape::Choice(variants) => {
                self.line(format!("---@alias {name}"));
                variants.into_iter().for_each(|variant| self.variant(name, variant));
            }
            _ => {
                let notation = self.notation(&form);
                self.line(format!("---@alias {name} {notation}"));
            }
        }
    }

    fn variant(&mut self, of: &str, Part { name, doc, shape, .. }: Part) {
        let remark = match shape {
            Shape::Integer(_) => remark(&format!("`{name}` {doc}")),
            _ => remark(doc),
        };
        let forms = if let Shape::Record(_) = shape {
            let class = self.fresh_name(&format!("{of}.{name}"));
            self.pending.push_back((class.clone(), Pending::Data(doc, shape)));
            vec![class]
        } else {
            self.forms(&shape, false)
        };
        for form in forms {
            self.line(format!("---| {form}{remark}"));
        }
    }

    /// The block keeps the type's local from hiding a global, and from counting towards Lua's limit.
    fn object_type(&mut self, class: &str, outline: Outline) {
        let local = identifier(class);
        self.line("do");
        self.text += &comment(outline.doc);
        self.line(format!("---@class {class}"));
        let mut computed = Vec::new();
        for &(name, note, source) in &outline.properties {
            let Source::Field { is_read_only, is_view } = source else {
                computed.push((name, note, source));
                continue;
            };
            let shape = (note.shape)();
            let notation = if is_view { self.view_notation(&shape) } else { self.notation(&shape) };
            let remark = if is_read_only { " # Read-only." } else { "" };
            self.text += &comment(note.doc);
            self.line(format!("---@field {} {notation}{remark}", field_key(name)));
        }
        let mut operators = Vec::new();
        for operator in &outline.operators {
            let line = self.operator(class, operator);
            operators.extend(line.filter(|line| !operators.contains(line)));
        }
        // The language server wants the fields together.
        operators.sort_by_key(|line: &String| !line.starts_with("---@field"));
        operators.iter().for_each(|line| self.line(line));
        self.line(format!("local {local} = {{}}"));

        // As a `@field`, a computed property would be demanded of a table that stands for the object.
        for (name, accessors) in by_name(&mut computed, |accessor| accessor.0) {
            let mut accessors = accessors.to_vec();
            accessors.sort_by_key(|&(.., source)| source == Source::Setter);
            self.line("");
            accessors.iter().for_each(|(_, note, _)| self.text += &comment(note.doc));
            match accessors[..] {
                [(.., Source::Getter)] => self.line("--- Read-only."),
                [(.., Source::Setter)] => self.line("--- Write-only."),
                _ => {}
            }
            let shapes = accessors.iter().map(|(_, note, _)| (note.shape)()).collect();
            let notation = self.notation(&Shape::Union(shapes));
            self.line(format!("---@type {notation}\n{} = nil", member(&local, name)));
        }
        outline.methods.iter().for_each(|method| self.method(class, &local, method));
        let methods = outline.methods.iter().map(|method| method.name);
        let mut names = methods.chain(outline.properties.iter().map(|property| property.0));
        if outline.can_clone && !names.any(|name| name == "clone") {
            self.line(format!("\n--- A copy.\n---@return {class}\nfunction {local}:clone() end"));
        }
        self.line("end");
    }
}
