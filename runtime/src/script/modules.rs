//! `require`, for helpers that come from the host's loader or module roots.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::environment::{push_environment, push_luas_load};
use super::source::{Origin, Run, Source};
use super::top_level;
use super::world::{ClassData, World};
use crate::call::chunk::Chunk;
use crate::call::push_again;
use crate::error::{Error, Result};
use crate::stack::{Entry, Native, Stack, Value};

/// Gives a module's text by its name, or `None` if it has no such module.
pub(crate) type Loader = Rc<dyn Fn(&str) -> Result<Option<Vec<u8>>>>;

pub(super) enum Found<'w> {
    Helper(Rc<Source>),
    /// Running its file again as a helper would give the class methods that see other globals.
    Class(&'w ClassData),
    /// The files that were tried.
    Nothing(Vec<PathBuf>),
}

type Pending = (Rc<Source>, Run);

#[derive(Default)]
pub(crate) struct Modules {
    loaders: Vec<Loader>,
    roots: Vec<PathBuf>,
    /// The helpers that have been tried, so that a broken one is watched for its fix too.
    pub(super) helpers: RefCell<BTreeMap<String, Rc<Source>>>,
    /// The helpers that are loading, the innermost last.
    chain: RefCell<Vec<String>>,
    /// During a reload, the runs that wait for all helpers to succeed.
    pub(super) pending: RefCell<Option<Vec<Pending>>>,
}

impl Modules {
    /// Puts a `require` that knows these places in front of Lua's own.
    pub(crate) fn install(stack: Stack<'_>, loaders: Vec<Loader>, roots: &[PathBuf]) -> Result<()> {
        let roots = roots.iter().map(|root| {
            let doing = format_args!("cannot use {} as a module root", root.display());
            root.read_dir().map(|_| root.clone()).map_err(|error| Error::io(doing, error))
        });
        let modules = Self { loaders, roots: roots.collect::<Result<_>>()?, ..Self::default() };
        stack.stored(0, || Ok(Rc::new(modules)))?;
        push_luas_load(stack)?;
        let globals = stack.push_globals()?;
        globals.field("require")?;
        stack.push_closure(Entry::of::<Require>(), 1)?;
        globals.pop_named("require")
    }

    /// What `name` stands for. If that is a helper, reloads watch it from now on.
    pub(super) fn watch<'w>(&self, world: &'w World, name: &str) -> Result<Found<'w>> {
        let origin = match self.find(name)? {
            Ok(origin) => origin,
            Err(tried) => return Ok(Found::Nothing(tried)),
        };
        let is_its_file = |class: &&ClassData| class.source.origin.borrow().is_same_file(&origin);
        if let Some(class) = world.classes().find(is_its_file) {
            return Ok(Found::Class(class));
        }
        let mut helpers = self.helpers.borrow_mut();
        let helper = helpers.entry(name.to_owned()).or_insert_with(|| Source::new(origin).into());
        Ok(Found::Helper(Rc::clone(helper)))
    }

    /// Where the helper `name` comes from, or else the files that were tried.
    fn find(&self, name: &str) -> Result<Result<Origin, Vec<PathBuf>>> {
        for loader in &self.loaders {
            if loader(name)?.is_some() {
                let (loader, name) = (Rc::clone(loader), name.to_owned());
                return Ok(Ok(Origin::new(move || match loader(&name)? {
                    Some(text) => Ok(Chunk::labelled(&name, text)),
                    None => Err(Error::new(format_args!("the loader has lost module '{name}'"))),
                })));
            }
        }
        let parts: Vec<&str> = name.split(['.', '/']).collect();
        if !self.roots.is_empty()
            && parts.iter().any(|p| p.is_empty() || p.contains(['\\', ':', '\0']))
        {
            return Err(outside(name));
        }
        let mut tried = Vec::new();
        for root in &self.roots {
            let base = root.join(parts.iter().collect::<PathBuf>());
            for file in [base.with_extension("lua"), base.join("init.lua")] {
                if file.is_file() {
                    let (root, name) = (root.clone(), name.to_owned());
                    return Ok(Ok(Origin::of_file(file, move |file| {
                        read_within(&root, file, &name)
                    })));
                }
                tried.push(file);
            }
        }
        Ok(Err(tried))
    }

    /// Leaves the value of the helper `name` on top, running its script if it is not loaded.
    pub(super) fn require<'a>(
        &self,
        stack: Stack<'a>,
        name: &str,
        source: &Rc<Source>,
    ) -> Result<Value<'a>> {
        let loaded = stack.push_loaded()?;
        let key = stack.push(name)?;
        if !loaded.get(key)?.is_nil() {
            return Ok(stack.last());
        }
        if self.chain.borrow().iter().any(|outer| outer == name) {
            let chain = self.chain.borrow().join(" -> ");
            return Err(Error::script(format_args!(
                "modules require each other: {chain} -> {name}"
            )));
        }
        let depth = self.chain.borrow().len();
        self.chain.borrow_mut().push(name.to_owned());
        let ran = top_level::run(stack, source, |code| {
            let environment = push_environment(stack, Some(name))?;
            let handler = stack.push_handler()?;
            let result = code.load(stack, Some(environment))?;
            key.push()?;
            stack.call(handler, result)?;
            if result.is_nil() { stack.push(true) } else { Ok(result) }
        });
        self.chain.borrow_mut().truncate(depth);
        let (value, run) = ran?;
        if let Err(error) = loaded.set(key, value) {
            return Err(top_level::abandon(stack, run, error));
        }
        let former = match &mut *self.pending.borrow_mut() {
            Some(pending) => {
                pending.push((Rc::clone(source), run));
                Run::default()
            }
            None => source.adopt(run),
        };
        top_level::withdraw(stack, former)?;
        value.push()
    }
}

