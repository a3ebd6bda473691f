//! The methods and attributes of `int` and `float`.

use understudy_compat::Value;

use super::{Bytes, float, integer, items};
use crate::call::{Arg, Call, Function};
use crate::error::{Error, Result, fail};

pub(super) const INTEGER_METHODS: &[(&str, Function)] = &[
    ("bit_length", |call| Ok((i128::BITS - whole(call.bare()?).unsigned_abs().leading_zeros()).into())),
    ("bit_count", |call| Ok(whole(call.bare()?).unsigned_abs().count_ones().into())),
    ("conjugate", |call| Ok(whole(call.bare()?).into())),
    ("is_integer", |call| call.bare().map(|_| true.into())),
    ("as_integer_ratio", |call| Ok(Value::tuple([whole(call.bare()?).into(), 1.into()]))),
    ("to_bytes", to_bytes),
    ("from_bytes", from_bytes),
    ("__and__", |call| bitwise(call, |a, b| Some(a & b))),
    ("__or__", |call| bitwise(call, |a, b| Some(a | b))),
    ("__xor__", |call| bitwise(call, |a, b| Some(a ^ b))),
    ("__lshift__", |call| bitwise(call, |a, b| a.checked_mul(2_i128.checked_pow(b.try_into().ok()?)?))),
    ("__rshift__", |call| bitwise(call, |a, b| (b >= 0).then(|| a >> b.min(127)))),
];

pub(super) const FLOAT_METHODS: &[(&str, Function)] = &[
    ("is_integer", |call| Ok((call.bare()?.number()?.fract() == 0.0).into())),
    ("conjugate", |call| Ok(call.bare()?.input.clone())),
    ("as_integer_ratio", |call| {
        let number = call.bare()?.number()?;
        let Some(power) = (0..127).find(|power| (number * 2_f64.powi(*power)).fract() == 0.0) else {
            fail!("cannot convert {number} to a ratio of integers of 128 bits")
        };
        Ok(Value::tuple([super::truncate(number * 2_f64.powi(power))?.into(), (1_i128 << power).into()]))
    }),
];

pub(super) fn attribute(owner: &Value, name: &str) -> Option<Value> {
    match (name, integer(owner), float(owner)) {
        ("real" | "numerator", Some(number), _) => Some(number.into()),
        ("imag", Some(_), _) => Some(0.into()),
        ("denominator", Some(_), _) => Some(1.into()),
        ("real", _, Some(number)) => Some(number.into()),
        ("imag", _, Some(_)) => Some(0.0.into()),
        _ => None,
    }
}

fn whole(call: &Call) -> i128 {
    integer(call.input).unwrap_or_default()
}

fn bitwise(call: &Call, operate: fn(i128, i128) -> Option<i128>) -> Result<Value> {
    let result = integer(call.only("value")?).and_then(|other| operate(whole(call), other));
    result
        .map(Value::Int)
        .ok_or_else(|| Error::other(format_args!("{}() needs an integer, and a result of 128 bits", call.name)))
}

/// Turns bytes around, unless the order is the big end first.
fn in_order(mut bytes: Vec<u8>, order: Arg) -> Result<Vec<u8>> {
    match order.str_or("big")? {
        "big" => {}
        "little" => bytes.reverse(),
        _ => fail!("byteorder must be either 'little' or 'big'"),
    }
    Ok(bytes)
}

fn to_bytes(call: &Call) -> Result<Value> {
    let [length, order, signed] = call.bind(["length", "byteorder", "signed"])?;
    let (number, length) = (whole(call), length.size_or(1)?);
    let bits = i128::BITS - (if number < 0 { !number } else { number }).leading_zeros();
    if number < 0 && !signed.flag() {
        fail!("can't convert negative int to unsigned");
    } else if (bits + u32::from(signed.flag() && number != 0)) as usize > length * 8 {
        fail!("int too big to convert");
    }
    in_order((0..length).rev().map(|place| (number >> (place * 8).min(127)) as u8).collect(), order).map(Bytes::value)
}

fn from_bytes(call: &Call) -> Result<Value> {
    let [bytes, order, signed] = call.bind(["bytes", "byteorder", "signed"])?;
    let bytes: Option<Vec<u8>> = items(bytes.required()?)?.iter().map(|byte| integer(byte)?.try_into().ok()).collect();
    let bytes = in_order(bytes.ok_or_else(|| Error::other("bytes must be in range(0, 256)"))?, order)?;
    let sign = -i128::from(signed.flag() && bytes.first().is_some_and(|first| *first >= 0x80));
    let number = bytes.iter().try_fold(sign, |number, byte| number.checked_mul(256)?.checked_add((*byte).into()));
    number.map(Value::Int).ok_or_else(|| Error::other("the result does not fit in an integer of 128 bits"))
}
