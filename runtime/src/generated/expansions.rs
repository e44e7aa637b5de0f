//! The parts of generated code that are the same for every type, or depend on halua's features.

/// The items of an impl of `Struct` that follow from the type's other traits.
#[doc(hidden)]
#[macro_export]
macro_rules! __struct_traits {
    ($ty:ty) => {
        const IS_COPY: ::core::primitive::bool = <$crate::__private::Probe<$ty>>::IS_COPY;
        const CLONE: ::core::option::Option<fn(&Self) -> Self> =
            <$crate::__private::Probe<$ty>>::CLONE;
        const EQUAL: ::core::option::Option<fn(&Self, &Self) -> ::core::primitive::bool> =
            <$crate::__private::Probe<$ty>>::EQUAL;
        const DISPLAY: ::core::option::Option<fn(&Self) -> ::std::string::String> =
            <$crate::__private::Probe<$ty>>::DISPLAY;

        #[inline(always)]
        fn ty() -> &'static $crate::__private::Type {
            static __HALUA_TYPE: $crate::__private::Type = $crate::__private::Type::of::<$ty>();
            &__HALUA_TYPE
        }
    };
}

/// The conversions of an object type, which coherence keeps from being blanket impls.
#[doc(hidden)]
#[macro_export]
macro_rules! __object_conversions {
    ($ty:ty) => {
        impl $crate::LuaEntity for $ty {}

        impl $crate::__private::Live for $ty {
            type Lens = $crate::__private::ObjectLens<Self>;
        }

        // The binder defers the bound, so that a type that is not `Clone` simply lacks this impl.
        impl $crate::FromLua for $ty
        where
            for<'__deferred> $ty: $crate::__private::Cloned,
        {
            #[inline]
            fn from_lua(__value: $crate::Value<'_>) -> $crate::Result<Self> {
                $crate::__private::read_object(__value)
            }

            fn fit(__value: $crate::Value<'_>) -> $crate::__private::Fit {
                $crate::__private::fit_object::<Self>(__value)
            }

            fn accepts() -> $crate::__private::Shape {
                $crate::__private::shape_of::<Self>()
            }
        }

        impl $crate::ToLua for $ty {
            fn to_lua<'s>(&self, __slot: $crate::Slot<'s>) -> $crate::Result<$crate::Filled<'s>> {
                $crate::__private::copy_object(self, __slot)
            }

            #[inline(always)]
            fn move_to_lua(self, __slot: $crate::Slot<'_>) -> $crate::Result<$crate::Filled<'_>> {
                $crate::__private::push_object(self, __slot)
            }

            #[inline]
            fn weigh(&self, __scale: &mut $crate::__private::Scale) {
                $crate::__private::weigh_object(self, __scale)
            }

            #[inline]
            fn lend<'s, 'l>(
                &'l self,
                __slot: $crate::Slot<'s>,
                __loans: &mut $crate::__private::Loans<'l>,
            ) -> $crate::Result<$crate::Filled<'s>> {
                $crate::__private::lend_object(self, __slot, __loans)
            }

            fn gives() -> $crate::__private::Shape {
                $crate::__private::shape_of::<Self>()
            }
        }
    };
}

/// Exports a module as the function that `require` looks for in a native library.
#[cfg(feature = "module")]
#[doc(hidden)]
#[macro_export]
macro_rules! __export_module {
    ($module:ty, $symbol:literal) => {
        const _: () = {
            #[unsafe(export_name = ::core::concat!("luaopen_", $symbol))]
            unsafe extern "C-unwind" fn open(
                state: *mut $crate::mlua::lua_State,
            ) -> ::core::ffi::c_int {
                // SAFETY: only Lua calls this function.
                unsafe { $crate::__private::open_module::<$module>(state) }
            }

            #[unsafe(export_name = ::core::concat!("luaopen_", $symbol, "_definitions"))]
            unsafe extern "C-unwind" fn open_definitions(
                state: *mut $crate::mlua::lua_State,
            ) -> ::core::ffi::c_int {
                // SAFETY: only Lua calls this function.
                unsafe { $crate::__private::open_definitions::<$module>(state) }
            }
        };
    };
    ($module:ty) => {
        ::core::compile_error!("a native module's name may have only letters, digits, `_` and `.`");
    };
}

#[cfg(not(feature = "module"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __export_module {
    ($($unused:tt)*) => {};
}
