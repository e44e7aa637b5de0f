//! glam's vectors and `Quat` as objects.
//!
//! The derive cannot be put on another crate's types, so each gets its impls here, and its methods
//! from a block on a stand-in type.

use ::glam::{
    DVec2, DVec3, DVec4, EulerRot, IVec2, IVec3, IVec4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3,
    Vec3A, Vec4,
};
use halua_macros::lua_methods;

use crate::__private::{Field, FieldOf, Member, Note, Plain, Struct};
use crate::convert::ToLua;
use crate::error::{Error, Result};

/// Makes `$ty`, whose components are `$number`s, an object with these methods.
macro_rules! object {
    ($ty:ident: $number:ident { $($n:literal $axis:ident),* } $($methods:tt)*) => {
        const _: () = {
            #[derive(halua_macros::LuaEntity)]
            #[lua(crate = crate)]
            struct Methods;

            #[lua_methods(crate = crate)]
            impl Methods {
                $($methods)*

                fn unpack(this: $ty) -> ($(object!(@each $axis $number),)*) {
                    ($(this.$axis,)*)
                }
            }

            // SAFETY: glam lays each of these types out as its components, in order. `Vec3A` has a
            // fourth that is only padding, and may be zero.
            unsafe impl Struct for $ty {
                const NAME: &'static str = stringify!($ty);
                const FIELDS: &'static [Field] = &[$({
                    let access = || FieldOf::through::<Plain<$number>>().erase();
                    let note = Note { doc: "", shape: <$number>::gives };
                    // SAFETY: as above.
                    unsafe { Field::new(stringify!($axis), $n * size_of::<$number>(), false, access, note) }
                }),*];
                const MEMBERS: &'static [Member] = <Methods as Struct>::MEMBERS;
                const IS_DATA: bool = false;
                const IS_WHOLE: bool = true;
                crate::__struct_traits!($ty);
            }

            crate::__object_conversions!($ty);
        };
    };
    (@each $axis:ident $number:ident) => { $number };
}

/// What all vectors have.
macro_rules! vector {
    ($ty:ident: $number:ident { $($n:literal $axis:ident $UNIT:ident),* } $($methods:tt)*) => {
        object! {
            $ty: $number { $($n $axis),* }
            $($methods)*

            const ZERO: $ty = $ty::ZERO;
            const ONE: $ty = $ty::ONE;
            $(const $UNIT: $ty = $ty::$UNIT;)*

            #[lua(name = "new")]
            fn from_components($($axis: $number),*) -> $ty { $ty::new($($axis),*) }
            fn splat(value: $number) -> $ty { $ty::splat(value) }
            fn min(this: $ty, other: $ty) -> $ty { this.min(other) }
            fn max(this: $ty, other: $ty) -> $ty { this.max(other) }
            fn clamp(this: $ty, min: $ty, max: $ty) -> Result<$ty> {
                let ordered = min.cmple(max).all();
                ordered.then(|| this.clamp(min, max)).ok_or_else(|| Error::script("min exceeds max"))
            }
        }
    };
}

macro_rules! float_vector {
    ($ty:ident: $number:ident $axes:tt $($methods:tt)*) => {
        vector! {
            $ty: $number $axes
            $($methods)*

            fn dot(this: $ty, other: $ty) -> $number { this.dot(other) }
            fn length(this: $ty) -> $number { this.length() }
            fn length_squared(this: $ty) -> $number { this.length_squared() }
            fn distance(this: $ty, other: $ty) -> $number { this.distance(other) }
            fn distance_squared(this: $ty, other: $ty) -> $number { this.distance_squared(other) }
            fn normalize(this: $ty) -> Result<$ty> { this.try_normalize().ok_or_else(no_direction) }
            fn normalize_or_zero(this: $ty) -> $ty { this.normalize_or_zero() }
            fn clamp_length_max(this: $ty, max: $number) -> $ty { this.clamp_length_max(max) }
            fn lerp(this: $ty, to: $ty, t: $number) -> $ty { this.lerp(to, t) }
            fn move_towards(this: $ty, to: $ty, distance: $number) -> $ty { this.move_towards(to, distance) }
            fn reflect(this: $ty, normal: $ty) -> $ty { this.reflect(normal) }
            fn abs(this: $ty) -> $ty { this.abs() }
            fn floor(this: $ty) -> $ty { this.floor() }
            fn ceil(this: $ty) -> $ty { this.ceil() }
            fn round(this: $ty) -> $ty { this.round() }

            #[lua(meta = "add")] fn plus(a: &$ty, b: &$ty) -> $ty { a + b }
            #[lua(meta = "sub")] fn minus(a: &$ty, b: &$ty) -> $ty { a - b }
            #[lua(meta = "mul")] fn scaled(a: &$ty, b: $number) -> $ty { a * b }
            #[lua(meta = "mul")] fn times(a: &$ty, b: &$ty) -> $ty { a * b }
            #[lua(meta = "div")] fn shrunk(a: &$ty, b: $number) -> $ty { a / b }
            #[lua(meta = "div")] fn over(a: &$ty, b: &$ty) -> $ty { a / b }
            #[lua(meta = "div")] fn under(a: $number, b: &$ty) -> $ty { a / b }
            #[lua(meta = "unm")] fn negated(a: &$ty) -> $ty { -a }
        }
    };
}

