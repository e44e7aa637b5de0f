use halua::__private::glue;
use halua::prelude::*;

fn unvouched() {
    glue(|frame| frame.finish(())).entry();
    glue(|frame| frame.finish(())).body(true);
}

macro_rules! laid_out {
    ($layout:meta) => {
        #[derive(LuaEntity)]
        #[repr(C, $layout)]
        struct Packed {
            flag: u8,
            value: f64,
        }
    };
}

laid_out!(packed(1));

fn main() {}
