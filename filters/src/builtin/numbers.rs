//! Filters on numbers, and conversions to them.

use understudy_compat::Value;
use understudy_compat::pattern::Pattern;
use understudy_compat::rules::Rule;

use super::Filters;
use crate::Random;
use crate::call::{Arg, Call};
use crate::error::{Result, fail};
use crate::python;

const UNITS: &str = "BKMGTPEZY";

pub(super) const FILTERS: Filters = &[
    ("int", int),
    ("float", |call| {
        let [default] = call.bind(["default"])?;
        Ok(to_float(call.input).map_or(default.or(0.0), Value::Float))
    }),
    ("bool", boolean),
    ("round", round),
    ("abs", |call| match python::integer(call.bare()?.input).and_then(i128::checked_abs) {
        Some(size) => Ok(size.into()),
        None if call.input.type_name() == "timedelta" => {
            let negated = python::negate(call.input)?;
            Ok(if python::Comparison::Less.holds(call.input, &negated)? { negated } else { call.input.clone() })
        }
        None => Ok(call.number()?.abs().into()),
    }),
    ("log", log),
    ("pow", |call| finite(operand(call)?.powf(call.bind(["y"])?[0].number()?))),
    ("root", |call| {
        let [base] = call.bind(["base"])?;
        finite(operand(call)?.powf(1.0 / base.given().map_or(Ok(2.0), |_| base.number())?))
    }),
    ("human_readable", human_readable),
    ("human_to_bytes", human_to_bytes),
    ("filesizeformat", file_size),
    ("random", random),
    ("shuffle", shuffle),
];

fn operand(call: &Call) -> Result<f64> {
    let Some(number) = python::float(call.input) else {
        fail!("{}() can only be used on numbers, not {}", call.name, call.input.type_name())
    };
    Ok(number)
}

fn finite(number: f64) -> Result<Value> {
    if number.is_finite() { Ok(number.into()) } else { fail!("math domain error") }
}

fn to_float(value: &Value) -> Option<f64> {
    python::float(value).or_else(|| digits(spelling(value)?)?.parse().ok())
}

fn spelling(value: &Value) -> Option<&str> {
    value.as_str().or_else(|| str::from_utf8(&value.downcast::<python::Bytes>()?.0).ok())
}

/// Python lets single underscores stand between digits.
fn digits(text: &str) -> Option<String> {
    (!text.contains('_') || text.trim().split('_').all(|part| !part.is_empty())).then(|| text.trim().replace('_', ""))
}

fn int(call: &Call) -> Result<Value> {
    let [default, base] = call.bind(["default", "base"])?;
    let base = base.int_or(10)?;
    let from_text = || {
        let mut text = digits(spelling(call.input)?)?.to_lowercase();
        let mut radix = if base == 0 { 10 } else { base };
        for (prefix, implied) in [("0x", 16), ("0o", 8), ("0b", 2)] {
            if (base == 0 || base == implied) && text.trim_start_matches(['-', '+']).starts_with(prefix) {
                (text, radix) = (text.replacen(prefix, "", 1), implied);
            }
        }
        (2..=36).contains(&radix).then(|| i128::from_str_radix(&text, radix as u32).ok())?
    };
    let number =
        python::integer(call.input).or_else(from_text).or_else(|| python::truncate(to_float(call.input)?).ok());
    Ok(number.map_or(default.or(0), Value::Int))
}

fn boolean(call: &Call) -> Result<Value> {
    Ok(match call.bare()?.input {
        Value::None if !call.templar.has(Rule::FilterResults) => Value::None,
        Value::Str(text) => ["yes", "on", "1", "true"].iter().any(|word| text.eq_ignore_ascii_case(word)).into(),
        other => (*other == Value::Int(1)).into(),
    })
}

fn round(call: &Call) -> Result<Value> {
    let [precision, method] = call.bind(["precision", "method"])?;
    let (number, places) = (call.number()?, precision.int_or(0)?.clamp(-300, 300) as i32);
    let scale = 10_f64.powi(places);
    let coarse = || (number / 10_f64.powi(-places)).round_ties_even() * 10_f64.powi(-places);
    Ok(match (method.str_or("common")?, python::integer(call.input)) {
        ("common", Some(whole)) => {
            if places >= 0 {
                whole.into()
            } else {
                python::truncate(coarse())?.into()
            }
        }
        // Printing rounds the exact binary value, as Python does.
        ("common", None) if places >= 0 => format!("{number:.0$}", places as usize).parse().unwrap_or(number).into(),
        ("common", None) => coarse().into(),
        ("ceil", _) => ((number * scale).ceil() / scale + 0.0).into(),
        ("floor", _) => ((number * scale).floor() / scale + 0.0).into(),
        _ => fail!("method must be common, ceil or floor"),
    })
}