/// Arithmetic that would wrap raises instead.
macro_rules! integer_vector {
    ($ty:ident: $number:ident $axes:tt) => {
        vector! {
            $ty: $number $axes

            fn dot(this: $ty, other: $ty) -> i128 {
                let products = this.to_array().into_iter().zip(other.to_array());
                products.map(|(a, b)| i128::from(a) * i128::from(b)).sum()
            }
            fn length_squared(this: $ty) -> i128 { Self::dot(this, this) }
            fn manhattan_distance(this: $ty, other: $ty) -> Result<u32> {
                exact(this.checked_manhattan_distance(other))
            }

            #[lua(meta = "add")] fn plus(a: &$ty, b: &$ty) -> Result<$ty> { exact(a.checked_add(*b)) }
            #[lua(meta = "sub")] fn minus(a: &$ty, b: &$ty) -> Result<$ty> { exact(a.checked_sub(*b)) }
            #[lua(meta = "mul")] fn scaled(a: &$ty, b: $number) -> Result<$ty> { Self::times(a, &$ty::splat(b)) }
            #[lua(meta = "mul")] fn times(a: &$ty, b: &$ty) -> Result<$ty> { exact(a.checked_mul(*b)) }
            #[lua(meta = "unm")] fn negated(a: &$ty) -> Result<$ty> { Self::minus(&$ty::ZERO, a) }
        }
    };
}

macro_rules! float_vectors {
    ($number:ident: $Two:ident, $($Three:ident)*, $Four:ident) => {
        float_vector! {
            $Two: $number { 0 x X, 1 y Y }
            fn from_angle(radians: $number) -> $Two { $Two::from_angle(radians) }
            fn to_angle(this: $Two) -> $number { this.to_angle() }
            fn angle_to(this: $Two, other: $Two) -> $number { this.angle_to(other) }
            fn perp(this: $Two) -> $Two { this.perp() }
            fn rotate(this: $Two, by: $Two) -> $Two { this.rotate(by) }
        }
        $(float_vector! {
            $Three: $number { 0 x X, 1 y Y, 2 z Z }
            fn cross(this: $Three, other: $Three) -> $Three { this.cross(other) }
            fn angle_between(this: $Three, other: $Three) -> $number { this.angle_between(other) }
        })*
        float_vector!($Four: $number { 0 x X, 1 y Y, 2 z Z, 3 w W });
    };
}

macro_rules! integer_vectors {
    ($number:ident: $Two:ident, $Three:ident, $Four:ident) => {
        integer_vector!($Two: $number { 0 x X, 1 y Y });
        integer_vector!($Three: $number { 0 x X, 1 y Y, 2 z Z });
        integer_vector!($Four: $number { 0 x X, 1 y Y, 2 z Z, 3 w W });
    };
}

float_vectors!(f32: Vec2, Vec3 Vec3A, Vec4);
float_vectors!(f64: DVec2, DVec3, DVec4);
integer_vectors!(i32: IVec2, IVec3, IVec4);
integer_vectors!(u32: UVec2, UVec3, UVec4);

object! {
    Quat: f32 { 0 x, 1 y, 2 z, 3 w }

    const IDENTITY: Quat = Quat::IDENTITY;

    #[lua(name = "new")]
    fn from_xyzw(x: f32, y: f32, z: f32, w: f32) -> Quat { Quat::from_xyzw(x, y, z, w) }
    fn from_axis_angle(axis: Vec3, radians: f32) -> Result<Quat> {
        Ok(Quat::from_axis_angle(direction(axis)?, radians))
    }
    fn from_rotation_arc(from: Vec3, to: Vec3) -> Result<Quat> {
        Ok(Quat::from_rotation_arc(direction(from)?, direction(to)?))
    }
    fn from_rotation_x(radians: f32) -> Quat { Quat::from_rotation_x(radians) }
    fn from_rotation_y(radians: f32) -> Quat { Quat::from_rotation_y(radians) }
    fn from_rotation_z(radians: f32) -> Quat { Quat::from_rotation_z(radians) }
    fn from_euler(yaw: f32, pitch: f32, roll: f32) -> Quat { Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll) }
    fn to_euler(this: Quat) -> (f32, f32, f32) { this.to_euler(EulerRot::YXZ) }
    fn to_axis_angle(this: Quat) -> (Vec3, f32) { this.to_axis_angle() }
    fn dot(this: Quat, other: Quat) -> f32 { this.dot(other) }
    fn length(this: Quat) -> f32 { this.length() }
    fn normalize(this: Quat) -> Result<Quat> {
        Vec4::from(this).try_normalize().map(Quat::from_vec4).ok_or_else(no_direction)
    }
    fn inverse(this: Quat) -> Quat { this.inverse() }
    fn angle_between(this: Quat, other: Quat) -> f32 { this.angle_between(other) }
    fn slerp(this: Quat, to: Quat, t: f32) -> Quat { this.slerp(to, t) }

    #[lua(meta = "mul")] fn then(a: &Quat, b: &Quat) -> Quat { a * b }
    #[lua(meta = "mul")] fn rotated(a: &Quat, b: &Vec3) -> Vec3 { a * b }
    #[lua(meta = "mul")] fn rotated_aligned(a: &Quat, b: &Vec3A) -> Vec3A { a * b }
}

fn direction(vector: Vec3) -> Result<Vec3> {
    vector.try_normalize().ok_or_else(no_direction)
}

fn no_direction() -> Error {
    Error::script("cannot normalize: the length is zero or not finite")
}

fn exact<T>(checked: Option<T>) -> Result<T> {
    checked.ok_or_else(|| Error::script("integer overflow"))
}