#[cold]
fn outside(name: &str) -> Error {
    Error::script(format_args!(
        "module name '{}' reaches outside the module root",
        name.escape_debug()
    ))
}

/// Reads `file`, unless a symbolic link leads it out of `root`.
fn read_within(root: &Path, file: &Path, name: &str) -> Result<Chunk<Vec<u8>>> {
    match (root.canonicalize(), file.canonicalize()) {
        (Ok(root), Ok(file)) if !file.starts_with(&root) => Err(outside(name)),
        _ => Chunk::read(file),
    }
}

struct Require;

impl Native for Require {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let key = stack.at(1);
        let name = key.as_str().map_err(|error| error.within("bad argument #1 to 'require'"))?;
        let modules = stack.singleton::<Modules>()?;
        let loading = &World::of(stack)?.loading;
        if loading.borrow().last().is_some_and(|run| !run.requires.contains(name)) {
            stack.grow_by(stack.admit(|scale| scale.add(size_of::<String>() + name.len()))?);
            loading.borrow_mut().last_mut().map(|run| run.requires.insert(name.to_owned()));
        }
        if !stack.push_loaded()?.get(key)?.is_nil() {
            return Ok(1);
        }
        let mut tried = Vec::new();
        if stack.push_preloads()?.get(key)?.is_nil() {
            match modules.watch(World::of(stack)?, name)? {
                Found::Helper(source) => return modules.require(stack, name, &source).map(|_| 1),
                Found::Class(class) => return class.push_table(stack).map(|_| 1),
                Found::Nothing(files) => tried = files,
            }
        }
        // Lua's own would go by the name up to there.
        if name.contains('\0') {
            return Err(Error::script("bad argument #1 to 'require' (the name contains a NUL)"));
        }
        let loaded = stack.push_loaded()?;
        let handler = stack.push_handler()?;
        let original = stack.captured(1)?;
        push_again(key, 1)?;
        stack.call(handler, original).map_err(|error| {
            // Lua 5.1 and LuaJIT leave a mark there, which would pass for the module.
            _ = loaded.remove(key);
            if !error.message().starts_with(&format!("module '{name}' not found")) {
                return error;
            }
            let files = tried.iter().map(|file| format!("\n\tno file '{}'", file.display()));
            error.reworded(|message| message.to_owned() + &files.collect::<String>())
        })?;
        Ok(stack.top() - handler.index())
    }
}
