//! Setting up a new state.

use std::ffi::c_int;
use std::path::PathBuf;
use std::rc::Rc;

use super::facade::Runtime;
use crate::error::Result;
use crate::script::{Loader, Modules, guard_rawset};
use crate::stack::{self, Stack};

/// Options for a new [`Runtime`]. Get one from [`Runtime::builder`].
#[derive(Default)]
#[must_use]
pub struct Builder {
    trusted: bool,
    roots: Vec<PathBuf>,
    loaders: Vec<Loader>,
    print: Option<Printer>,
}

type Printer = Box<dyn Fn(&str)>;

impl Builder {
    /// Opens all of Lua's libraries: files, processes, `debug`, native libraries and binary chunks.
    ///
    /// With those a script can do whatever the process can, including crash it.
    pub fn trusted(mut self) -> Self {
        self.trusted = true;
        self
    }

    /// Lets `require "a.b"` load `a/b.lua` or `a/b/init.lua` under `dir`. No module name reaches
    /// outside it. Roots are searched in the order given.
    pub fn module_root(mut self, dir: impl Into<PathBuf>) -> Self {
        self.roots.push(dir.into());
        self
    }

    /// Lets `require` get a module's source from `loader`, which is asked before the module roots
    /// and returns `None` for a name that it does not have.
    pub fn loader<S: Into<Vec<u8>>>(
        mut self,
        loader: impl Fn(&str) -> Result<Option<S>> + 'static,
    ) -> Self {
        self.loaders.push(Rc::new(move |name| Ok(loader(name)?.map(Into::into))));
        self
    }

    /// Sends each line that a script prints to `print`, without its newline, instead of to the
    /// standard output.
    pub fn on_print(mut self, print: impl Fn(&str) + 'static) -> Self {
        self.print = Some(Box::new(print));
        self
    }

    /// Makes the runtime.
    pub fn build(self) -> Result<Runtime> {
        let runtime = Runtime::from_lua(stack::open(self.trusted)?)?;
        runtime.shared.enter(|stack| {
            if !self.trusted {
                stack::restrict(stack)?;
                guard_rawset(stack)?;
            }
            if let Some(print) = self.print {
                let globals = stack.push_globals()?;
                stack.push_boxed(move |stack| print_line(stack, &print))?;
                globals.pop_named("print")?;
            }
            Modules::install(stack, self.loaders, &self.roots)
        })?;
        Ok(runtime)
    }
}

fn print_line(stack: Stack<'_>, print: &Printer) -> Result<c_int> {
    let texts = (1..=stack.top()).map(|index| stack.at(index).to_text());
    print(&texts.collect::<Result<Vec<_>>>()?.join("\t"));
    Ok(0)
}

impl Runtime {
    /// A runtime whose scripts reach no files, processes, `debug`, native libraries or binary chunks.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Starts the options for a runtime.
    pub fn builder() -> Builder {
        Builder::default()
    }
}