fn log(call: &Call) -> Result<Value> {
    let ([base], number) = (call.bind(["base"])?, operand(call)?);
    finite(match base.given().map(|_| base.number()).transpose()? {
        None => number.ln(),
        Some(10.0) => number.log10(),
        Some(base) => number.ln() / base.ln(),
    })
}

fn human_readable(call: &Call) -> Result<Value> {
    let [is_bits, unit] = call.bind(["isbits", "unit"])?;
    let Some(size) = python::float(call.input) else { fail!("human_readable() failed on bad input: {}", call.input) };
    let power = match unit.optional_str()? {
        Some(unit) => UNITS.find(&unit.to_uppercase()),
        None => (0..UNITS.len()).rfind(|power| size >= 1024_f64.powi(*power as i32)),
    }
    .unwrap_or(0);
    let name = if is_bits.flag() { "bits" } else { "Bytes" };
    let suffix = if power == 0 { name.into() } else { format!("{}{}", &UNITS[power..=power], &name[..1]) };
    Ok(format!("{:.2} {suffix}", size / 1024_f64.powi(power as i32)).into())
}

fn human_to_bytes(call: &Call) -> Result<Value> {
    const PREFIXES: [&str; 9] = ["", "kilo", "mega", "giga", "tera", "peta", "exa", "zeta", "yotta"];
    let ([default_unit, is_bits], text) = (call.bind(["default_unit", "isbits"])?, call.text()?);
    let (pattern, default_unit) = (Pattern::new(r"^([0-9]*\.?[0-9]+)\s*([A-Za-z]+)?\s*$")?, default_unit.str_or("B")?);
    let (letter, word) = if is_bits.flag() { ("b", "bit") } else { ("B", "byte") };
    let read = || {
        let found = pattern.search(&text)?;
        let unit = found.group(2).unwrap_or(default_unit);
        let power = UNITS.find(unit.chars().next()?.to_ascii_uppercase())?;
        let is_known = unit.len() == 1
            || (power > 0 && unit == format!("{}{letter}", &UNITS[power..=power]))
            || unit.to_lowercase() == format!("{}{word}", PREFIXES[power]);
        is_known.then_some(found.group(1)?.parse::<f64>().ok()? * 1024_f64.powi(power as i32))
    };
    let Some(bytes) = read() else { fail!("human_to_bytes() can't interpret following string: {text}") };
    python::truncate(bytes.round_ties_even()).map(Value::Int)
}

fn file_size(call: &Call) -> Result<Value> {
    let is_binary = call.bind(["binary"])?[0].flag();
    let (size, base) =
        (to_float(call.input).map_or_else(|| call.number(), Ok)?, if is_binary { 1024_f64 } else { 1000.0 });
    Ok(Value::from(match (1..UNITS.len()).rfind(|power| size >= base.powi(*power as i32)) {
        None if size == 1.0 => "1 Byte".into(),
        None => format!("{} Bytes", size as i64),
        Some(power) if is_binary => format!("{:.1} {}iB", size / base.powi(power as i32), &UNITS[power..=power]),
        Some(power) => format!("{:.1} {}B", size / base.powi(power as i32), UNITS[power..=power].replace('K', "k")),
    }))
}

fn draw(call: &Call, seed: Option<&Value>, with: impl Fn(Random) -> Result<Value>) -> Result<Value> {
    match seed {
        Some(seed) => with(Random::new(seed)?),
        None => call.templar.impure(call.name, || with(Random::new(&Value::None)?)),
    }
}

fn random(call: &Call) -> Result<Value> {
    let [start, step, seed] = call.bind(["start", "step", "seed"])?;
    let unless_false = |arg: Arg, default| if arg.flag() { arg.large_int() } else { Ok(default) };
    if let Some(stop) = python::integer(call.input) {
        let (start, step) = (unless_false(start, 0)?, unless_false(step, 1)?);
        let length = if (stop > start) == (step > 0) { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
        return draw(call, seed.given(), |mut random| {
            Ok(start.wrapping_add((random.below_large(length)? as i128).wrapping_mul(step)).into())
        });
    }
    if start.flag() || step.flag() {
        fail!("start and step can only be used with integer values");
    }
    let Ok(items) = call.items() else { fail!("random can only be used on sequences and integers") };
    draw(call, seed.given(), |mut random| Ok(items[random.below(items.len())?].clone()))
}

fn shuffle(call: &Call) -> Result<Value> {
    let [seed] = call.bind(["seed"])?;
    let Ok(items) = call.items() else { return Ok(call.input.clone()) };
    draw(call, seed.given().filter(|seed| seed.is_truthy()), |mut random| {
        let mut items = items.to_vec();
        for last in (1..items.len()).rev() {
            items.swap(last, random.below(last + 1)?);
        }
        Ok(items.into())
    })
}
