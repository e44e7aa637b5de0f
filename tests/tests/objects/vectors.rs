//! glam's types.

use glam::{DVec2, IVec2, Quat, UVec3, Vec2, Vec3, Vec3A, Vec4};
use halua::prelude::*;

use crate::support::{bare_runtime, run};

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
struct Transform {
    position: Vec3,
    aligned: Vec3A,
    rotation: Quat,
    colour: Vec4,
    path: Vec<IVec2>,
}

fn runtime() -> Runtime {
    let rt = bare_runtime();
    rt.bind::<(Vec2, Vec3, Vec3A, Vec4, DVec2, IVec2, UVec3, Quat)>().unwrap();
    rt
}

#[test]
fn vectors_are_live_and_take_tables() {
    let rt = runtime();
    let mut transform = Transform::default();
    run(
        &rt,
        "function change(t)
           t.position = t.position + 2 * Vec3.X; t.position.z = 3
           t.aligned = {x = 1, y = 2, z = 3}; t.aligned.y = 5
           t.colour = Vec4.splat(0.5); t.colour.w = 1
           t.rotation = {x = 0, y = 1, z = 0, w = 0}
           t.path:push {x = 1, y = 2}; t.path[1].y = -2
         end",
    );
    rt.call::<()>("change", &mut transform).unwrap();
    let expected = Transform {
        position: Vec3::new(2.0, 0.0, 3.0),
        aligned: Vec3A::new(1.0, 5.0, 3.0),
        rotation: Quat::from_xyzw(0.0, 1.0, 0.0, 0.0),
        colour: Vec4::new(0.5, 0.5, 0.5, 1.0),
        path: vec![IVec2::new(1, -2)],
    };
    assert_eq!(transform, expected);
}

#[test]
fn float_vectors_have_operators_and_methods() {
    run(
        &runtime(),
        "local v = Vec2.new(3, 4)
         assert(v - v == Vec2.ZERO and -v == v * -1 and v * v == Vec2.new(9, 16))
         assert(v / 2 == 0.5 * v and v / v == Vec2.ONE and 12 / v == Vec2.new(4, 3))
         assert(v:length() == 5 and v:dot(v) == 25 and v:distance {x = 3, y = 0} == 4)
         assert(v:lerp(Vec2.ZERO, 0.5) == v / 2 and v:perp() == Vec2.new(-4, 3))
         assert(Vec3.X:cross(Vec3.Y) == Vec3.Z and DVec2.new(0.1, 0).x == 0.1)
         assert(select(2, v:unpack()) == 4 and tostring(v) == '[3, 4]')
         fails_with('cannot normalize', Vec2.normalize, Vec2.ZERO)
         fails_with('min exceeds max', v.clamp, v, Vec2.ONE, Vec2.ZERO)
         fails_with('(Vec2, Vec3)', function() return v + Vec3.X end)",
    );
}

#[test]
fn integer_vectors_raise_rather_than_wrap() {
    run(
        &runtime(),
        "assert(2 * IVec2.new(1, -2) + IVec2.ONE == IVec2.new(3, -3))
         assert(IVec2.new(1, -2):manhattan_distance(IVec2.ZERO) == 3)
         fails_with('integer overflow', function() return IVec2.splat(0x7fffffff) + IVec2.X end)
         fails_with('integer overflow', function() return UVec3.ZERO - UVec3.X end)
         fails_with('cannot set IVec2.x', function() IVec2.new(0, 0).x = 0.5 end)",
    );
}

#[test]
fn quaternions_rotate_as_in_rust() {
    let rt = runtime();
    let turn = Quat::from_axis_angle(Vec3::Z, 0.5) * Quat::from_rotation_x(0.25);
    run(&rt, "turn = Quat.from_axis_angle(Vec3.Z * 4, 0.5) * Quat.from_rotation_x(0.25)");
    assert_eq!(rt.get::<Quat>("turn").unwrap(), turn);
    assert_eq!(rt.eval::<Vec3>("turn * Vec3.Y").unwrap(), turn * Vec3::Y);
    assert_eq!(rt.eval::<Quat>("turn:inverse()").unwrap(), turn.inverse());
    assert_eq!(
        rt.eval::<Quat>("Quat.IDENTITY:slerp(turn, 0.5)").unwrap(),
        Quat::IDENTITY.slerp(turn, 0.5)
    );
}
